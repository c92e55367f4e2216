"""Recomputing from what the index itself holds: the ledger's bodies, and kept text."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.migration.results import Collision
from lshdedup.index.store.ledger import read_bodies, read_entries, renew_entries, save_entry
from lshdedup.index.store.meta import write_meta
from lshdedup.index.store.migrating import drop_sketches, kept_texts
from lshdedup.index.store.passages import save_passages
from lshdedup.index.store.regions import sign_regions
from lshdedup.pages import content_hash
from lshdedup.regions.body import read_body
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sketches.winnowing import winnow_texts


def sketch_kept_texts(db: Database) -> None:
    """Sketch every region whose text was kept. The others lose their signatures, which no longer compare."""
    drop_sketches(db)
    write_meta(db, permutations="")
    for rows in kept_texts(db):
        words, keys, signatures, _, _ = sketch_texts([text.encode() for _, text in rows], Settings())
        values = [row.tobytes() for row in shorten(signatures).astype("<u2")]
        sign_regions(db, region=[region for region, _ in rows], words=words, key=keys, signature=values)


def winnow_kept_texts(db: Database) -> None:
    """Give its passages to each page that lacks them and whose text was kept."""
    for rows in kept_texts(db, unhashed=True):
        hashes = pa.array(winnow_texts([text.encode() for _, text in rows]), pa.large_binary())
        save_passages(db, np.array([region for region, _ in rows], np.int32), hashes)


def recompute_ledger(db: Database) -> tuple[int, list[Collision]]:
    """The number of entries, and those whose bodies collide. Of those, all but one keep their old body and hash."""
    entries = {entry["id"]: entry for entry in read_entries(db, id=None).to_pylist()}
    holders = {entry["body_sha256"]: [id] for id, entry in entries.items() if entry["state"] != "cancelled"}
    for id, _, state, _, old in read_bodies(db, list(entries)):
        if (body := normalise_again(old)) != old:
            rivals = holders.setdefault(content_hash(body).hex(), []) if state != "cancelled" else []
            rivals.append(id)
            if len(rivals) == 1:
                save_entry(db, id, body=body, body_sha256=content_hash(body).hex())
    collisions = [ids for ids in holders.values() if len(ids) > 1]
    renew_entries(db, [id for ids in collisions for id in ids[1:]])
    return len(entries), [Collision("ledger", ids) for ids in collisions]


def normalise_again(body: str) -> str:
    """A stored body under today's normalisation."""
    # Its BOM and front matter are gone already. A character in front keeps a second one of either in the body.
    return read_body(f".{body}").text[1:]
