"""A page's versions, and what differs between each two: its words, its metadata and its details."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa

from lshdedup.errors import UnknownPageError
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import StoredPage, page_of
from lshdedup.index.store.regions import StoredRegion, read_details, read_regions
from lshdedup.index.store.versions import REGION_NAMES
from lshdedup.matching.comparing.diffs import Piece, word_diff
from lshdedup.results import Rows, schema_of
from lshdedup.settings import REGIONS
from lshdedup.sources.times import stored_time
from lshdedup.sql import Database, fetch_table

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


def differences(db: Database, steps: Sequence[Step]) -> Iterator[tuple[list[RegionDiff], list[FieldEdit]]]:
    """For each step: the changed regions whose text was kept on both sides, then the metadata and the details."""
    pairs = [(row, before) for row, before in steps if before and before["kind"] and row["kind"]]
    numbers = (side[name] for pair in pairs for name in REGION_NAMES[pair[0]["changed"]] for side in pair)
    regions = read_regions(db, numbers)
    details = read_details(db, (side["details"] for pair in pairs if _details_differ(*pair) for side in pair))
    for row, before in steps:
        diffs, edits = [], []
        if before and before["kind"] and row["kind"]:
            for name in REGION_NAMES[row["changed"]]:
                old, new = ("" if side[name] is None else regions[side[name]].text for side in (before, row))
                if old is not None and new is not None:
                    diffs.append(RegionDiff(name, word_diff(old, new)))
            values = ((name, before[name] or None, row[name] or None) for name in METADATA)
            edits = [FieldEdit(name, old, new) for name, old, new in values if old != new]
            if _details_differ(row, before):
                edits += _detail_edits(details[before["details"]], details[row["details"]])
        yield diffs, edits


def diff_texts(db: Database, changes: pa.RecordBatch) -> Iterator[str]:
    """For each id and version, a line for each difference with main first, such as `main: costs [-7-]{+8+} euros`."""
    query = "FROM store.versions v SEMI JOIN given ON v.id = given.id AND given.version - v.version IN (0, 1)"
    rows = fetch_table(db, f"{query} AND given.version > 1", id=changes["id"], version=changes["version"]).to_pylist()
    stored = {(row["id"], row["version"]): row for row in rows}
    wanted = [(row["id"], row["version"] or 0) for row in changes.to_pylist()]  # an outage has no version
    for diffs, edits in differences(db, [(stored.get((id, n), {}), stored.get((id, n - 1))) for id, n in wanted]):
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


@dataclass(frozen=True)
class Version:
    id: str
    at: datetime
    change: str
    regions: list[str]
    similarity: float | None
    last_seen: datetime
    fingerprint: str | None  # None if the page was gone or had moved, or a migration could not recompute this version
    title: str | None
    description: str | None
    robots: str | None
    canonical_url: str | None
    diffs: list[RegionDiff]  # for the changed regions whose text was kept on both sides
    edits: list[FieldEdit]  # of the metadata, and of links, images, prices and watched parts
    location: str | None  # for a page that moved


def page_history(store: Store, id: str, since: datetime | str | None = None) -> Rows[Version]:
    """Most recent first."""
    versions = page_with_history(store, id, None, stored_time(since) or datetime.min)[1]
    schema = schema_of(Version, **dict.fromkeys(("at", "last_seen"), pa.timestamp("us", "UTC")))
    return Rows(_typed, pa.Table.from_pylist(list(map(asdict, versions)), schema))


def page_with_history(
    store: Store, id: str, limit: int | None, start: datetime = datetime.min
) -> tuple[StoredPage, list[Version], int]:
    """A page, its latest versions, and how many it has."""
    with store.read() as db:
        query = "FROM store.versions WHERE lookup = md5_number_lower($1) AND id = $1 ORDER BY version"
        if not (stored := fetch_table(db, query, id.encode("utf-8", "replace").decode()).to_pylist()):
            raise UnknownPageError(f"The index at {store.name} has no page {id!r}; `lshdedup changes` lists ids.")
        steps = [step for step in zip(stored, [None, *stored], strict=False) if step[0]["first_seen"] >= start]
        steps = steps[::-1][:limit]
        regions = read_regions(db, (row[name] for row, _ in steps for name in REGIONS))
        found = list(differences(db, steps))
    versions = [_version(row, regions, *each) for (row, _), each in zip(steps, found, strict=True)]
    return page_of(stored[-1], regions), versions, len(stored)


def _version(row: Row, regions: dict[int, StoredRegion], diffs: list[RegionDiff], edits: list[FieldEdit]) -> Version:
    page = page_of(row, regions)
    return Version(
        **{name: row[name] for name in ("id", "change", *METADATA)},
        at=page.at,
        regions=list(REGION_NAMES[row["changed"]]),
        similarity=row["main_similarity"],
        last_seen=page.last_seen,
        fingerprint=page.fingerprint if all(region.values is not None for region in page.regions.values()) else None,
        diffs=diffs,
        edits=edits,
        location=row["location"] or None,
    )


def _typed(diffs: list[dict[str, Any]], edits: list[dict[str, Any]], **fields: Any) -> Version:
    typed = [RegionDiff(diff["region"], [Piece(**piece) for piece in diff["pieces"]]) for diff in diffs]
    return Version(**fields, diffs=typed, edits=[FieldEdit(**edit) for edit in edits])
