"""The commands that fill, maintain and show an index."""

import os
import time
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import argument, flag, option
from lshdedup.cli.output import answer, counted, print_counts, print_table, printable, say, warn, with_progress
from lshdedup.errors import LshdedupError
from lshdedup.settings import Clustering, Limits, format_size

if TYPE_CHECKING:
    from lshdedup.index.ingest.writer import Additions
    from lshdedup.index.migration import Migration

SHOWN = 10  # changed pages in a summary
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
SHOWN_MIGRATED = 20
SHOWN_IDS = 5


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


@options.command()
@options.index
@options.config
@flag("--dry-run", "Show what would change, and change nothing.")
@options.resources
@options.limits
def migrate(index: str, json: bool, **arguments: Any) -> int:
    """Recompute an index for new selectors, or for this version's model and settings."""
    result = with_progress(lshdedup.Index(index).migrate, **arguments)
    for page in result.waiting:
        warn(f"{page.id} waits for its next visit: {page.reason}")
    answer(json, result, _show_migration)
    return 1 if result.waiting else 0


def _show_migration(result: "Migration") -> None:
    for name, (old, new) in result.settings.items():
        say(f"{name.replace('_', ' ').capitalize()}: {old} to {new}.")
    entries = f" and {counted(result.entries, 'ledger entry', 'ledger entries')}" if result.entries else ""
    say(
        f"{'Would recompute' if result.dry_run else 'Recomputed'} {counted(result.pages, 'page')}{entries}: "
        f"{len(result.changed):,} split differently, {counted(len(result.collisions), 'new collision')}, "
        f"{len(result.waiting):,} left waiting."
    )
    if result.changed:
        rows = ((page.similarity, " ".join(page.regions), page.id) for page in result.changed[:SHOWN_MIGRATED])
        print_table(("similarity", "regions", "id"), rows, "Split differently, most changed first")
    if result.collisions:
        groups = (
            (group.kind, len(group.ids), ", ".join(group.ids[:SHOWN_IDS]) + ", …" * (len(group.ids) > SHOWN_IDS))
            for group in result.collisions[:SHOWN_MIGRATED]
        )
        print_table(("kind", "count", "ids"), groups, "Now the same")
    if max(len(result.changed), len(result.collisions)) > SHOWN_MIGRATED:
        say("--json lists them all.")


@options.command()
@options.index
@option("--out", "FILE", "The HTML file to write.", required=True)
@options.clustering
@options.resources
def report(index: str, out: str, json: bool, **arguments: Any) -> None:
    """Write one HTML file that shows an index's duplicates and changes."""
    with_progress(lshdedup.Index(index).report, out=out, **arguments)
    answer(json, {"report": printable(out)}, lambda _: say(f"Wrote {out}; open it in a browser."))


@options.command()
@options.index
@option("--port", "N", "The port; 0 takes any free one.", default=8000, type=click.IntRange(0, 65535))
@option("--host", "ADDRESS", "Where to listen. All but loopback need a token.", default="127.0.0.1")
@option("--token", "TOKEN", "The secret that requests must carry.", envvar="LSHDEDUP_TOKEN", show_envvar=True)
@options.clustering
@options.resources
@options.limits
def serve(index: str, port: int, host: str, token: str | None, limits: Limits, json: bool, **clustering: Any) -> None:
    """Search and browse an index from a browser or a JSON API."""
    try:
        from lshdedup.web.server.routes import serve_index
    except ModuleNotFoundError as error:
        raise LshdedupError(f"The server needs {error.name}; run `pip install 'lshdedup[serve]'`.") from error

    def ready(url: str) -> None:
        answer(json, {"url": url}, lambda _: say(f"Serving {index} at {url} (Ctrl-C stops it)"))

    if token is None:  # click takes an empty variable for none, which would serve without a token
        token = os.environ.get("LSHDEDUP_TOKEN")
    serve_index(index, Clustering.checked(**clustering), limits, host, port, token, ready)
