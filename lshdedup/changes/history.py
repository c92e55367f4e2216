"""One page's versions, each with its fingerprint and what changed since the one before."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

import pyarrow as pa

from lshdedup.changes.edits import METADATA, FieldEdit, RegionDiff, changed_regions, differences
from lshdedup.changes.recent import stored_time
from lshdedup.errors import UnknownPageError
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import read_history
from lshdedup.index.store.pages import StoredPage, page_of, read_regions
from lshdedup.matching.comparing.diffs import Piece
from lshdedup.results import Rows, schema_of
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
        if not (stored := read_history(db, id.encode("utf-8", "replace").decode())):
            raise UnknownPageError(f"The index at {store.name} has no page {id!r}; `lshdedup changes` lists ids.")
        steps = [step for step in zip(stored, [None, *stored], strict=False) if step[0]["first_seen"] >= start]
        steps = steps[::-1][:limit]
        regions = read_regions(db, (row[name] for row, _ in steps for name in REGIONS))
        found = list(differences(db, steps))
    versions = []
    for (row, _), (diffs, edits) in zip(steps, found, strict=True):
        page = page_of(row, regions)
        is_sketched = all(region.values is not None for region in page.regions.values())
        versions.append(
            Version(
                **{name: row[name] for name in ("id", "change", *METADATA)},
                at=page.at,
                regions=changed_regions(row),
                similarity=row["main_similarity"],
                last_seen=page.last_seen,
                fingerprint=page.fingerprint if is_sketched else None,
                diffs=diffs,
                edits=edits,
                location=row["location"] or None,
            )
        )
    return page_of(stored[-1], regions), versions, len(stored)


def _typed(diffs: list[dict[str, Any]], edits: list[dict[str, Any]], **fields: Any) -> Version:
    typed = [RegionDiff(diff["region"], [Piece(**piece) for piece in diff["pieces"]]) for diff in diffs]
    return Version(**fields, diffs=typed, edits=[FieldEdit(**edit) for edit in edits])
