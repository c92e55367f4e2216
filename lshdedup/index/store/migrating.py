"""What a migration asks of the database: which pages are outdated, and what became of them."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import cannot_be_compared
from lshdedup.index.store.passages import lacks_passages
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.versions import HAS_TEXT, LIVE
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS
from lshdedup.sql import run

BATCH_BYTES, BATCH_ROWS = 32 * 2**20, 20_000


def outdated_pages(db: Database, rules: Rules, resketch: bool, renormalise: bool) -> list[tuple[int, bool, bool]]:
    """The serial number of each, whether its text was kept, and whether it needs more than that text."""
    kinds = db.execute(f"SELECT DISTINCT kind, site FROM store.versions WHERE {LIVE}").fetchall()
    columns = [kind for kind, _ in kinds], [site for _, site in kinds], [rules_version(rules, *pair) for pair in kinds]
    kind, site, current = (pa.array(column, pa.string()) for column in columns)
    query = f"""
        SELECT serial, kept AND coalesce({", ".join(REGIONS)}) IS NOT NULL,
            rules <> current OR ({resketch} AND NOT kept) OR ({renormalise} AND kind = 'text') OR incomparable AS unread
        FROM (SELECT *, {HAS_TEXT} AS kept, {cannot_be_compared(db)} AS incomparable FROM store.versions)
        JOIN given USING (kind, site) WHERE {LIVE} AND (unread OR {resketch} OR {lacks_passages(db)})
    """
    return run(db, query, kind=kind, site=site, current=current)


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
    """The sets of pages whose main texts differed and are now the same, unless they are mere copies."""
    query = f"""
        SELECT list(v.id ORDER BY v.id) AS ids
        FROM (FROM store.versions WHERE {LIVE} AND main IS NOT NULL) v
        LEFT JOIN store.versions old ON old.id = v.id AND old.version = v.version - 1
        GROUP BY v.main, v.guard
        HAVING count(DISTINCT if(v.serial >= ?, (old.main, if(v.guard = 0, 0, old.guard)), (v.main, v.guard))) > 1
            AND count(DISTINCT v.sha256) > 1
        ORDER BY count(*) DESC, ids
    """
    return [ids for (ids,) in run(db, query, first_serial)]


def drop_sketches(db: Database) -> None:
    """All that was hashed under the old settings."""
    db.execute("UPDATE store.regions SET signature = NULL; DELETE FROM store.passages; DELETE FROM store.evidence")


def kept_texts(db: Database, unhashed: bool = False) -> Iterator[list[tuple[int, str]]]:
    """By region, in batches between which the caller may write: all, or the live mains that lack their passages."""
    mains = f"WHERE region IN (SELECT main FROM store.versions WHERE {LIVE} AND {lacks_passages(db)})"
    size = f"sum(strlen(text) + {BATCH_BYTES // BATCH_ROWS}) OVER (ORDER BY region)"
    texts = f"SELECT region, {size} // {BATCH_BYTES} AS batch FROM store.texts {mains if unhashed else ''}"
    for (regions,) in run(db, f"SELECT list(region) FROM ({texts}) GROUP BY batch ORDER BY batch"):
        yield run(db, "SELECT region, text FROM store.texts SEMI JOIN given USING (region)", region=regions)
