"""Recomputing from what the index itself holds: the ledger's bodies, and kept text."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.versions import given
from lshdedup.ledger.bodies import normalise_again, signatures_of
from lshdedup.ledger.entries import log_move
from lshdedup.migration.results import Collision
from lshdedup.pages import content_hash
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import sketch_texts
from lshdedup.sketches.signatures import shorten

BATCH_BYTES = 32 * 2**20
BATCH_ROWS = 20_000


def sketch_kept_texts(db: Database) -> None:
    """Sketch every region whose text was kept. The others lose their signatures, which no longer compare."""
    db.execute("UPDATE store.regions SET signature = NULL")
    for rows in _batches(db, "store.texts", "region", "text"):
        words, keys, signatures, _, _ = sketch_texts([text.encode() for _, text in rows], Settings())
        values = [row.tobytes() for row in shorten(signatures).astype("<u2")]
        with given(db, region=[region for region, _ in rows], words=words, key=keys, signature=values):
            db.execute("""
                UPDATE store.regions r SET words = given.words, key = given.key, signature = given.signature
                FROM given WHERE r.region = given.region
            """)


def recompute_ledger(db: Database) -> tuple[int, list[Collision]]:
    """The number of entries, and those whose bodies collide. Of those, all but one keep their old body and hash."""
    old = dict(db.execute("SELECT id, body_sha256 FROM ledger_entries ORDER BY claimed_at, id").fetchall())
    new = {
        id: content_hash(normalise_again(body)).hex()
        for rows in _batches(db, "ledger_entries", "id", "body")
        for id, body in rows
    }
    rivals = defaultdict(list)
    for id in sorted(old, key=lambda id: old[id] != new[id]):  # an entry that has the hash already must keep it
        rivals[new[id]].append(id)
    holders = {ids[0] for ids in rivals.values()}
    for rows in _batches(db, "ledger_entries", "id", "body"):
        ids = [id for id, _ in rows]
        bodies = [normalise_again(body) if id in holders else body for id, body in rows]
        signatures = pa.array(signatures_of(bodies), pa.binary())
        with given(db, id=ids, holds=[id in holders for id in ids], signature=signatures):
            db.execute(
                """UPDATE ledger_entries e SET signature = given.signature, normalization = if(holds, ?, normalization)
                FROM given WHERE e.id = given.id""",
                [Settings().normalization],
            )
        for id, body in zip(ids, bodies, strict=True):
            if id in holders and new[id] != old[id]:
                _replace_body(db, id, body, new[id])
    return len(old), [Collision("ledger", ids) for ids in rivals.values() if len(ids) > 1]


def _replace_body(db: Database, id: str, body: str, body_sha256: str) -> None:
    ((state,),) = db.execute(
        "UPDATE ledger_entries SET body = ?, body_sha256 = ?, updated_at = ? WHERE id = ? RETURNING state",
        [body, body_sha256, datetime.now(UTC), id],
    ).fetchall()
    log_move(db, id, state)


def _batches(db: Database, table: str, key: str, text: str) -> Iterator[list[tuple[Any, str]]]:
    """A table's texts, a bounded amount at a time. No result stays open, so the caller may write in between."""
    ranges = db.execute(f"""
        SELECT min({key}), max({key}) FROM (
            SELECT {key}, sum(strlen({text}) + {BATCH_BYTES // BATCH_ROWS}) OVER (ORDER BY {key}) AS bytes FROM {table}
        ) GROUP BY bytes // {BATCH_BYTES}
    """).fetchall()
    for ends in ranges:
        yield db.execute(f"SELECT {key}, {text} FROM {table} WHERE {key} BETWEEN ? AND ?", ends).fetchall()
