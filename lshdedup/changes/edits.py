"""What differs between two stored versions of a page: its words, its metadata and its details."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.details import read_details
from lshdedup.index.store.history import read_versions
from lshdedup.index.store.pages import read_regions
from lshdedup.matching.comparing.diffs import Piece, word_diff
from lshdedup.settings import REGIONS

METADATA = ("title", "description", "robots", "canonical_url")
MARKS = {"removed": "[-{}-]", "added": "{{+{}+}}"}

Row = dict[str, Any]  # of `store.versions`
Step = tuple[Row, Row | None]  # a version, and the one before it


@dataclass(frozen=True)
class RegionDiff:
    region: str
    pieces: list[Piece]


@dataclass(frozen=True)
class FieldEdit:
    """A value of the metadata or the details that was replaced, added or removed."""

    field: str  # one of METADATA, or link, image, alt, price, availability or watch
    old: str | None
    new: str | None

    @property
    def pieces(self) -> list[Piece]:
        if self.field == "watch" and self.old and self.new:  # it may be a whole section
            return word_diff(self.old, self.new)
        return [piece for piece in (Piece("removed", self.old or ""), Piece("added", self.new or "")) if piece.text]


def changed_regions(row: Row) -> list[str]:
    return [name for bit, name in enumerate(REGIONS) if row["changed"] >> bit & 1]


def differences(db: Database, steps: Sequence[Step]) -> Iterator[tuple[list[RegionDiff], list[FieldEdit]]]:
    """For each step: the changed regions whose text was kept on both sides, then the metadata and the details."""
    pairs = [(row, before) for row, before in steps if before and before["kind"] and row["kind"]]
    regions = read_regions(db, (side[name] for pair in pairs for name in changed_regions(pair[0]) for side in pair))
    details = read_details(db, (side["details"] for pair in pairs if _details_differ(*pair) for side in pair))
    for row, before in steps:
        diffs, edits = [], []
        if before and before["kind"] and row["kind"]:
            for name in changed_regions(row):
                old, new = ("" if side[name] is None else regions[side[name]].text for side in (before, row))
                if old is not None and new is not None:
                    diffs.append(RegionDiff(name, word_diff(old, new)))
            values = ((name, before[name] or None, row[name] or None) for name in METADATA)
            edits = [FieldEdit(name, old, new) for name, old, new in values if old != new]
            if _details_differ(row, before):
                edits += _detail_edits(details[before["details"]], details[row["details"]])
        yield diffs, edits


def diff_texts(db: Database, changes: list[Row]) -> Iterator[str]:
    """For each id and version, a line for each difference with main first, such as `main: costs [-7-]{+8+} euros`."""
    later = [(row["id"], row["version"]) for row in changes if (row["version"] or 0) > 1]  # an outage has no version
    stored = read_versions(db, later + [(id, number - 1) for id, number in later]) if later else {}
    steps = [(stored[id, number], stored[id, number - 1]) for id, number in later]
    found = dict(zip(later, differences(db, steps), strict=True))
    for row in changes:
        diffs, edits = found.get((row["id"], row["version"]), ([], []))
        parts = [(edit.field, edit.pieces) for edit in edits] + [(diff.region, diff.pieces) for diff in diffs]
        parts.sort(key=lambda part: part[0] != "main")
        yield "\n".join(f"{name}: {' '.join(_marked(pieces).split())}" for name, pieces in parts)


def _marked(pieces: list[Piece]) -> str:
    text = []
    for place, (kind, words) in enumerate(pieces, 1):
        replaced = kind == "removed" and place < len(pieces) and pieces[place].kind == "added"
        space = " " if words[-1].isspace() and not replaced else ""
        text.append(MARKS[kind].format(words.strip()) + space if kind in MARKS else words)
    return "".join(text)


def _details_differ(row: Row, before: Row) -> bool:
    """Details that were never read, or were read by different rules, cannot be compared."""
    return before["rules"] == row["rules"] and len({before["details"], row["details"]} - {None}) == 2


def _detail_edits(old_lines: str, new_lines: str) -> Iterator[FieldEdit]:
    sides: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, lines in enumerate((old_lines, new_lines)):
        for line in filter(None, lines.split("\n")):
            kind, _, value = line.partition("\t")
            sides[kind][side].append(value)
    for kind, (old, new) in sides.items():
        removed, added = (list((Counter(a) - Counter(b)).elements()) for a, b in ((old, new), (new, old)))
        if not removed and not added:  # at most their order differs, as when two prices swap
            removed, added = old, new
        if len(removed) == len(added):
            yield from (FieldEdit(kind, a, b) for a, b in zip(removed, added, strict=True) if a != b)
        else:
            yield from (FieldEdit(kind, value, None) for value in removed)
            yield from (FieldEdit(kind, None, value) for value in added)
