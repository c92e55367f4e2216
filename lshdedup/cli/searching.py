"""The commands that search an index."""

from itertools import groupby
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import option
from lshdedup.cli.output import answer, counted, print_table, say, warn
from lshdedup.settings import DEFAULT_THRESHOLD, PASSAGE_WORDS, REGIONS

if TYPE_CHECKING:
    from lshdedup.index.search.queries import Match, Matches, PassageMatch, PassageMatches

NEAREST_FEW = 3  # shown for a query without a match
SHOWN_CHARACTERS = 72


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
    _warn_of_gaps(found, index)
    return answer(json, list(found), lambda _: _show_passages(found, min_covered), found.failures)


def _show_passages(found: "PassageMatches", min_covered: float) -> None:
    for query, rows in groupby(found, lambda match: match.query):
        print_table(("covered", "passages", "id", "longest"), map(_cells, rows), f"Passages of {query}")
    if not found and not found.failures:
        held = f"{min_covered:g} or more of" if min_covered else f"{PASSAGE_WORDS} words in a row from"
        say(f"No page's main holds {held} the query.")


def _warn_of_gaps(found: "PassageMatches", index: str) -> None:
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


def _cells(match: "PassageMatch") -> tuple[float, int, str, str]:
    longest = max(match.passages, key=lambda passage: passage.words)
    return match.covered, len(match.passages), match.id, _shortened(longest.text or "")


def _shortened(text: str) -> str:
    line, half = " ".join(text.split()), SHOWN_CHARACTERS // 2
    return line if len(line) <= SHOWN_CHARACTERS else f"{line[:half]}…{line[-half:]}"
