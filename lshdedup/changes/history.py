"""One page's versions, each with its fingerprint and what changed since the one before."""

from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from lshdedup.changes.edits import METADATA, FieldEdit, RegionDiff, Row, changed_regions, field_edits, region_diffs
from lshdedup.changes.recent import stored_time
from lshdedup.errors import UnknownPageError
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import read_history
from lshdedup.index.store.pages import StoredPage, StoredRegion, page_of, read_regions
from lshdedup.matching.comparing.diffs import Piece
from lshdedup.results import Rows
from lshdedup.settings import REGIONS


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


TIME = pa.timestamp("us", "UTC")
PIECE = pa.struct({"kind": pa.string(), "text": pa.string()})
SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "at": TIME,
        "change": pa.string(),
        "regions": pa.list_(pa.string()),
        "similarity": pa.float64(),
        "last_seen": TIME,
        "fingerprint": pa.string(),
        **dict.fromkeys(METADATA, pa.string()),
        "diffs": pa.list_(pa.struct({"region": pa.string(), "pieces": pa.list_(PIECE)})),
        "edits": pa.list_(pa.struct(dict.fromkeys(("field", "old", "new"), pa.string()))),
        "location": pa.string(),
    }
)


def page_history(store: Store, id: str, since: datetime | str | None = None) -> Rows[Version]:
    """Most recent first."""
    versions = _read(store, id, stored_time(since) or datetime.min, None)[0]
    return Rows(_typed, pa.Table.from_pylist(list(map(asdict, versions)), SCHEMA))


def page_with_history(store: Store, id: str, limit: int) -> tuple[StoredPage, list[Version], int]:
    """A page, its latest versions, and how many it has."""
    versions, stored, regions = _read(store, id, datetime.min, limit)
    return page_of(stored[-1], regions), versions, len(stored)


def _read(
    store: Store, id: str, start: datetime, limit: int | None
) -> tuple[list[Version], list[Row], dict[int, StoredRegion]]:
    with store.read() as db:
        if not (stored := read_history(db, id.encode("utf-8", "replace").decode())):
            raise UnknownPageError(f"The index at {store.name} has no page {id!r}; `lshdedup changes` lists ids.")
        steps = [step for step in zip(stored, [None, *stored], strict=False) if step[0]["first_seen"] >= start]
        steps = steps[::-1][:limit]
        regions = read_regions(db, {row[name] for step in steps for row in step if row for name in REGIONS})
        edits = field_edits(db, steps)
    return [_version(*step, regions, own) for step, own in zip(steps, edits, strict=True)], stored, regions


def _version(row: Row, before: Row | None, regions: dict[int, StoredRegion], edits: list[FieldEdit]) -> Version:
    is_sketched = all(regions[row[name]].values is not None for name in REGIONS if row[name] in regions)
    return Version(
        id=row["id"],
        at=row["first_seen"].replace(tzinfo=UTC),
        change=row["change"],
        regions=changed_regions(row),
        similarity=row["main_similarity"],
        last_seen=row["last_seen"].replace(tzinfo=UTC),
        fingerprint=page_of(row, regions).fingerprint if is_sketched else None,
        **{name: row[name] for name in METADATA},
        diffs=region_diffs(row, before, regions),
        edits=edits,
        location=row["location"] or None,
    )


def _typed(diffs: list[dict[str, Any]], edits: list[dict[str, Any]], **fields: Any) -> Version:
    typed = [RegionDiff(diff["region"], [Piece(**piece) for piece in diff["pieces"]]) for diff in diffs]
    return Version(**fields, diffs=typed, edits=[FieldEdit(**edit) for edit in edits])
