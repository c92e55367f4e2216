"""The ledger's entries and their moves."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.settings import Settings
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sql import delete_among, run

BODIES_AT_ONCE = 256
HOLDS_BODY = "state <> 'cancelled'"


def read_entries(db: Database, **wanted: str | None) -> pa.Table:
    """The entries with these values in these columns, in the order of their claims. None stands for any value."""
    tests = " AND ".join(f"{column} = coalesce(?, {column})" for column in wanted)
    query = f"SELECT * EXCLUDE (body, signature, freed_by) FROM ledger_entries WHERE {tests} ORDER BY claimed_at, id"
    return _in_utc(db, query, list(wanted.values()))


def read_moves(db: Database, id: str) -> pa.Table:
    return _in_utc(db, "SELECT * EXCLUDE (step) FROM ledger_moves WHERE id = ? ORDER BY step", [id])


def signatures_of(bodies: Sequence[str]) -> list[bytes]:
    """Each body's signature as the table holds it, which is empty if the body has no words."""
    words, _, signatures, _, _ = sketch_texts([body.encode() for body in bodies], Settings())
    return [values.tobytes() if count else b"" for count, values in zip(words, shorten(signatures), strict=True)]


def read_signatures(db: Database, without: str, html: bool) -> list[tuple[str, bool, bytes]]:
    """For each other entry that holds a body with words: its id, whether its visible text counts, and its signature."""
    query = f"""
        SELECT id, html OR $html AS visible, if(visible, t.signature, e.signature) AS compared
        FROM ledger_entries e JOIN store.ledger_texts t USING (id) WHERE id <> $id AND compared <> '' AND {HOLDS_BODY}
    """
    return db.execute(query, {"id": without, "html": html}).fetchall()


def read_bodies(db: Database, ids: list[str]) -> Iterator[tuple[str, str, str, bool, str]]:
    """The id, owner and state of these entries, whether they are HTML, and their body."""
    entries = "ledger_entries JOIN store.ledger_texts USING (id) WHERE id IN (SELECT unnest(?::VARCHAR[]))"
    db.execute(f"SELECT id, owner, state, html, body FROM {entries}", [ids])
    while some := db.fetchmany(BODIES_AT_ONCE):
        yield from some


def bodies_without_text(db: Database) -> list[tuple[str, str]]:
    """The id and body of some entries that lack the signature of their visible text."""
    lacking = run(db, f"SELECT id FROM ledger_entries ANTI JOIN store.ledger_texts USING (id) LIMIT {BODIES_AT_ONCE}")
    query = "SELECT id, body FROM ledger_entries SEMI JOIN given USING (id)"
    return run(db, query, id=[id for (id,) in lacking]) if lacking else []


def put_texts(db: Database, ids: list[str], html: list[bool], signatures: list[bytes]) -> None:
    delete_among(db, "store.ledger_texts", id=ids)
    run(db, "INSERT INTO store.ledger_texts BY NAME FROM given", id=ids, html=html, signature=signatures)


def put_entry(db: Database, row: dict[str, object], from_state: str | None) -> None:
    """Write an entry in place of any with its id, and log the move."""
    db.execute("DELETE FROM ledger_entries WHERE id = ?", [row["id"]])
    columns = ", ".join(f'"{name}"' for name in row)
    db.execute(f"INSERT INTO ledger_entries ({columns}) VALUES ({', '.join('?' * len(row))})", list(row.values()))
    _log_move(db, str(row["id"]), from_state)


def update_entry(db: Database, id: str, **values: str) -> None:
    """Change some columns of an entry, and log the move."""
    [(state,)] = db.execute("SELECT state FROM ledger_entries WHERE id = ?", [id]).fetchall()
    if values.get("state") == "cancelled":
        values["freed_by"] = id
    changes = ", ".join(f"{column} = ?" for column in (*values, "updated_at"))
    db.execute(f"UPDATE ledger_entries SET {changes} WHERE id = ?", [*values.values(), datetime.now(UTC), id])
    _log_move(db, id, state)


def update_signatures(db: Database, ids: list[str], signatures: list[bytes], versions: list[int | None]) -> None:
    """Give entries new signatures, and the version of their normalisation unless that is None."""
    changes = "signature = given.signature, normalization = coalesce(version, normalization)"
    query = f"UPDATE ledger_entries e SET {changes} FROM given WHERE e.id = given.id"
    run(db, query, id=ids, signature=signatures, version=pa.array(versions, pa.int32()))
    delete_among(db, "store.ledger_texts", id=ids)  # the next claim makes them again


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
