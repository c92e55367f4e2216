"""The `changes` command."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from textwrap import fill
from typing import TYPE_CHECKING, Any

import lshdedup
from lshdedup.cli import options
from lshdedup.cli.options import flag, option
from lshdedup.cli.output import answer, coloured, counted, decimals, print_diff, print_table, printable, say
from lshdedup.errors import LshdedupError
from lshdedup.settings import REGIONS

if TYPE_CHECKING:
    from lshdedup.changes.history import Version
    from lshdedup.changes.recent import Change
    from lshdedup.changes.sites import SiteVerdict
    from lshdedup.results import Rows

SHOWN_CHANGES = 50
SHOWN_IDS = 10
LISTED = 4
WIDTH = 100
WHOLE_WORDS: dict[str, Any] = {"break_long_words": False, "break_on_hyphens": False}
KEEP_TEXT = "Word diffs need the text of both versions; `add --keep-text` keeps it."


@options.command()
@options.index
@option("--since", "TIME", "Only from this time on, such as 2026-03-01, or 90m, 24h or 7d ago.")
@flag("--all", "Include cosmetic, template and rebased versions.")
@option("--limit", "N", f"At most this many changes.  [default: {SHOWN_CHANGES}; all with --json]", type=int)
@option("--id", "ID", "One page's history, with its diffs.")
@flag("--sites", "A verdict for each site, and what to recrawl.")
@option("--cursor", "NAME", "All that no earlier call with this name has listed, oldest first.")
@flag("--diff", "Show the words, metadata, links and images that changed.")
@flag("--exit-code", f"Exit with {LISTED} if anything is listed, and print nothing otherwise.")
def changes(
    index: str, id: str | None, sites: bool, cursor: str | None, exit_code: bool, json: bool, **asked: Any
) -> int:
    """List what changed, most recent first."""
    if (id is not None) + sites + (asked["limit"] is not None) > 1:
        raise LshdedupError("--id, --sites and --limit belong to different lists; give one of them.")
    if (cursor is not None and (sites or id is not None)) or (asked["diff"] and sites):
        raise LshdedupError("--cursor goes with neither --id nor --sites, and --diff not with --sites; leave one out.")

    def show(rows: "Rows[Any]", for_people: Callable[[Any], None], nothing: str = "No changes.") -> None:
        if rows or json:
            answer(json, rows, for_people)
        elif not exit_code:
            print(nothing, flush=True)  # before a cursor moves, so that it stays if the output cannot be written

    opened = lshdedup.Index(index)
    found: Rows[Any]
    if sites:
        show(found := opened.sites(asked["since"]), _show_sites, "No sites.")
    elif id is not None:
        show(found := opened.history(id, asked["since"]), _show_history)
    elif cursor is not None:
        from lshdedup.changes.recent import unlisted_changes
        from lshdedup.index.store.database import Store

        with unlisted_changes(Store(index), cursor, **asked) as found:
            show(found, _show_changes)
    elif json or asked["limit"] is not None:
        show(found := opened.changes(**asked), _show_changes)
    else:
        asked["limit"] = SHOWN_CHANGES + 1
        show(found := opened.changes(**asked), _show_first_changes)
    return LISTED if exit_code and found else 0


def _show_first_changes(found: "Sequence[Change]") -> None:
    _show_changes(found[:SHOWN_CHANGES])
    if len(found) > SHOWN_CHANGES:
        say("There are more; see them with --limit or --json.")


def _show_changes(found: "Sequence[Change]") -> None:
    if found[0].diff is None:
        rows = ((f"{row.at:%F %T}", row.change, row.similarity, " ".join(row.regions), _named(row)) for row in found)
        print_table(("at (UTC)", "change", "similarity", "regions", "id"), rows)
        return
    lacks_text = False
    for row in found:
        say(f"{row.at:%F %T}  {row.change}  {_named(row)}")
        lines = row.diff.split("\n") if row.diff else []
        lacks_text |= "main" in row.regions and not any(line.startswith("main: ") for line in lines)
        if row.change == "new" and row.title:
            lines.append(f"title: {row.title}")
        for line in lines:  # mail refuses very long lines
            print(fill(printable(line), WIDTH, initial_indent="  ", subsequent_indent="    ", **WHOLE_WORDS))
    if lacks_text:
        print(f"\n{KEEP_TEXT}")


def _named(row: "Change") -> str:
    from lshdedup.index.store.versions import answer as answered

    name = f"{row.id} -> {row.location}" if row.location else row.id
    return f"{name} (answers {answered(row.status)})" if row.status else name


def _show_sites(sites: "Sequence[SiteVerdict]") -> None:
    from lshdedup.index.store.versions import CHANGES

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
    versions = list(history)
    _show_fingerprints(versions)
    for version in versions:
        _show_edits(version)
    if any(row.change in ("content", "template") and row.regions and not row.diffs for row in versions):
        print(f"\n{KEEP_TEXT}")


def _show_fingerprints(versions: "list[Version]") -> None:
    """Characters that differ from the version before get a caret, and colour on a terminal."""
    from lshdedup.sketches.batch import PART_LENGTHS

    cuts = list(pairwise(accumulate(PART_LENGTHS, initial=0)))
    spaced = [row.fingerprint and "  ".join(row.fingerprint[a:b].ljust(6) for a, b in cuts) for row in versions]
    heading = f"  {'at (UTC)':19}  {'change':8}  similarity  "
    say(heading + "  ".join(f"{name:{max(size, 6)}}" for name, size in zip(REGIONS, PART_LENGTHS, strict=True)))
    for row, own, older in zip(versions, spaced, [*spaced[1:], None], strict=True):
        similarity = "" if row.similarity is None else decimals(row.similarity)
        pairs = list(zip((own or "").rstrip(), older or own or "", strict=False))
        shown = "".join(new if new == old else coloured(new, "red") for new, old in pairs)
        print(f"  {row.at:%F %T}  {row.change:8}  {similarity:>10}  {shown}".rstrip())
        if marks := "".join(" " if new == old else "^" for new, old in pairs).rstrip():
            print(" " * len(heading) + coloured(marks, "red"))


def _show_edits(version: "Version") -> None:
    if version.location:
        print()
        say(f"{version.at:%F %T}  moved to {version.location}")
    for edit in version.edits:
        print(f"\n{version.at:%F %T}  {edit.field}")
        print_diff((kind, printable(text)) for kind, text in edit.pieces)
    for diff in version.diffs:
        print(f"\n{version.at:%F %T}  {diff.region}")
        print_diff(diff.pieces)
