"""The commands that fill, search and describe an index."""

import time
from dataclasses import asdict
from itertools import groupby, islice
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument, flag, option
from lshdedup.cli.output import answer, counted, print_counts, print_table, printable, say, warn, with_progress
from lshdedup.cli.summary import answer_decisions
from lshdedup.settings import DEFAULT_THRESHOLD, REGIONS, format_size

if TYPE_CHECKING:
    from lshdedup.index.ingest.rows import Additions
    from lshdedup.index.search.rows import Match, Matches


SHOWN = 10  # changed pages in a summary
NEAREST_FEW = 3  # shown for a query without a match
VANISHED = "they were marked gone. If the crawl was cut off, --max-gone 0.5 prevents that"
MEANINGS = {
    "new": "not in the index before",
    "unchanged": "the same bytes",
    "cosmetic": "other bytes, the same text",
    "template": "text changed outside main",
    "metadata": "title, description, robots rule or rel=canonical changed",
    "content": "main text changed, or a link, image, price or watched part",
    "gone": "no longer there",
    "moved": "redirected for good",
    "unreachable": "the server gave no whole page",
    "rebased": "read again under new region rules",
    "error": "could not be read",
}


@options.command()
@options.index
@options.inputs
@option("--at", "TIME", "When the pages were fetched, unless they say so.  [default: now]")
@flag("--keep-text", "Store each region's text, for diffs later.")
@flag("--complete", "INPUT holds all the pages of its sites, so the others are gone.")
@option("--max-gone", "SHARE", "If --complete misses more of a site, such as 0.2, mark none of it gone.", type=float)
@flag("--every-url", "Watch every URL of an archive, even if it is no page or fails on its first visit.")
@flag("--no-passages", "Make a new index smaller, by leaving out what `passages` needs.")
@options.config
@options.reading
def add(index: str, no_passages: bool, json: bool, **arguments: Any) -> int:
    """Add pages to an index, and tell how each has changed."""
    started = time.perf_counter()
    added = with_progress(lshdedup.Index(index).add, passages=not no_passages, **arguments)
    if added.incomplete:
        warn("--complete marked no page as gone, since any of them may be in the part that could not be read.")
    for site, missing, pages, refused in added.vanished:
        outcome = "that is more than --max-gone, so none was marked gone" if refused else VANISHED
        warn(f"{site or '(no site)'}: {missing:,} of {counted(pages, 'page')} were missing; {outcome}.")
    if not added:
        warn("the input holds no pages.")
    status = answer(json, added, lambda _: _show_additions(added, index, time.perf_counter() - started), added.failures)
    return 1 if any(site.refused for site in added.vanished) else status


def _show_additions(added: "Additions", index: str, seconds: float) -> None:
    say(f"Recorded {counted(len(added), 'page')} in {index} in {seconds:.1f} s.")
    counts = [(name, added.counts[name], meaning) for name, meaning in MEANINGS.items()]
    print_counts([line for line in (*counts, ("skipped", added.skipped, "not pages")) if line[1]], least_width=10)
    notable = ("content", "metadata", "gone", "moved", "unreachable")
    if total := sum(added.counts[name] for name in notable):
        rows = islice((row for row in added if row.change in notable), SHOWN)
        print_table(
            ("change", "similarity", "regions", "id"),
            [(row.change, row.similarity, " ".join(row.regions), row.id) for row in rows],
            "Changed" if total <= SHOWN else f"The first {SHOWN} of {total:,} changed; `lshdedup changes` lists all",
        )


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
@options.clustering
@options.words_only
@option("--out", "FILE", "Write the rows as .parquet, .csv or .jsonl.")
@options.resources
def clusters(index: str, out: str | None, json: bool, **arguments: Any) -> None:
    """Cluster an index's pages without reading them again."""
    started = time.perf_counter()
    decisions = with_progress(lshdedup.Index(index).clusters, out=out, **arguments)
    answer_decisions(json, decisions, started)
    if out and not json:
        print(f"\nOutput: {printable(out)}")


@options.command()
@options.index
@argument("ids", "ID...", "The pages to forget.", nargs=-1, required=True)
@flag("--purge", "Also rewrite the files, so that no trace is left.")
def remove(index: str, ids: tuple[str, ...], purge: bool, json: bool) -> int:
    """Forget pages and their history."""
    removals = lshdedup.Index(index).remove(ids, purge=purge)
    unknown = [row.id for row in removals if not row.removed]
    for id in unknown:
        warn(f"{id}: the index has no page with this id")
    versions = counted(sum(row.versions for row in removals), "version")
    told = f"Removed {counted(len(removals) - len(unknown), 'page')} ({versions})."
    answer(json, removals, lambda _: print(f"{told}\nThe files were rewritten." if purge else told))
    return 1 if unknown else 0


@options.command()
@options.index
def info(index: str, json: bool) -> None:
    """Show an index's size and settings."""
    found = lshdedup.Index(index).info()
    passages = f"{counted(found.uncovered, 'page')} not covered" if found.uncovered else "all pages covered"
    lines = {
        "pages": f"{found.pages:,}" + (f", and {found.gone:,} gone" if found.gone else ""),
        "versions": f"{found.versions:,}",
        "waiting": f"{found.waiting:,} to be read again under the current region rules",
        "passages": passages if found.passages else "off (--no-passages)",
        "size": format_size(found.bytes),
        "format": found.format,
        "settings": ", ".join(f"{name.replace('_', ' ')} {value}" for name, value in asdict(found.settings).items()),
    }
    answer(json, found, lambda _: print("\n".join(f"{name:10}{value}" for name, value in lines.items())))
