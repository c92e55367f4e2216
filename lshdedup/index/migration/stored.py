"""Recomputing from what the index itself holds: the ledger's bodies, and kept text."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.migration.results import Collision
from lshdedup.index.store.ledger import read_entries, signatures_of, update_entry, update_signatures
from lshdedup.index.store.migrating import drop_sketches, kept_texts, ledger_bodies
from lshdedup.index.store.passages import backfill
from lshdedup.index.store.regions import sign_regions
from lshdedup.pages import content_hash
from lshdedup.regions.body import read_body
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.winnowing import winnow_texts


def sketch_kept_texts(db: Database) -> None:
    """Sketch every region whose text was kept. The others lose their signatures, which no longer compare."""
    drop_sketches(db)
    for rows in kept_texts(db):
        words, keys, signatures, _, _ = sketch_texts([text.encode() for _, text in rows], Settings())
        values = [row.tobytes() for row in shorten(signatures).astype("<u2")]
        sign_regions(db, region=[region for region, _ in rows], words=words, key=keys, signature=values)


def winnow_kept_texts(db: Database) -> None:
    """Give its passages to each page that lacks them and whose text was kept."""
    for rows in kept_texts(db, unhashed=True):
        hashes = pa.array(winnow_texts([text.encode() for _, text in rows]), pa.large_binary())
        backfill(db, np.array([region for region, _ in rows], np.int32), hashes)


def recompute_ledger(db: Database) -> tuple[int, list[Collision]]:
    """The number of entries, and those whose bodies collide. Of those, all but one keep their old body and hash."""
    entries = read_entries(db, id=None).to_pylist()
    old = {entry["id"]: entry["body_sha256"] for entry in entries}
    cancelled = {entry["id"] for entry in entries if entry["state"] == "cancelled"}
    new = {id: content_hash(normalise_again(body)).hex() for rows in ledger_bodies(db) for id, body in rows}
    rivals = defaultdict(list)
    for id in sorted(old, key=lambda id: old[id] != new[id]):  # an entry that has the hash already must keep it
        if id not in cancelled:
            rivals[new[id]].append(id)
    holders = {ids[0] for ids in rivals.values()} | cancelled
    for rows in ledger_bodies(db):
        ids = [id for id, _ in rows]
        bodies = [normalise_again(body) if id in holders else body for id, body in rows]
        versions = [Settings().normalization if id in holders else None for id in ids]
        update_signatures(db, ids, signatures_of(bodies), versions)
        for id, body in zip(ids, bodies, strict=True):
            if id in holders and new[id] != old[id]:
                update_entry(db, id, body=body, body_sha256=new[id])
    return len(old), [Collision("ledger", ids) for ids in rivals.values() if len(ids) > 1]


def normalise_again(body: str) -> str:
    """A stored body under today's normalisation."""
    # Its BOM and front matter are gone already. A character in front keeps a second one of either in the body.
    return read_body(f".{body}").text[1:]
