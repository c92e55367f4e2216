"""Writing pages that were read again, and telling what the new rules made of them."""

from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.versions import LIVE, given
from lshdedup.index.visits import Visits
from lshdedup.migration.results import Collision, Rebased
from lshdedup.migration.sources import Outdated, Reading
from lshdedup.regions.rules import Rules
from lshdedup.sketches.batch import Sketches

WRITE_BYTES = 64 * 2**20
STALE = "stale"  # no rules have this version, so `add` reads the page again
PER_PAGE = ("records", "errors", "sha256", "body_sha256", "titles", "descriptions", "robots", "canonical_urls")


def superseded(db: Database, pages: list[Outdated]) -> set[str]:
    """The pages that another writer replaced or removed while they were being read."""
    with given(db, serial=pa.array([page.serial for page in pages], pa.int32())):
        query = f"SELECT serial FROM given EXCEPT SELECT serial FROM store.versions WHERE {LIVE}"
        serials = {serial for (serial,) in db.execute(query).fetchall()}
    return {page.id for page in pages if page.serial in serials}


def mark_stale(db: Database, pages: Iterable[Outdated]) -> None:
    with given(db, serial=pa.array([page.serial for page in pages], pa.int32())):
        db.execute("UPDATE store.versions SET rules = ? WHERE serial IN (SELECT serial FROM given)", [STALE])


def write_pages(db: Database, reading: Reading, batches: Iterable[Sketches], rules: Rules, skip: set[str]) -> None:
    """As `add` would on a visit that found the same bytes."""
    visits = Visits(rules, reading.options, reading.keep_text)
    for batch in batches:
        wanted = [place for place, record in enumerate(batch.records) if record.id not in skip]
        lists = {name: [getattr(batch, name)[place] for place in wanted] for name in PER_PAGE}
        visits.put(replace(batch, guards=batch.guards[wanted], slots=batch.slots[wanted], **lists))  # type: ignore[arg-type]
        if visits.size >= WRITE_BYTES:
            visits.write(db)
            visits = Visits(rules, reading.options, reading.keep_text)
    visits.write(db)


def keep_source_names(db: Database, first_serial: int) -> None:
    """The pages were read by their full paths, and keep the names under which they were added."""
    db.execute(
        """UPDATE store.versions v SET source = old.source FROM store.versions old
        WHERE v.serial >= ? AND old.id = v.id AND old.version = v.version - 1""",
        [first_serial],
    )


def split_differently(db: Database, first_serial: int) -> list[Rebased]:
    db.execute(
        """SELECT id, regions, similarity FROM versions
        SEMI JOIN (SELECT id, version FROM store.versions WHERE serial >= ? AND changed > 0) USING (id, version)
        ORDER BY similarity, id""",
        [first_serial],
    )
    return [Rebased(*row) for row in db.fetchall()]


def page_collisions(db: Database, first_serial: int) -> list[Collision]:
    db.execute(
        f"""SELECT list(v.id ORDER BY v.id) AS ids
        FROM (FROM store.versions WHERE {LIVE} AND main IS NOT NULL) v
        LEFT JOIN store.versions old ON old.id = v.id AND old.version = v.version - 1
        GROUP BY v.main, v.guard
        HAVING count(DISTINCT if(v.serial >= ?, (old.main, old.guard), (v.main, v.guard))) > 1
        ORDER BY count(*) DESC, ids""",
        [first_serial],
    )
    return [Collision("pages", ids) for (ids,) in db.fetchall()]
