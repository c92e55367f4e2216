"""The commands that tell of given pages: how each is read, how two differ, and what an index has that is like them."""

from collections.abc import Iterable
from itertools import groupby
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument, flag, option
from lshdedup.cli.output import answer, counted, print_diff, print_json, print_table, say, warn, with_progress
from lshdedup.matching.verdict.names import EXPLANATIONS
from lshdedup.settings import DEFAULT_THRESHOLD, PASSAGE_WORDS, REGIONS

if TYPE_CHECKING:
    from lshdedup.api.fingerprint import Fingerprint
    from lshdedup.index.search.queries import Match, Matches, PassageMatch, PassageMatches

JSON_FIELDS = ("similarity", "a_in_b", "b_in_a", "regions", "too_thin", "kept_apart")
NEAREST_FEW = 3  # shown for a query without a match
SHOWN_CHARACTERS = 72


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


@options.command()
@options.index
@options.query
@option("--nearest", "K", "Show the K nearest pages, however distant.", type=int)
@option("--threshold", "T", f"The least similarity, from 0 to 1.  [default: {DEFAULT_THRESHOLD}]", type=float)
@option("--region", "NAME", f"The region to compare: {', '.join(REGIONS)}.", default="main")
@options.reading
def similar(index: str, inputs: tuple[str, ...], json: bool, **arguments: Any) -> int:
    """Find the pages of an index that are like the given ones."""
    matches = lshdedup.Index(index).similar(inputs or None, fallback=0 if json else NEAREST_FEW, **arguments)
    return answer(json, list(matches), lambda _: _show_matches(matches, arguments["region"]), matches.failures)


def _show_matches(matches: "Matches", region: str) -> None:
    from lshdedup.index.search.similar import MOST_FALLBACKS

    for query, rows in groupby(matches, lambda match: match.query):
        _show_rows(list(rows), f"Like {query}")
    for query, nearest in matches.unmatched[:MOST_FALLBACKS]:
        if nearest:
            _show_rows(nearest, f"No page's {region} matches {query} at {matches.threshold:g} or more. The nearest:")
        else:
            say(f"No page's {region} was found to share any text with {query}.")
    if (others := len(matches.unmatched) - MOST_FALLBACKS) > 0:
        say(f"No match for {others:,} more of the queries; --nearest 3 lists the nearest pages of each.")


def _show_rows(rows: list["Match"], title: str) -> None:
    cells = [(*row.regions.values(), row.query_in_page, row.verified, row.id) for row in rows]
    print_table((*REGIONS, "query in page", "verified", "id"), cells, title)


@options.command()
@options.index
@options.query
@option(
    "--min-covered", "SHARE", "Show only pages that hold this share of the query, from 0 to 1.", default=0, type=float
)
@options.reading
def passages(index: str, inputs: tuple[str, ...], min_covered: float, json: bool, **arguments: Any) -> int:
    """Find the pages of an index that share 20 words in a row with the given ones."""
    found = lshdedup.Index(index).passages(inputs or None, min_covered=min_covered, **arguments)
    if found.uncovered:
        warn(
            f"{counted(found.uncovered, 'page')} from an earlier version of lshdedup could not be searched; "
            f"run `lshdedup migrate {index}`, or add them again."
        )
    for common in found.common:
        passage = "a passage" if common.text is None else f'"{_shortened(common.text)}"'
        warn(
            f"{common.query}: {passage} stands on about {common.pages:,} pages, and some that share only such "
            f"common text were left out; --top {common.pages} reaches them."
        )
    return answer(json, list(found), lambda _: _show_passages(found, min_covered), found.failures)


def _show_passages(found: "PassageMatches", min_covered: float) -> None:
    for query, rows in groupby(found, lambda match: match.query):
        print_table(("covered", "passages", "id", "longest"), map(_cells, rows), f"Passages of {query}")
    if not found and not found.failures:
        held = f"{min_covered:g} or more of" if min_covered else f"{PASSAGE_WORDS} words in a row from"
        say(f"No page's main holds {held} the query.")


def _cells(match: "PassageMatch") -> tuple[float, int, str, str]:
    longest = max(match.passages, key=lambda passage: passage.words)
    return match.covered, len(match.passages), match.id, _shortened(longest.text or "")


def _shortened(text: str) -> str:
    line, half = " ".join(text.split()), SHOWN_CHARACTERS // 2
    return line if len(line) <= SHOWN_CHARACTERS else f"{line[:half]}…{line[-half:]}"
