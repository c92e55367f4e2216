"""What an index holds, for those who read it: single pages, and figures of them all."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from typing import Any, NamedTuple

import pyarrow as pa

from lshdedup import storage
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import is_complete
from lshdedup.index.store.meta import keeps_passages, read_meta
from lshdedup.index.store.regions import StoredRegion, lacks_passages, read_regions
from lshdedup.index.store.versions import LIVE, count_waiting, serials_of
from lshdedup.matching.mains import text_key
from lshdedup.regions.rules import Rules
from lshdedup.settings import MAIN, REGIONS, Settings
from lshdedup.sketches.batch import fingerprint_of
from lshdedup.sources.source import ReadOptions, valid_text
from lshdedup.sql import Database, rows_among, run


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
    details: int | None  # their key


def read_pages(store: Store, ids: Iterable[str]) -> dict[str, StoredPage]:
    wanted = set(map(valid_text, ids))
    with store.read() as db:
        pages = _pages(db, "(FROM store.versions WHERE latest)", serials_of(db, wanted).to_pylist())
    return {page.id: page for page in pages.values() if page.id in wanted}


def read_kept_pages(store: Store, places: Iterable[tuple[str, str, int]]) -> dict[tuple[str, str, int], StoredPage]:
    """By id, source and record, the versions that runs kept. Their pages may have changed since."""
    wanted = set(places)
    with store.read() as db:
        query = "SELECT id, source, record, serial FROM store.kept SEMI JOIN given USING (id) ORDER BY number DESC"
        kept = run(db, query, id=pa.array({id for id, _, _ in wanted}, pa.string()))
        serials = {row[:3]: row[3] for row in kept if row[:3] in wanted}
        pages = _pages(db, "store.versions", serials.values())
    return {place: pages[serial] for place, serial in serials.items()}


def _pages(db: Database, table: str, serials: Iterable[int]) -> dict[int, StoredPage]:
    rows = [row for (row,) in rows_among(db, "page", f"{table} page", "serial", serials)]
    regions = read_regions(db, (row[name] for row in rows for name in REGIONS))
    return {row["serial"]: page_of(row, regions) for row in rows}


def page_of(row: Mapping[str, Any], regions: dict[int, StoredRegion]) -> StoredPage:
    """From a row of `store.versions`."""
    held = [regions.get(row[name]) for name in REGIONS]
    parts = [(region.digest, region.values) if region and region.values is not None else None for region in held]
    return StoredPage(
        **{name: row[name] for name in ("id", "url", "site", "record", "size", "sha256", "details")},
        title=row["title"] or "",
        at=row["first_seen"].replace(tzinfo=UTC),
        last_seen=row["last_seen"].replace(tzinfo=UTC),
        gone=row["kind"] is None,
        source=row["path"],
        options=ReadOptions(**json.loads(row["read_options"])),
        fingerprint=fingerprint_of(parts) if row["kind"] else None,
        regions={name: region for name, region in zip(REGIONS, held, strict=True) if region},
    )


def read_open_outages(store: Store, id: str) -> list[tuple[datetime, int]]:
    """The start and status of the outage that a page is in, if it is in one."""
    with store.read() as db:
        query = "SELECT first_seen, status FROM store.outages WHERE id = ? AND ended IS NULL"
        return [(start.replace(tzinfo=UTC), status) for start, status in db.execute(query, [id]).fetchall()]


def read_names(store: Store, ids: Sequence[str]) -> list[tuple[str, str | None, str]]:
    """The id, URL and title of those of these pages that the index has."""
    wanted = set(map(valid_text, ids))
    with store.read() as db:
        query = "SELECT id, url, coalesce(title, '') FROM store.versions SEMI JOIN given USING (serial) WHERE latest"
        return [row for row in run(db, query, serial=serials_of(db, wanted)) if row[0] in wanted]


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
        return bool(run(db, "SELECT 1 FROM store.versions WHERE path = ? LIMIT 1", storage.resolve(file)))


class Summary(NamedTuple):
    """The fields are those of a Version, but regions are named by their digests, since new ones have no numbers yet."""

    regions: Sequence[bytes | None]
    id: str
    first_seen: int
    sha256: bytes | None
    rules: str
    details: int | None
    title: str
    description: str
    robots: str
    canonical_url: str
    guard: int
    kept_as: int | None = None  # its number among the kept pages, unless reading it again would add to what is stored

    @property
    def text_key(self) -> int:
        return text_key(self.regions[MAIN] or b"", self.title or "", self.guard)


def read_summaries(db: Database, serials: range, with_text: bool) -> dict[int, Summary]:
    """Those of these versions that have content."""
    query = f"""
        SELECT serial, [{", ".join(REGIONS)}], id, epoch_us(first_seen), sha256, rules, details,
            title, description, robots, canonical_url, guard, if({is_complete(db, with_text)}, number, NULL)
        FROM store.versions SEMI JOIN given USING (serial)
        LEFT JOIN (SELECT serial, number FROM store.kept SEMI JOIN given USING (serial)) USING (serial)
        WHERE kind IS NOT NULL
    """
    rows = run(db, query, serial=serials)
    digests = dict(rows_among(db, "region, digest", "store.regions", "region", (n for row in rows for n in row[1])))
    return {serial: Summary(tuple(map(digests.get, regions)), *rest) for serial, regions, *rest in rows}


@dataclass(frozen=True)
class Info:
    pages: int  # without those that are gone, and without files
    gone: int
    versions: int
    waiting: int  # pages read under older region rules, until their next visit or a migration
    bytes: int
    format: int
    settings: Settings
    passages: bool  # false if it was made with --no-passages
    uncovered: int  # pages that `passages` cannot find, until their next visit or a migration

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist([asdict(self)])


def describe(store: Store) -> Info:
    with store.read() as db:
        meta = read_meta(db)
        counts = f"count(*) FILTER ({LIVE}), count(*) FILTER (latest AND kind IS NULL), count(*)"
        query = f"SELECT {counts}, count(*) FILTER ({LIVE} AND {lacks_passages(db)}) FROM store.versions"
        [(pages, gone, versions, uncovered)] = db.execute(query).fetchall()
        waiting = count_waiting(db, Rules.from_json(meta["rules"]))
    size = 0
    for file in store.path.rglob("*"):
        with suppress(FileNotFoundError):  # a writer may be replacing it
            size += file.stat().st_size if file.is_file() else 0
    settings = Settings(**json.loads(meta["settings"]))
    format, passages = int(meta["format"]), keeps_passages(meta)
    return Info(pages, gone, versions, waiting, size, format, settings, passages, uncovered)
