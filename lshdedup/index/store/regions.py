"""Regions are stored once for each digest, and versions refer to them by number."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.errors import LshdedupError
from lshdedup.index.store.meta import mark_rewritten, read_meta, write_meta
from lshdedup.index.store.passages import save_passages
from lshdedup.settings import SIGNATURE_LENGTH, Settings
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.minhash import permutations, shorten
from lshdedup.sql import fetch_array, fetch_table, run

SIGNATURE = pa.binary(2 * SIGNATURE_LENGTH)


def signatures_of(column: pa.Array) -> NDArray[np.uint16]:
    """(n, 128) from a column of stored signatures."""
    packed = column.cast(SIGNATURE)
    values = np.frombuffer(packed.buffers()[1], "<u2").reshape(-1, SIGNATURE_LENGTH)
    return values[packed.offset : packed.offset + len(packed)]


class NewRegions:
    """The regions of several batches, gathered outside the database. Equal ones are found when they are stored."""

    def __init__(self, keep_text: bool) -> None:
        self.size, self._count, self.keep_text = 0, 0, keep_text
        self._batches: list[pa.RecordBatch] = []

    def gather(self, sketches: Sketches) -> NDArray[np.int32]:
        """(n, 5) the place here of each region of each of the batch's pages, or NO_REGION."""
        slots, count = sketches.slots, len(sketches.words)
        values = pa.py_buffer(shorten(sketches.signatures).astype("<u2", copy=False))
        hashes = pa.py_buffer(sketches.passage_offsets), pa.py_buffer(sketches.passages)
        columns = {
            "digest": pa.array(sketches.digests, pa.binary()),
            "words": sketches.words,
            "key": sketches.keys,
            "signature": pa.Array.from_buffers(SIGNATURE, count, [None, values]),
            "hashes": pa.Array.from_buffers(pa.large_binary(), count, [None, *hashes]),
            "text": pa.array(sketches.texts, pa.large_string()) if self.keep_text else pa.nulls(count),
        }
        used, first = np.unique(slots[slots != NO_REGION]), self._count
        self._batches.append(pa.record_batch(columns).take(used))
        self.size, self._count = self.size + self._batches[-1].nbytes, first + len(used)
        return np.where(slots == NO_REGION, NO_REGION, first + np.searchsorted(used, slots)).astype(np.int32)

    def store(self, db: Database) -> NDArray[np.int32]:
        """Insert those that are not stored yet. Returns the region number for each place."""
        table, meta = pa.Table.from_batches(self._batches), read_meta(db)
        _check_permutations(db, meta)
        query = "SELECT region FROM store.regions WHERE lookup IN (SELECT md5_number_lower(digest) FROM given)"
        stored = read_sketches(db, fetch_array(db, query, digest=table["digest"]))
        digests = table["digest"].combine_chunks().dictionary_encode()
        found = stored["region"].take(pc.index_in(digests.dictionary, stored["digest"]))
        numbers, first = found.fill_null(NO_REGION).to_numpy().copy(), int(meta["next_region"])
        numbers[numbers == NO_REGION] = first + np.arange(found.null_count)
        regions: NDArray[np.int32] = numbers[digests.indices.to_numpy()]

        distinct = table.drop_columns("hashes").append_column("region", [regions])
        distinct = distinct.take(np.unique(regions, return_index=True)[1])
        sketches = {name: distinct[name] for name in ("region", "digest", "words", "key", "signature")}
        columns = "region, md5_number_lower(digest), digest, words, key, signature"
        run(db, f"INSERT INTO store.regions SELECT {columns} FROM given WHERE region >= {first}", **sketches)
        if stored["unsigned"].to_numpy().any():
            sign_regions(db, **sketches)
            mark_rewritten(db)
        if self.keep_text:
            query = "INSERT INTO store.texts FROM given ANTI JOIN store.texts USING (region)"
            run(db, query, region=distinct["region"], text=distinct["text"])
        if len(mains := np.flatnonzero(pc.binary_length(table["hashes"]))):
            hashed, firsts = np.unique(regions[mains], return_index=True)
            save_passages(db, hashed, table["hashes"].take(mains[firsts]))
        write_meta(db, next_region=first + found.null_count)
        return regions


def _check_permutations(db: Database, meta: dict[str, str]) -> None:
    own = permutations(Settings().seed).astype("<u4").tobytes().hex()
    if not meta.get("permutations"):
        write_meta(db, permutations=own)
    elif meta["permutations"] != own:
        raise LshdedupError("The index was made with other MinHash permutations; add its pages to a new index.")


def sign_regions(db: Database, **columns: object) -> None:
    """Give those regions that lack a signature the columns words, key and signature."""
    changes = "words = given.words, key = given.key, signature = given.signature"
    unsigned = "r.region = given.region AND r.signature IS NULL"
    run(db, f"UPDATE store.regions r SET {changes} FROM given WHERE {unsigned}", **columns)


def read_sketches(db: Database, regions: NDArray[np.integer]) -> pa.Table:
    """Some columns of these regions, in order. One that is `unsigned` gets values that match nothing."""
    query = f"""
        SELECT region, digest, r.signature IS NULL AS unsigned, if(unsigned, region::UBIGINT, key) AS key,
            if(unsigned, 0, words)::UINTEGER AS words,
            coalesce(signature, repeat('\\x00'::BLOB, {SIGNATURE.byte_width})) AS signature
        FROM store.regions r SEMI JOIN given USING (region) ORDER BY region
    """
    return fetch_table(db, query, region=regions.astype(np.int32))
