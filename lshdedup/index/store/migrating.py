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
from lshdedup.sql import given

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
    with given(db, kind=kind, site=site, current=current):
        return list(map(Outdated._make, db.execute(query).fetchall()))


def superseded(db: Database, pages: list[Outdated]) -> set[str]:
    """The pages that another writer replaced or removed while they were being read."""
    with given(db, serial=pa.array([page.serial for page in pages], pa.int32())):
        query = f"SELECT serial FROM given EXCEPT SELECT serial FROM store.versions WHERE {LIVE}"
        serials = {serial for (serial,) in db.execute(query).fetchall()}
    return {page.id for page in pages if page.serial in serials}


def mark_stale(db: Database, pages: Iterable[Outdated]) -> None:
    with given(db, serial=pa.array([page.serial for page in pages], pa.int32())):
        db.execute("UPDATE store.versions SET rules = ? WHERE serial IN (SELECT serial FROM given)", [STALE])


def keep_source_names(db: Database, first_serial: int) -> None:
    """The pages were read by their full paths, and keep the names under which they were added."""
    db.execute(
        """UPDATE store.versions v SET source = old.source FROM store.versions old
        WHERE v.serial >= ? AND old.id = v.id AND old.version = v.version - 1""",
        [first_serial],
    )


def split_differently(db: Database, first_serial: int) -> list[tuple[Any, ...]]:
    """The id, changed regions and similarity of each page that the new rules split differently."""
    db.execute(
        """SELECT id, regions, similarity FROM versions
        SEMI JOIN (SELECT id, version FROM store.versions WHERE serial >= ? AND changed > 0) USING (id, version)
        ORDER BY similarity, id""",
        [first_serial],
    )
    return db.fetchall()


def page_collisions(db: Database, first_serial: int) -> list[list[str]]:
    """The sets of pages whose main texts differed and are now the same."""
    db.execute(
        f"""SELECT list(v.id ORDER BY v.id) AS ids
        FROM (FROM store.versions WHERE {LIVE} AND main IS NOT NULL) v
        LEFT JOIN store.versions old ON old.id = v.id AND old.version = v.version - 1
        GROUP BY v.main, v.guard
        HAVING count(DISTINCT if(v.serial >= ?, (old.main, if(v.guard = 0, 0, old.guard)), (v.main, v.guard))) > 1
        ORDER BY count(*) DESC, ids""",
        [first_serial],
    )
    return [ids for (ids,) in db.fetchall()]


def drop_signatures(db: Database) -> None:
    db.execute("UPDATE store.regions SET signature = NULL")


def update_sketches(db: Database, **columns: object) -> None:
    """Store the columns region, words, key and signature."""
    with given(db, **columns):
        db.execute("""
            UPDATE store.regions r SET words = given.words, key = given.key, signature = given.signature
            FROM given WHERE r.region = given.region
        """)


def kept_texts(db: Database) -> Iterator[list[tuple[int, str]]]:
    return _batches(db, "store.texts", "region", "text")


def ledger_bodies(db: Database) -> Iterator[list[tuple[str, str]]]:
    return _batches(db, "ledger_entries", "id", "body")


def _batches(db: Database, table: str, key: str, text: str) -> Iterator[list[tuple[Any, str]]]:
    """A table's texts, a bounded amount at a time. No result stays open, so the caller may write in between."""
    ranges = db.execute(f"""
        SELECT min({key}), max({key}) FROM (
            SELECT {key}, sum(strlen({text}) + {BATCH_BYTES // BATCH_ROWS}) OVER (ORDER BY {key}) AS bytes FROM {table}
        ) GROUP BY bytes // {BATCH_BYTES}
    """).fetchall()
    for ends in ranges:
        yield db.execute(f"SELECT {key}, {text} FROM {table} WHERE {key} BETWEEN ? AND ?", ends).fetchall()
