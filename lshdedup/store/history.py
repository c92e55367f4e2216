"""Reading what changed: on all pages, or on one."""

from datetime import datetime
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

CHANGES = ("new", "unchanged", "cosmetic", "template", "metadata", "content", "gone", "rebased", "error")
NOTABLE = ("new", "gone", "content", "metadata")


def read_changes(db: Database, since: datetime | None, all: bool, limit: int | None) -> pa.Table:
    """The notable versions or all, most recent first."""
    return db.sql(
        """SELECT id, first_seen::TIMESTAMPTZ AS "at", change, regions, similarity, site, title FROM versions
        WHERE first_seen >= coalesce(?::TIMESTAMP, first_seen) AND (? OR list_contains(?, change))
        ORDER BY first_seen DESC, id, version DESC LIMIT ?""",
        params=[since, all, list(NOTABLE), limit],
    ).to_arrow_table()


def read_history(db: Database, id: str) -> list[dict[str, Any]]:
    """A page's rows of `store.versions`, oldest first."""
    query = "SELECT * FROM store.versions WHERE lookup = md5_number_lower($1) AND id = $1 ORDER BY version"
    rows: list[dict[str, Any]] = db.sql(query, params=[id]).to_arrow_table().to_pylist()
    return rows
