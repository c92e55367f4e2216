"""What ingestion asks of the database, apart from whole versions and regions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import is_complete
from lshdedup.index.store.versions import HEADERS, Version, recent_serials
from lshdedup.pages import Record
from lshdedup.sql import run, shown

PRESENT = "latest AND kind IS NOT NULL"


class StoredBytes(NamedTuple):
    serial: int
    size: int
    sha256: bytes
    headers: bytes | None
    rules: str


def recent_bytes(db: Database, ids: Sequence[str], since: int, with_text: bool) -> dict[str, list[StoredBytes]]:
    """The bytes that each page has had since a time, latest first, but for those that need reading again."""
    query = f"""
        SELECT id, serial, size, sha256, {HEADERS}, rules FROM store.versions SEMI JOIN given USING (serial)
        WHERE kind IS NOT NULL AND {is_complete(db, with_text)} ORDER BY version DESC
    """
    known: dict[str, list[StoredBytes]] = {}
    for row in run(db, query, serial=recent_serials(db, ids, since)):
        known.setdefault(row[0], []).append(StoredBytes._make(row[1:]))
    return known


def count_by_site(db: Database) -> dict[str, int]:
    """The number of pages and files that are not gone."""
    return dict(db.execute(f"SELECT site, count(*) FROM store.versions WHERE {PRESENT} GROUP BY site").fetchall())


def unvisited(db: Database, sites: dict[str, int], visited: pa.ChunkedArray) -> list[Record]:
    """A `gone` for each page or file of these sites that is not among `visited`, nor was seen after its site's time."""
    query = f"""
        SELECT id, url, site, seen FROM store.versions JOIN sites USING (site) ANTI JOIN given USING (id)
        WHERE {PRESENT} AND epoch_us(last_seen) <= seen ORDER BY id
    """
    times = pa.table({"site": pa.array(sites, pa.string()), "seen": pa.array(sites.values(), pa.int64())})
    with shown(db, "sites", times):
        rows = run(db, query, id=visited)
    return [Record(id, "", 1, "gone", url=url, site=site, at=at) for id, url, site, at in rows]


def save_failures(db: Database, reasons: dict[Version, str]) -> None:
    """Record visits that could not be read. Only a page's most recent one is kept."""
    if failed := {visit.id: visit for visit in reasons}.values():
        columns = {name: [getattr(visit, name) for visit in failed] for name in ("id", "site", "source", "record")}
        seen = pa.array([visit.first_seen for visit in failed], pa.timestamp("us"))
        delete_visits(db, "failures", columns["id"])
        query = "INSERT INTO store.failures BY NAME FROM given"
        run(db, query, seen=seen, reason=[reasons[visit] for visit in failed], **columns)


def forget_failures(db: Database, visits: Sequence[Version], at: int) -> None:
    """Forget the failures that these visits, of a run at that time, supersede.

    A damaged record has no id but its place, so it is superseded when its file is read again. Earlier records with this
    run's time failed in an earlier round of it, and stay.
    """
    query = """DELETE FROM store.failures WHERE id IN (SELECT id FROM given) OR id IN (
        SELECT id FROM store.failures JOIN (SELECT source, min(record) AS first FROM given GROUP BY 1) USING (source)
        WHERE id IN (source, source || ':' || record) AND (record >= first OR epoch_us(seen) <> ?)
    )"""
    if run(db, "SELECT 1 FROM store.failures LIMIT 1"):
        run(db, query, at, **{name: [getattr(visit, name) for visit in visits] for name in ("id", "source", "record")})


def delete_visits(db: Database, table: Literal["failures", "outages"], ids: list[str]) -> list[str]:
    """Returns the ids that had any."""
    query = f"DELETE FROM store.{table} WHERE id IN (FROM given) RETURNING id"
    return [id for (id,) in run(db, query, id=pa.array(ids, pa.string()))]
