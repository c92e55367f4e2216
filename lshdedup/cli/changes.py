"""The `changes` command."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

import lshdedup
from lshdedup.cli.options import IndexPath, Json
from lshdedup.cli.output import counted, print_diff, print_rows, print_styled, print_table, printable, say
from lshdedup.errors import LshdedupError
from lshdedup.settings import REGIONS

if TYPE_CHECKING:
    from lshdedup.changes.history import Version
    from lshdedup.changes.recent import Change
    from lshdedup.changes.sites import SiteVerdict

SHOWN_CHANGES = 50
SHOWN_IDS = 10

commands = typer.Typer()


@commands.command()
def changes(
    index: IndexPath,
    since: Annotated[str | None, Option(metavar="TIME", help="Only from this time on, such as 2026-03-01.")] = None,
    all: Annotated[bool, Option("--all", help="Include cosmetic, template and rebased versions.")] = False,
    limit: Annotated[
        int | None, Option(metavar="N", help=f"At most this many changes.  [default: {SHOWN_CHANGES}; all with --json]")
    ] = None,
    id: Annotated[str | None, Option("--id", metavar="ID", help="One page's history, with its diffs.")] = None,
    sites: Annotated[bool, Option("--sites", help="A verdict for each site, and what to recrawl.")] = False,
    json: Json = False,
) -> None:
    """List what changed, most recent first."""
    if (id is not None) + sites + (limit is not None) > 1:
        raise LshdedupError("--id, --sites and --limit belong to different lists; give one of them.")
    opened = lshdedup.Index(index)
    if sites:
        (print_rows if json else _show_sites)(opened.sites(since))
    elif id is not None:
        (print_rows if json else _show_history)(opened.history(id, since))
    elif json:
        print_rows(opened.changes(since, all, limit))
    elif limit is not None:
        _show_changes(opened.changes(since, all, limit))
    else:
        found = opened.changes(since, all, SHOWN_CHANGES + 1)
        _show_changes(found[:SHOWN_CHANGES])
        if len(found) > SHOWN_CHANGES:
            say("There are more; see them with --limit or --json.")


def _show_changes(found: "Sequence[Change]") -> None:
    if not found:
        say("No changes.")
        return
    rows = ((f"{row.at:%F %T}", row.change, row.similarity, " ".join(row.regions), row.id) for row in found)
    print_table(("at (UTC)", "change", "similarity", "regions", "id"), rows)


def _show_sites(sites: "Sequence[SiteVerdict]") -> None:
    from lshdedup.store.history import CHANGES

    if not sites:
        say("No sites.")
        return
    seen = [change for change in CHANGES if any(getattr(site, change) for site in sites)]
    rows = ((site.site or "(none)", site.verdict, *(getattr(site, change) for change in seen)) for site in sites)
    print_table(("site", "verdict", *seen), rows)
    for site in sites:
        if site.recrawl:
            print()
            say(f"Recrawl {counted(len(site.recrawl), 'page')} of {site.site or '(none)'}:")
            for id in site.recrawl[:SHOWN_IDS]:
                say(f"  {id}")
            if len(site.recrawl) > SHOWN_IDS:
                say(f"  and {len(site.recrawl) - SHOWN_IDS:,} more, which --json lists")


def _show_history(history: "Sequence[Version]") -> None:
    if not history:
        say("No changes.")
        return
    versions = list(history)
    _show_fingerprints(versions)
    for version, before in pairwise(versions):
        _show_edits(version, before)
    _show_edits(versions[-1], None)
    if any(row.change in ("content", "template") and not row.diffs for row in versions):
        print("\nWord diffs need the text of both versions; `add --keep-text` keeps it.")


def _show_fingerprints(versions: "list[Version]") -> None:
    """Characters that differ from the version before get a caret, and colour on a terminal."""
    from rich.text import Text

    from lshdedup.sketches.signatures import PART_LENGTHS

    cuts = list(pairwise(accumulate(PART_LENGTHS, initial=0)))
    spaced = [row.fingerprint and "  ".join(row.fingerprint[a:b].ljust(6) for a, b in cuts) for row in versions]
    heading = f"  {'at (UTC)':19}  {'change':8}  similarity  "
    text = Text(heading + "  ".join(f"{n:{max(size, 6)}}" for n, size in zip(REGIONS, PART_LENGTHS, strict=True)))
    for row, own, older in zip(versions, spaced, [*spaced[1:], None], strict=True):
        similarity = "" if row.similarity is None else f"{min(row.similarity, 0.999) if row.similarity < 1 else 1:.3f}"
        text.append(f"\n  {row.at:%F %T}  {row.change:8}  {similarity:>10}  ")
        marks = ""
        for character, old in zip((own or "").rstrip(), older or own or "", strict=False):
            text.append(character, "" if character == old else "bold red")
            marks += " " if character == old else "^"
        text.rstrip()
        if marks.strip():
            text.append(f"\n{' ' * len(heading)}{marks.rstrip()}", "red")
    print_styled(text)


def _show_edits(version: "Version", before: "Version | None") -> None:
    from lshdedup.changes.history import METADATA

    for name in METADATA if before and version.change not in ("new", "gone") else ():
        old, new = getattr(before, name), getattr(version, name)
        if old != new:
            print(f"\n{version.at:%F %T}  {name}")
            print_diff((kind, printable(text)) for kind, text in (("removed", old), ("added", new)) if text)
    for diff in version.diffs:
        print(f"\n{version.at:%F %T}  {diff.region}")
        print_diff(diff.pieces)
