"""Examples from documentation sites in Debian's packages, labelled by where each generator puts a page's own text."""

import random
from collections.abc import Iterator

from w3lib.encoding import html_to_unicode

from benchmarks import corpora
from lshdedup.html.vocabulary import MAIN_LANDMARK
from training.examples import Example, label_by_selectors
from training.sites import fold_of_package

PAGES_FROM_EACH = 100
LONGEST = 150_000  # bytes; a longer page teaches no more

# Generators that the benchmark corpus lacks.
MORE_SITES = {
    "git-doc": ("#header,#content", "#toc"),
    "libeigen3-doc": ("div.header,div.contents", "div.summary,div.toc"),
    "maxima-doc": ("body", "div.header"),
    "libglib2.0-doc": ("body", "table.navigation,div.footer"),
    "cargo-doc": ("main", "nav"),
    "nodejs-doc": ("#apicontent", ""),
    "cppreference-doc-en-html": ("#content", ".t-navbar,#siteSub,#contentSub,.printfooter,#catlinks"),
    "libghc-aeson-doc": ("#content,body>pre", "#alphabet,#synopsis,#table-of-contents"),
}


def manual_examples() -> Iterator[Example]:
    for package, (main, leave_out) in (corpora.SITES | MORE_SITES).items():
        if package in MORE_SITES:
            files = sorted(corpora.package_files(package))
        else:
            paths = sorted((corpora.debian() / "pages" / package).rglob("*.html"))
            files = [(path.name, path.read_bytes()) for path in paths]
        files = [file for file in files if len(file[1]) <= LONGEST]
        count = PAGES_FROM_EACH // 4 if package.startswith(("llvm", "clang")) else PAGES_FROM_EACH
        for name, content in random.Random(package).sample(files, min(count, len(files))):
            html = html_to_unicode(None, content)[1]
            example = label_by_selectors(f"{package}/{name}", "manual", fold_of_package(package), html, main, leave_out)
            if example.labels.any():
                yield example
                if not (example.outline.elements["traits"] & MAIN_LANDMARK).any():
                    yield label_by_selectors(name, "moved", example.fold, _in_main(html, main, leave_out), "main")


def _in_main(html: str, main: str, leave_out: str) -> str:
    """The page's own text in a <main>. Few of these generators write one, and the web's <main> is seldom so clean."""
    tree = corpora.parse(html)
    for part in reversed(tree.css(leave_out) if leave_out else []):
        part.decompose()
    return f"<main><div class=part>{''.join(node.inner_html or '' for node in tree.css(main))}</div></main>"
