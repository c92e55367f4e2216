"""Corpora of real pages whose main text is known. Each is a folder with pages/ and truth.jsonl (id, text).

    python -m benchmarks.corpora [--wcxb PATH]

A corpus that is already in the work folder is used as it is; delete it to build it again.
"""

import argparse
import json
import random
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from html import escape
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser, LexborNode

from benchmarks.measure import megabytes, work_folder
from benchmarks.score import overlap, read_rows, words
from benchmarks.wcxb import Labelled, read_labelled

Page = tuple[str, bytes, str]  # path below pages/, file content, true main text

MIN_WORDS = 10
SMALL_BYTES = 10_000
SLOT = "CONTENT-GOES-HERE"
BLOCKS = "p,div,li,dt,dd,td,th,br,pre,h1,h2,h3,h4,h5,h6,section,table,blockquote,caption"

# Where each site's generator puts the page's own text: (container, parts of it to leave out).
SPHINX = ("[role=main]", "")
SITES = {
    "apache2-doc": ("#page-content", "#quickview,.toplang,.bottomlang"),
    "debian-handbook": ("body", "#banner,p#title,ul.docnav"),
    "openjdk-17-doc": ("main", ""),
    "postgresql-doc-15": ("body", ".navheader,.navfooter"),
    "python-django-doc": ("#yui-main", ""),
    "sqlite3-doc": ("body", ".nosearch"),
    "python3.11-doc": SPHINX,
    "linux-doc-6.1": SPHINX,
    **{f"llvm-{version}-doc": SPHINX for version in (13, 14, 15, 16)},
    **{f"clang-{version}-doc": SPHINX for version in (14, 15, 16)},
}


def parse(html: str | bytes) -> LexborHTMLParser:
    """Parse a page so that `.text()` gives visible text with blocks kept apart."""
    tree = LexborHTMLParser(html, encoding=isinstance(html, bytes))
    tree.strip_tags(["script", "style", "template", "noscript"], recursive=True)
    for block in tree.css(BLOCKS):
        block.insert_before(" ")
        block.insert_after(" ")
    return tree


def package_files(package: str) -> Iterator[tuple[str, bytes]]:
    with tempfile.TemporaryDirectory() as folder:
        if subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, capture_output=True).returncode:
            sys.exit(f"apt-get could not download {package}; on Debian 12, run `apt-get update` first.")
        unpack = ["dpkg-deb", "--fsys-tarfile", str(next(Path(folder).glob("*.deb")))]
        with (
            subprocess.Popen(unpack, stdout=subprocess.PIPE) as dpkg,
            tarfile.open(fileobj=dpkg.stdout, mode="r|") as tar,
        ):
            for member in tar:
                if member.isfile() and member.name.endswith(".html") and (file := tar.extractfile(member)):
                    yield member.name.removeprefix("./usr/share/"), file.read()


def debian_pages() -> Iterator[Page]:
    for package, (container, leave_out) in SITES.items():
        for name, content in package_files(package):
            main = parse(content).css_first(container)
            if main is None:
                continue
            for part in reversed(main.css(leave_out) if leave_out else []):
                part.decompose()
            yield f"{package}/{name}", content, main.text()


def small_pages(corpus: Path) -> Iterator[Page]:
    for row in read_rows(corpus / "truth.jsonl"):
        if (file := corpus / row["id"]).stat().st_size < SMALL_BYTES:
            yield row["id"].removeprefix("pages/"), file.read_bytes(), row["text"]


def as_file(html: str) -> bytes:
    return html.encode("utf-8-sig")  # the BOM outranks any charset that the page still declares


def web_pages(labelled: list[Labelled]) -> Iterator[Page]:
    for page in labelled:
        yield f"{page.type}/{page.id}.html", as_file(page.html), page.main


