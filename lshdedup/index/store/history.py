"""Reading what changed: on all pages, or on one; and how far each cursor has read."""

from datetime import datetime
from typing import Any, NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.outages import LOCATION, TITLE
from lshdedup.settings import REGIONS
from lshdedup.sql import fetch_table

CHANGES = (
    *("new", "unchanged", "cosmetic", "template", "metadata", "content"),
    *("gone", "moved", "unreachable", "rebased", "error"),
)
EDITS = ("new", "gone", "moved", "content", "metadata")
NOTABLE = (*EDITS, "unreachable")

_CHANGED = ", ".join(f"changed & {1 << place} > 0" for place in range(len(REGIONS)))
_EVENTS = f"""
    SELECT
        id, first_seen, change, list_where({list(REGIONS)}, [{_CHANGED}]) AS regions, main_similarity AS similarity,
        site, title, nullif(location, '') AS location, NULL::INTEGER AS status,
        version, coalesce(arrival, serial) AS arrival
    FROM store.versions
    UNION ALL
    SELECT id, first_seen, 'unreachable', [], NULL, site, {TITLE}, {LOCATION}, status, NULL, arrival FROM store.outages
"""


class Position(NamedTuple):
    """The first arrival that a cursor has not passed."""

    notable: int = 0
    minor: int = 0  # among the changes that only `all` lists


def read_changes(
    db: Database, since: datetime | None, all: bool, limit: int | None, after: Position | None = None
) -> pa.Table:
    """The notable changes or all: most recent first, or from a cursor's position on in their order of arrival.

    The last two columns are `version`, which an outage lacks, and `arrival`.
    """
    order = "first_seen DESC, id, version DESC NULLS FIRST" if after is None else "arrival"
    return db.sql(
        f"""SELECT id, first_seen::TIMESTAMPTZ AS "at", * EXCLUDE (id, first_seen) FROM ({_EVENTS})
        WHERE first_seen >= coalesce($since::TIMESTAMP, first_seen)
            AND if(change IN {NOTABLE}, arrival >= $notable, $all AND arrival >= $minor)
        ORDER BY {order} LIMIT $limit""",
        params={"since": since, "all": all, "limit": limit, **(after or Position())._asdict()},
    ).to_arrow_table()


def read_history(db: Database, id: str) -> list[dict[str, Any]]:
    """A page's rows of `store.versions`, oldest first."""
    rows = fetch_table(db, "FROM store.versions WHERE lookup = md5_number_lower(?)", id).to_pylist()
    return sorted((row for row in rows if row["id"] == id), key=lambda row: row["version"])


def read_versions(db: Database, wanted: list[tuple[str, int]]) -> dict[tuple[str, int], dict[str, Any]]:
    """The rows of `store.versions` with these ids and version numbers."""
    ids, numbers = pa.array([id for id, _ in wanted], pa.string()), pa.array([n for _, n in wanted], pa.int32())
    rows = fetch_table(db, "FROM store.versions SEMI JOIN given USING (id, version)", id=ids, version=numbers)
    return {(row["id"], row["version"]): row for row in rows.to_pylist()}


def next_arrival(db: Database) -> int:
    meta = read_meta(db)
    return int(meta.get("next_arrival", meta["next_serial"]))  # in format 1, versions arrived by their serial numbers


def read_cursor(db: Database, name: str) -> Position:
    found = db.execute("SELECT notable, minor FROM store.cursors WHERE name = ?", [name]).fetchall()
    return Position(*found[0]) if found else Position()


def write_cursor(db: Database, name: str, position: Position) -> None:
    db.execute("DELETE FROM store.cursors WHERE name = ?", [name])
    db.execute("INSERT INTO store.cursors VALUES (?, ?, ?)", [name, *position])
