"""The commands that show how pages are read: each by itself, or two side by side."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument, flag
from lshdedup.cli.output import answer, counted, print_diff, print_json, print_table, say, warn, with_progress
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import REGIONS

if TYPE_CHECKING:
    from lshdedup.api.fingerprint import Fingerprint

JSON_FIELDS = ("similarity", "a_in_b", "b_in_a", "regions", "too_thin", "kept_apart")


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


@options.command()
@argument("a", "A", "A page.")
@argument("b", "B", "Another page.")
@options.shingle
@options.config
@options.limits
def compare(json: bool, **arguments: Any) -> None:
    """Show how alike two pages are, and what differs."""
    result = lshdedup.compare(**arguments)
    if json:
        print_json({name: getattr(result, name) for name in JSON_FIELDS})
        return
    rows = [(name, result.regions[name] if any(result.words[name]) else None, *result.words[name]) for name in REGIONS]
    print_table(("region", "similarity", "words in A", "words in B"), rows)
    say()
    if all(result.words["main"]) and result.similarity < 1:
        say(f"B has {_percent(result.a_in_b)} of A's main text, and A has {_percent(result.b_in_a)} of B's.")
    if result.kept_apart:
        say(f"dedup keeps both, by the rule {result.kept_apart!r}. {EXPLANATIONS[result.kept_apart]}")
        for kind, in_a, in_b in result.grounds:
            say(f"  {kind:8}  A: {in_a or '(none of its own)'}")
            say(f"  {'':8}  B: {in_b or '(none of its own)'}")
        say()
    if any(piece.kind in ("added", "removed") for piece in result.diff):
        print_diff(result.diff)
    else:
        say("The main text is the same." if any(result.words["main"]) else "Neither page has any words.")


def _percent(share: float) -> str:
    return f"{min(share, 0.999) if share < 1 else share:.1%}"  # only the whole shows as 100.0%
