"""The ledger's entries and their moves."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.sql import given

BODIES_AT_ONCE = 256


def read_entries(db: Database, **wanted: str | None) -> pa.Table:
    """The entries with these values in these columns, in the order of their claims. None stands for any value."""
    tests = " AND ".join(f"{column} = coalesce(?, {column})" for column in wanted)
    query = f"SELECT * EXCLUDE (body, signature) FROM ledger_entries WHERE {tests} ORDER BY claimed_at, id"
    return _in_utc(db, query, list(wanted.values()))


def read_moves(db: Database, id: str) -> pa.Table:
    return _in_utc(
        db, 'SELECT id, "at", from_state, state, body_sha256 FROM ledger_moves WHERE id = ? ORDER BY step', [id]
    )


def read_signatures(db: Database, without: str) -> list[tuple[str, bytes]]:
    """The id and signature of each entry that has words, but for one id."""
    return db.execute(
        "SELECT id, signature FROM ledger_entries WHERE id <> ? AND signature <> ''", [without]
    ).fetchall()


def read_bodies(db: Database, ids: list[str]) -> Iterator[tuple[str, str, str, str]]:
    """The id, owner, state and body of these entries."""
    db.execute("SELECT id, owner, state, body FROM ledger_entries WHERE id IN (SELECT unnest(?::VARCHAR[]))", [ids])
    while entries := db.fetchmany(BODIES_AT_ONCE):
        yield from entries


def put_entry(db: Database, row: dict[str, object], from_state: str | None) -> None:
    """Write an entry in place of any with its id, and log the move."""
    db.execute("DELETE FROM ledger_entries WHERE id = ?", [row["id"]])
    columns = ", ".join(f'"{name}"' for name in row)
    db.execute(f"INSERT INTO ledger_entries ({columns}) VALUES ({', '.join('?' * len(row))})", list(row.values()))
    _log_move(db, str(row["id"]), from_state)


def update_entry(db: Database, id: str, **values: str) -> None:
    """Change some columns of an entry, and log the move."""
    [(state,)] = db.execute("SELECT state FROM ledger_entries WHERE id = ?", [id]).fetchall()
    changes = ", ".join(f"{column} = ?" for column in (*values, "updated_at"))
    db.execute(f"UPDATE ledger_entries SET {changes} WHERE id = ?", [*values.values(), datetime.now(UTC), id])
    _log_move(db, id, state)


def update_signatures(db: Database, ids: list[str], signatures: list[bytes], versions: list[int | None]) -> None:
    """Give entries new signatures, and the version of their normalisation unless that is None."""
    with given(db, id=ids, signature=pa.array(signatures, pa.binary()), version=pa.array(versions, pa.int32())):
        db.execute("""
            UPDATE ledger_entries e SET signature = given.signature, normalization = coalesce(version, normalization)
            FROM given WHERE e.id = given.id
        """)


def _log_move(db: Database, id: str, from_state: str | None) -> None:
    db.execute(
        """INSERT INTO ledger_moves
        SELECT id, (SELECT count(*) FROM ledger_moves WHERE id = $1), updated_at, $2, state, body_sha256
        FROM ledger_entries WHERE id = $1""",
        [id, from_state],
    )


def _in_utc(db: Database, query: str, parameters: list[Any]) -> pa.Table:
    db.execute("SET TimeZone = 'UTC'")
    return db.sql(query, params=parameters).to_arrow_table()
