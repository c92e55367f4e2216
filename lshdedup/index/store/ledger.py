"""The ledger's entries and their moves."""

from collections.abc import Iterator
from datetime import UTC, datetime

import pyarrow as pa

from lshdedup.sql import Database, fetch_table, run

BODIES_AT_ONCE = 256
ENTRIES = "ledger_entries e LEFT JOIN store.ledger_texts t USING (id)"


def read_entries(db: Database, **wanted: str | None) -> pa.Table:
    """The entries with these values in these columns, in the order of their claims. None stands for any value."""
    tests = " AND ".join(f"{column} = coalesce(?, {column})" for column in wanted)
    query = f"SELECT * EXCLUDE (body, signature, freed_by) FROM ledger_entries WHERE {tests} ORDER BY claimed_at, id"
    db.execute("SET TimeZone = 'UTC'")
    return fetch_table(db, query, *wanted.values())


def read_bodies(db: Database, ids: list[str]) -> Iterator[tuple[str, str, str, bool, str]]:
    """The id, owner and state of these entries, whether they are HTML, and their body."""
    query = f"SELECT id, owner, state, html, body FROM {ENTRIES} SEMI JOIN given USING (id) ORDER BY claimed_at, id"
    for start in range(0, len(ids), BODIES_AT_ONCE):
        yield from run(db, query, id=ids[start : start + BODIES_AT_ONCE])


def save_entry(db: Database, id: str, **values: object) -> None:
    """Make an entry, or change some of its columns, and log the move."""
    [(state,)] = run(db, "SELECT any_value(state) FROM ledger_entries WHERE id = ?", id)
    values |= {"updated_at": (now := datetime.now(UTC))} | ({} if state else {"claimed_at": now, "signature": b""})
    if values.get("state") == "cancelled":
        values["freed_by"] = id
    if state:
        query = f"UPDATE ledger_entries SET {', '.join(f'{column} = ?' for column in values)} WHERE id = ?"
    else:
        query = f"INSERT INTO ledger_entries ({', '.join(values)}, id) VALUES ({'?, ' * len(values)}?)"
    run(db, query, *values.values(), id)
    move = "id, (SELECT count(*) FROM ledger_moves WHERE id = $1), updated_at, $2, state, body_sha256"
    run(db, f"INSERT INTO ledger_moves SELECT {move} FROM ledger_entries WHERE id = $1", id, state)
