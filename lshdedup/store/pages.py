"""What an index holds of single pages."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.settings import REGIONS
from lshdedup.sketches.signatures import fingerprint_of
from lshdedup.sources import ReadOptions
from lshdedup.sources.source import valid_text
from lshdedup.sources.times import to_datetime
from lshdedup.sql import given
from lshdedup.store.database import Store
from lshdedup.store.versions import LIVE, Version, load_versions, recent_serials, serials_of

END_OF_TIME = 2**62


@dataclass(frozen=True, slots=True)
class StoredRegion:
    words: int
    digest: bytes
    text: str | None  # if it was kept
    values: NDArray[np.uint16] | None  # (128) the shortened signature, unless a migration could not recompute it
    key: int


@dataclass(frozen=True, slots=True)
class StoredPage:
    """A page's latest version. One that is gone has no regions."""

    id: str
    url: str | None
    site: str
    title: str
    at: datetime
    last_seen: datetime
    gone: bool
    source: str | None  # opens from any folder; None for a Page or standard input
    record: int
    options: ReadOptions  # that it was read with
    size: int | None
    sha256: bytes | None
    fingerprint: str | None
    regions: dict[str, StoredRegion]  # those that have text


def read_pages(store: Store, ids: Iterable[str]) -> dict[str, StoredPage]:
    wanted = set(map(valid_text, ids))
    with store.read() as db:
        versions = load_versions(db, recent_serials(db, list(wanted), END_OF_TIME))
        regions = read_regions(db, {region for version in versions for region in version.regions})
    return {version.id: _page(version, regions) for version in versions if version.id in wanted}


def read_regions(db: Database, numbers: Iterable[int | None]) -> dict[int, StoredRegion]:
    with given(db, region=pa.array(numbers, pa.int32())):
        texts = dict(db.execute("SELECT region, text FROM store.texts SEMI JOIN given USING (region)").fetchall())
        query = "SELECT region, words, digest, signature, key FROM store.regions SEMI JOIN given USING (region)"
        return {
            number: StoredRegion(words, digest, texts.get(number), values and np.frombuffer(values, "<u2"), key)
            for number, words, digest, values, key in db.execute(query).fetchall()
        }


def _page(version: Version, regions: dict[int, StoredRegion]) -> StoredPage:
    held = [regions.get(number) for number in version.regions]
    parts = [(region.digest, region.values) if region and region.values is not None else None for region in held]
    return StoredPage(
        id=version.id,
        url=version.url,
        site=version.site,
        title=version.title or "",
        at=to_datetime(version.first_seen),
        last_seen=to_datetime(version.last_seen),
        gone=version.kind is None,
        source=version.path,
        record=version.record,
        options=ReadOptions(**json.loads(version.read_options)),
        size=version.size,
        sha256=version.sha256,
        fingerprint=fingerprint_of(parts) if version.kind else None,
        regions={name: region for name, region in zip(REGIONS, held, strict=True) if region},
    )


def count_versions(store: Store, id: str) -> int:
    with store.read() as db:
        query = "SELECT count(*) FROM store.versions WHERE lookup = md5_number_lower($1) AND id = $1"
        return int(db.execute(query, [id]).fetchall()[0][0])


def read_open_outages(store: Store, id: str) -> list[tuple[datetime, int]]:
    """The start and status of the outage that a page is in, if it is in one."""
    with store.read() as db:
        query = "SELECT epoch_us(first_seen), status FROM store.outages WHERE id = ? AND ended IS NULL"
        return [(to_datetime(start), status) for start, status in db.execute(query, [id]).fetchall()]


def read_names(store: Store, ids: Sequence[str]) -> list[tuple[str, str | None, str]]:
    """The id, URL and title of those of these pages that the index has."""
    wanted = set(map(valid_text, ids))
    with store.read() as db, given(db, serial=serials_of(db, list(wanted))):
        query = "SELECT id, url, coalesce(title, '') FROM store.versions SEMI JOIN given USING (serial) WHERE latest"
        return [row for row in db.execute(query).fetchall() if row[0] in wanted]


def id_with_url(store: Store, urls: list[str]) -> str | None:
    """A live page that has the first of these URLs that any has, as its URL or as its id."""
    query = f"""
        SELECT id FROM store.versions WHERE {LIVE} AND (url IN (SELECT unnest($1)) OR id IN (SELECT unnest($1)))
        ORDER BY least(list_position($1, url), list_position($1, id)), serial DESC LIMIT 1
    """
    with store.read() as db:
        return next((id for (id,) in db.execute(query, [urls]).fetchall()), None)


def read_failures(store: Store) -> pa.Table:
    """The id, reason, source and record of each page whose latest visit could not be read."""
    with store.read() as db:
        return db.sql("SELECT id, reason, source, record FROM store.failures ORDER BY 3, 4, 1").to_arrow_table()


def was_read_from(store: Store, file: str) -> bool:
    """Whether any version of any page came from this file."""
    with store.read() as db:
        return bool(
            db.execute("SELECT 1 FROM store.versions WHERE path = ? LIMIT 1", [storage.resolve(file)]).fetchall()
        )