def main_node(tree: LexborHTMLParser, text: str) -> LexborNode | None:
    """The element whose text is the labelled text, if one comes close."""
    wanted = Counter(words(text))
    near_in_size = (
        node
        for node in tree.css("main,article,section,div,td")
        if 0.8 < len(node.text().split()) / len(text.split()) < 1.25
    )
    scored = [(overlap(Counter(words(node.text())), wanted), node) for node in near_in_size]
    score, node = max(reversed(scored), key=lambda pair: pair[0], default=(0.0, None))
    return node if score >= 0.93 else None


def slotted(labelled: list[Labelled]) -> list[tuple[str, str, str, str]]:
    """The id, the frame with SLOT in place of the content, the content and the text of each page that allows it."""
    pages = []
    for page in labelled:
        tree = parse(page.html)
        if len(page.main.split()) >= 200 and (node := main_node(tree, page.main)):
            content = node.inner_html
            node.inner_html = SLOT
            pages.append((page.id, tree.html, content, page.main))
    return pages


def spliced_pages(labelled: list[Labelled]) -> Iterator[Page]:
    """Each page, its content in another site's frame, and two short unrelated posts in its own."""
    pages = slotted(labelled)
    pick = random.Random(0)
    for name, frame, content, text in pages:
        yield f"original/{name}.html", as_file(frame.replace(SLOT, content)), text
        other_frame = pick.choice([page[1] for page in pages if page[0] != name])
        yield f"repost/{name}.html", as_file(other_frame.replace(SLOT, content)), text
        for number in (1, 2):
            source = pick.choice(pages)[3].split()
            start = pick.randrange(len(source) - 100)
            halves = " ".join(source[start : start + 50]), " ".join(source[start + 50 : start + 100])
            post = "".join(f"<p>{escape(half)}</p>" for half in halves)
            yield f"sibling/{name}-{number}.html", as_file(frame.replace(SLOT, post)), " ".join(halves)


def write(pages: Iterable[Page], out: Path) -> None:
    count = size = 0
    with open(out / "truth.part", "w", encoding="utf-8") as truth:
        for name, content, text in pages:
            if len(words(text)) < MIN_WORDS:
                continue
            file = out / "pages" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            truth.write(json.dumps({"id": f"pages/{name}", "text": " ".join(text.split())}, ensure_ascii=False) + "\n")
            count, size = count + 1, size + len(content)
    (out / "truth.part").rename(out / "truth.jsonl")
    print(f"{out}: {count:,} pages, {megabytes(size)}", file=sys.stderr)


def is_built(name: str) -> bool:
    return (work_folder() / name / "truth.jsonl").exists()


def debian() -> Path:
    """Fifteen documentation sites from Debian 12's packages: 24,000 pages, with many copies across versions."""
    if not is_built("debian"):
        write(debian_pages(), work_folder("debian"))
    return work_folder("debian")


def small() -> Path:
    """The pages of debian below 10 KB, on which the cost for each page weighs most."""
    if not is_built("small"):
        write(small_pages(debian()), work_folder("small"))
    return work_folder("small")


def web(wcxb: Path | None = None) -> Path:
    """WCXB's labelled pages of the open web, as they are."""
    return from_wcxb("web", web_pages, wcxb)


def spliced(wcxb: Path | None = None) -> Path:
    """The same pages, reposted in other sites' frames and given short siblings in their own."""
    return from_wcxb("spliced", spliced_pages, wcxb)


def from_wcxb(name: str, pages: Callable[[list[Labelled]], Iterable[Page]], wcxb: Path | None) -> Path:
    if not is_built(name):
        if wcxb is None:
            sys.exit(f"The {name} corpus is built from WCXB; give the path of a checkout with --wcxb.")
        write(pages(read_labelled(wcxb)), work_folder(name))
    return work_folder(name)


def available(wcxb: Path | None) -> list[Path]:
    """Every corpus that is built already or can be built now."""
    return [debian(), *(build(wcxb) for build in (spliced, web) if wcxb or is_built(build.__name__))]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Build the corpora.")
    parser.add_argument("--wcxb", type=Path, metavar="PATH", help="a WCXB checkout, or a .jsonl.xz of one")
    print(*available(parser.parse_args().wcxb), sep="\n")
