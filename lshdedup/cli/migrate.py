"""The `migrate` command."""

from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import flag
from lshdedup.cli.output import answer, counted, print_table, say, warn, with_progress

if TYPE_CHECKING:
    from lshdedup.index.migration.results import Migration

SHOWN = 20
SHOWN_IDS = 5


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
    answer(json, result, _show)
    return 1 if result.waiting else 0


def _show(result: "Migration") -> None:
    for name, (old, new) in result.settings.items():
        say(f"{name.replace('_', ' ').capitalize()}: {old} to {new}.")
    entries = f" and {counted(result.entries, 'ledger entry', 'ledger entries')}" if result.entries else ""
    say(
        f"{'Would recompute' if result.dry_run else 'Recomputed'} {counted(result.pages, 'page')}{entries}: "
        f"{len(result.changed):,} split differently, {counted(len(result.collisions), 'new collision')}, "
        f"{len(result.waiting):,} left waiting."
    )
    if result.changed:
        rows = ((page.similarity, " ".join(page.regions), page.id) for page in result.changed[:SHOWN])
        print_table(("similarity", "regions", "id"), rows, "Split differently, most changed first")
    if result.collisions:
        groups = (
            (group.kind, len(group.ids), ", ".join(group.ids[:SHOWN_IDS]) + ", …" * (len(group.ids) > SHOWN_IDS))
            for group in result.collisions[:SHOWN]
        )
        print_table(("kind", "count", "ids"), groups, "Now the same")
    if max(len(result.changed), len(result.collisions)) > SHOWN:
        say("--json lists them all.")
