"""The ledger's entries and their moves."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa

from lshdedup.settings import Settings
from lshdedup.sql import Database, run

BODIES_AT_ONCE = 256
ENTRIES = "ledger_entries e LEFT JOIN store.ledger_texts t USING (id)"


def read_entries(db: Database, **wanted: str | None) -> pa.Table:
    """The entries with these values in these columns, in the order of their claims. None stands for any value."""
    tests = " AND ".join(f"{column} = coalesce(?, {column})" for column in wanted)
    query = f"SELECT * EXCLUDE (body, signature, freed_by) FROM ledger_entries WHERE {tests} ORDER BY claimed_at, id"
    return _in_utc(db, query, list(wanted.values()))


def read_moves(db: Database, id: str) -> pa.Table:
    return _in_utc(db, "SELECT * EXCLUDE (step) FROM ledger_moves WHERE id = ? ORDER BY step", [id])


def read_signatures(db: Database) -> list[tuple[str, bytes, bytes | None]]:
    """The id of each entry that holds a body, that body's signature, and any that its visible text has."""
    return run(db, f"SELECT id, e.signature, t.signature FROM {ENTRIES} WHERE state <> 'cancelled'")


def read_bodies(db: Database, ids: list[str]) -> Iterator[tuple[str, str, str, bool, str]]:
    """The id, owner and state of these entries, whether they are HTML, and their body."""
    query = f"SELECT id, owner, state, html, body FROM {ENTRIES} SEMI JOIN given USING (id) ORDER BY claimed_at, id"
    for start in range(0, len(ids), BODIES_AT_ONCE):
        yield from run(db, query, id=ids[start : start + BODIES_AT_ONCE])


def save_signatures(db: Database, rows: list[tuple[object, ...]]) -> None:
    """Each row has an id, whether that entry is HTML, and its two signatures."""
    statements = """
        UPDATE ledger_entries e SET signature = written FROM given WHERE e.id = given.id;
        DELETE FROM store.ledger_texts WHERE id IN (SELECT id FROM given);
        INSERT INTO store.ledger_texts SELECT id, html, NULL, seen FROM given
    """
    run(db, statements, **dict(zip(("id", "html", "written", "seen"), zip(*rows, strict=True), strict=True)))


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


def renew_entries(db: Database, but: list[str]) -> None:
    """Note that all other entries have today's normalisation. The next claim makes all signatures again."""
    run(db, "UPDATE ledger_entries SET normalization = ? WHERE NOT list_contains(?, id)", Settings().normalization, but)
    run(db, "DELETE FROM store.ledger_texts")


def _in_utc(db: Database, query: str, parameters: list[Any]) -> pa.Table:
    db.execute("SET TimeZone = 'UTC'")
    return db.sql(query, params=parameters).to_arrow_table()
