"""The commands that need no index."""

import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.api.delivery import delivering
from lshdedup.cli import options
from lshdedup.cli.options import flag, option
from lshdedup.cli.output import answer, counted, say, warn, with_progress
from lshdedup.cli.summary import answer_decisions
from lshdedup.settings import EXCLUDED_WORDS

if TYPE_CHECKING:
    from lshdedup.api.fingerprint import Fingerprint

WRITTEN = {"out": "Output", "decisions": "Decisions", "index": "Index", "report": "Report"}  # titles, by option


@options.command()
@options.inputs
@options.clustering
@options.shingle
@flag("--estimate", "Trust the signatures; do not confirm each drop.")
@options.page_only
@options.words_only
@option("--rank", "COLUMN", "Keep the page with the higher number here.")
@option("--exclude", "INPUT", "Also drop pages that hold a passage of these texts. May be repeated.", multiple=True)
@option("--exclude-field", "NAME", "The column that holds those texts. Repeat it to join several.", multiple=True)
@option("--passage", "N", "The words in a row that exclude a page.", default=EXCLUDED_WORDS)
@options.config
@option("--out", "DIR", "Write the input here, without its duplicates.")
@option("--decisions", "FILE", "Write the rows to this .parquet, .csv or .jsonl, and not into --out.")
@flag("--main-text", "With --out, write main text as Parquet instead.")
@flag("--markdown", "With --main-text, write it as Markdown.")
@flag("--overwrite", "Replace an earlier result in --out.")
@option("--index", "DIR", "Also add the pages to this index, and record which were kept.")
@option("--against", "INDEX", "Also drop pages that match one that this index keeps.")
@option("--report", "FILE", "Write an HTML report that explains the drops.")
@option("--ray", "ADDRESS", "Run on a Ray cluster: an address, auto or local.")
@option("--scratch", "DIR", "Where working files go. With --ray, a shared folder or an S3 URL.")
@options.reading
def dedup(exclude: tuple[str, ...], json: bool, **arguments: Any) -> int:
    """Find near-duplicate pages, and keep one of each cluster."""
    started = time.perf_counter()
    with delivering():
        rows = with_progress(lshdedup.dedup, exclude=exclude or None, **arguments)
        status = answer_decisions(json, rows, started)
    if not json:
        say()
        _name_written(**arguments)
    return status


def _name_written(main_text: bool, ray: str | None, **arguments: Any) -> None:
    written = [f"{title}: {arguments[name]}" for name, title in WRITTEN.items() if arguments[name]]
    if main_text and not arguments["decisions"]:
        texts = f"{arguments['out'].rstrip('/')}/{'pages-*' if ray else 'pages'}.parquet"
        written.append(f"Load {texts} for the text. With --decisions FILE, the folder holds nothing else.")
    for line in written or ["No file was changed. --out DIR writes the kept pages, and --report FILE shows why."]:
        say(line)


@options.command()
@options.inputs
@flag("--text", "Show the text that went into each region.")
@flag("--markdown", "Show main as Markdown.")
@options.config
@options.reading
def fingerprint(text: bool, markdown: bool, json: bool, **arguments: Any) -> int:
    """Show each page's hashes and regions."""
    pages = with_progress(lshdedup.fingerprint, text=text, markdown=markdown, **arguments)
    if not pages:
        warn("the input holds no pages.")
    unread = pages.to_arrow().select(["id", "source", "record", "error"]).drop_null().to_pylist()
    rows = (_fingerprint_row(page, text, markdown) if json else page for page in pages if json or not page.error)
    return answer(json, rows, _show_texts if text or markdown else _list_pages, map(dict.values, unread))


def _fingerprint_row(page: "Fingerprint", text: bool, markdown: bool) -> dict[str, Any]:
    shown = ("words", "digest", "text") if text else ("words", "digest")
    regions = {name: {key: getattr(region, key) for key in shown} for name, region in page.regions.items()}
    names = [name for name in page.__slots__ if markdown or name != "markdown"]
    return {name: getattr(page, name) for name in names} | {"regions": regions}


def _list_pages(pages: "Iterable[Fingerprint]") -> None:
    say(f"{'fingerprint':40}  {'main words':>10}  id")
    for page in pages:
        say(f"{page.fingerprint}  {page.regions['main'].words:10,}  {page.id}")


def _show_texts(pages: "Iterable[Fingerprint]") -> None:
    for page in pages:
        say(f"{page.id}  {page.fingerprint}")
        for name, region in page.regions.items():
            if region.text:
                say(f"  [{name}] {counted(region.words, 'word')}")
                for line in region.text.expandtabs(4).split("\n"):
                    say(f"    {line}".rstrip())
        for line in [*(["", *page.markdown.expandtabs(4).split("\n")] if page.markdown else ()), ""]:
            say(line)
