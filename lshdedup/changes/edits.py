"""What differs between two stored versions of a page: its words, its metadata and its details."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.details import read_details
from lshdedup.index.store.pages import StoredRegion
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


def region_diffs(row: Row, before: Row | None, regions: dict[int, StoredRegion]) -> list[RegionDiff]:
    """For the changed regions whose text was kept on both sides."""
    diffs = []
    for name in changed_regions(row):
        old, new = (regions[side[name]].text if side and side[name] is not None else "" for side in (before, row))
        if old is not None and new is not None:
            diffs.append(RegionDiff(name, word_diff(old, new)))
    return diffs


def field_edits(db: Database, steps: Sequence[Step]) -> list[list[FieldEdit]]:
    """For each step, the metadata and then the details that changed."""
    keys = [_changed_details(*step) for step in steps]
    details = read_details(db, (key for pair in keys for key in pair))
    edits = []
    for (row, before), pair in zip(steps, keys, strict=True):
        found = []
        if before and before["kind"] and row["kind"]:
            values = ((name, before[name] or None, row[name] or None) for name in METADATA)
            found = [FieldEdit(name, old, new) for name, old, new in values if old != new]
        edits.append([*found, *_detail_edits(*(details[key] for key in pair))] if pair else found)
    return edits


def as_text(diffs: list[RegionDiff], edits: list[FieldEdit]) -> str:
    """A line for each, with main first, such as `main: costs [-7-]{+8+} euros`."""
    parts = [(diff.region, diff.pieces) for diff in diffs if diff.region == "main"]
    parts += [(edit.field, edit.pieces) for edit in edits]
    parts += [(diff.region, diff.pieces) for diff in diffs if diff.region != "main"]
    return "\n".join(f"{name}: {' '.join(_marked(pieces).split())}" for name, pieces in parts)


def _marked(pieces: list[Piece]) -> str:
    text = []
    for place, (kind, words) in enumerate(pieces, 1):
        replaced = kind == "removed" and place < len(pieces) and pieces[place].kind == "added"
        space = " " if words[-1].isspace() and not replaced else ""
        text.append(MARKS[kind].format(words.strip()) + space if kind in MARKS else words)
    return "".join(text)


def _changed_details(row: Row, before: Row | None) -> tuple[int, ...]:
    """Their old and new key, or nothing. Details that were read by different rules cannot be compared."""
    if before is None or before["rules"] != row["rules"]:
        return ()
    old, new = before["details"], row["details"]
    return () if None in (old, new) or old == new else (old, new)


def _detail_edits(old_lines: str, new_lines: str) -> Iterator[FieldEdit]:
    before, after = _by_kind(old_lines), _by_kind(new_lines)
    for kind in before | after:
        old, new = before[kind], after[kind]
        removed, added = (list((Counter(a) - Counter(b)).elements()) for a, b in ((old, new), (new, old)))
        if not removed and not added:  # at most their order differs, as when two prices swap
            yield from (FieldEdit(kind, a, b) for a, b in zip(old, new, strict=True) if a != b)
        elif len(removed) == len(added):
            yield from (FieldEdit(kind, a, b) for a, b in zip(removed, added, strict=True))
        else:
            yield from (FieldEdit(kind, value, None) for value in removed)
            yield from (FieldEdit(kind, None, value) for value in added)


def _by_kind(lines: str) -> defaultdict[str, list[str]]:
    values = defaultdict(list)
    for line in filter(None, lines.split("\n")):
        kind, _, value = line.partition("\t")
        values[kind].append(value)
    return values
