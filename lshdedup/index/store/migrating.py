"""What a migration asks of the database: which pages are outdated, and what became of them."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import cannot_be_compared
from lshdedup.index.store.passages import uncovered_sql
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.versions import HAS_TEXT, LIVE
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS
from lshdedup.sql import rows_among, run

STALE = "stale"  # no rules have this version, so `add` reads the page again
BATCH_BYTES = 32 * 2**20
BATCH_ROWS = 20_000


class Outdated(NamedTuple):
    """A page's latest version."""

    serial: int
    id: str
    url: str | None
    site: str
    last_seen: int
    sha256: bytes
    path: str | None
    record: int
    read_options: str
    is_text: bool
    text_kept: bool
    is_kept: bool  # by a run or an offer


def outdated_pages(db: Database, rules: Rules, resketch: bool, renormalise: bool) -> list[Outdated]:
    """Those read by other rules, those that need more than their kept text, and texts to normalise."""
    kinds = db.execute(f"SELECT DISTINCT kind, site FROM store.versions WHERE {LIVE}").fetchall()
    columns = [kind for kind, _ in kinds], [site for _, site in kinds], [rules_version(rules, *pair) for pair in kinds]
    kind, site, current = (pa.array(column, pa.string()) for column in columns)
    query = f"""
        SELECT
            serial, id, url, site, epoch_us(last_seen), sha256, path, record, read_options,
            kind = 'text', kept AND worded,
            serial IN (SELECT serial FROM store.kept)
        FROM (SELECT *, {HAS_TEXT} AS kept, coalesce({", ".join(REGIONS)}) IS NOT NULL AS worded FROM store.versions)
        JOIN given USING (kind, site)
        WHERE {LIVE} AND (rules <> current OR ({resketch} AND NOT kept) OR ({renormalise} AND kind = 'text')
            OR ({uncovered_sql(db)} AND main NOT IN (SELECT region FROM store.texts)) OR {cannot_be_compared(db)})
    """
    return list(map(Outdated._make, run(db, query, kind=kind, site=site, current=current)))


def superseded(db: Database, pages: list[Outdated]) -> set[str]:
    """The pages that another writer replaced or removed while they were being read."""
    live = rows_among(db, "id", f"(FROM store.versions WHERE {LIVE})", "serial", (page.serial for page in pages))
    return {page.id for page in pages} - {id for (id,) in live}


def mark_stale(db: Database, pages: Iterable[Outdated]) -> None:
    serials = pa.array([page.serial for page in pages], pa.int32())
    run(db, "UPDATE store.versions SET rules = ? WHERE serial IN (FROM given)", STALE, serial=serials)


def keep_source_names(db: Database, first_serial: int) -> None:
    """The pages were read by their full paths, and keep the names under which they were added."""
    db.execute(f"""
        UPDATE store.versions v SET source = old.source FROM store.versions old
        WHERE v.serial >= {first_serial:d} AND old.id = v.id AND old.version = v.version - 1
    """)


def split_differently(db: Database, first_serial: int) -> list[tuple[Any, ...]]:
    """The id, changed regions and similarity of each page that the new rules split differently."""
    new = f"SELECT id, version FROM store.versions WHERE serial >= {first_serial:d} AND changed > 0"
    return run(db, f"SELECT id, regions, similarity FROM versions SEMI JOIN ({new}) USING (id, version) ORDER BY 3, 1")


def page_collisions(db: Database, first_serial: int) -> list[list[str]]:
    """The sets of pages whose main texts differed and are now the same."""
    query = f"""
        SELECT list(v.id ORDER BY v.id) AS ids
        FROM (FROM store.versions WHERE {LIVE} AND main IS NOT NULL) v
        LEFT JOIN store.versions old ON old.id = v.id AND old.version = v.version - 1
        GROUP BY v.main, v.guard
        HAVING count(DISTINCT if(v.serial >= ?, (old.main, if(v.guard = 0, 0, old.guard)), (v.main, v.guard))) > 1
        ORDER BY count(*) DESC, ids
    """
    return [ids for (ids,) in run(db, query, first_serial)]


def drop_sketches(db: Database) -> None:
    """All that was hashed under the old settings."""
    db.execute("UPDATE store.regions SET signature = NULL; DELETE FROM store.passages; DELETE FROM store.evidence")


def kept_texts(db: Database, unhashed: bool = False) -> Iterator[list[tuple[int, str]]]:
    """By region: all of them, or only the mains of live pages that lack their passages."""
    mains = f"SELECT main FROM store.versions WHERE {LIVE} AND {uncovered_sql(db)}"
    return _batches(db, "store.texts", "region", "text", f"region IN ({mains})" if unhashed else "true")


def ledger_bodies(db: Database) -> Iterator[list[tuple[str, str]]]:
    return _batches(db, "ledger_entries", "id", "body")


def _batches(db: Database, table: str, key: str, text: str, wanted: str = "true") -> Iterator[list[tuple[Any, str]]]:
    """A table's texts, a bounded amount at a time. No result stays open, so the caller may write in between."""
    batches = db.execute(f"""
        SELECT list({key}) FROM (
            SELECT {key}, sum(strlen({text}) + {BATCH_BYTES // BATCH_ROWS}) OVER (ORDER BY {key}) AS bytes
            FROM {table} WHERE {wanted}
        ) GROUP BY bytes // {BATCH_BYTES} ORDER BY min({key})
    """).fetchall()
    for (keys,) in batches:
        yield run(db, f"SELECT {key}, {text} FROM {table} SEMI JOIN given USING ({key})", **{key: keys})
