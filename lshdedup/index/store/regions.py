"""What versions refer to, and what is stored once however many have it: regions, their passages, and details.

Passages are found by hashes, of each main text that is long enough. Details are what a page shows besides its text.
"""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.errors import LshdedupError
from lshdedup.index.store.meta import keeps_passages, mark_rewritten, next_generation, read_meta, write_meta
from lshdedup.pages import raw_bytes
from lshdedup.settings import PASSAGE_WORDS, SIGNATURE_LENGTH, Settings
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.minhash import permutations, shorten
from lshdedup.sql import Database, fetch_array, fetch_table, rows_among, run

SIGNATURE = pa.binary(2 * SIGNATURE_LENGTH)
NO_DETAILS = 0  # the key of an empty list, which has no row


def signatures_of(column: pa.Array) -> NDArray[np.uint16]:
    """(n, 128) from a column of stored signatures."""
    packed = column.cast(SIGNATURE)
    values = np.frombuffer(packed.buffers()[1], "<u2").reshape(-1, SIGNATURE_LENGTH)
    return values[packed.offset : packed.offset + len(packed)]


class NewRegions:
    """The regions and details of several batches, gathered outside the database. Equal ones are stored once."""

    def __init__(self, keep_text: bool) -> None:
        self.size, self._count, self.keep_text = 0, 0, keep_text
        self._batches: list[pa.RecordBatch] = []
        self._details: dict[int, bytes] = {}

    def gather(self, sketches: Sketches) -> NDArray[np.int32]:
        """(n, 5) the place here of each region of each of the batch's pages, or NO_REGION."""
        slots, count = sketches.slots, len(sketches.words)
        values = pa.py_buffer(shorten(sketches.signatures).astype("<u2", copy=False))
        columns = {
            "digest": pa.array(sketches.digests, pa.binary()),
            "words": sketches.words,
            "key": sketches.keys,
            "signature": pa.Array.from_buffers(SIGNATURE, count, [None, values]),
            "hashes": pa.array(sketches.passages, pa.large_binary()),
            "text": pa.array(sketches.texts, pa.large_string()) if self.keep_text else pa.nulls(count),
        }
        used, first = np.unique(slots[slots != NO_REGION]), self._count
        self._batches.append(pa.record_batch(columns).take(used))
        self.size, self._count = self.size + self._batches[-1].nbytes, first + len(used)
        return np.where(slots == NO_REGION, NO_REGION, first + np.searchsorted(used, slots)).astype(np.int32)

    def gather_details(self, details: str) -> int:
        """Returns their key."""
        key = details_key(lines := raw_bytes(details))
        if lines and key not in self._details:
            self._details[key], self.size = lines, self.size + len(lines)
        return key

    def store(self, db: Database) -> NDArray[np.int32]:
        """Insert those that are not stored yet. Returns the region number for each place."""
        table, meta = pa.Table.from_batches(self._batches), read_meta(db)
        own = permutations(Settings().seed).astype("<u4").tobytes().hex()
        if (meta.get("permutations") or own) != own:
            raise LshdedupError("The index was made with other MinHash permutations; add its pages to a new index.")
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
        if self._details:
            keys, lines = pa.array(self._details, pa.uint64()), pa.array(self._details.values(), pa.large_string())
            run(db, "INSERT INTO store.details FROM given ANTI JOIN store.details USING (key)", key=keys, lines=lines)
        if len(mains := np.flatnonzero(pc.binary_length(table["hashes"]))):
            hashed, firsts = np.unique(regions[mains], return_index=True)
            save_passages(db, hashed, table["hashes"].take(mains[firsts]))
        write_meta(db, next_region=first + found.null_count, permutations=own)
        return regions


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


def save_passages(db: Database, regions: NDArray[np.int32], hashes: pa.Array | pa.ChunkedArray) -> None:
    """For distinct regions. Those below `next_region` are marked, so that the search tables go back for their pages."""
    first_new = int(read_meta(db)["next_region"])
    old = regions[regions < first_new]
    known = fetch_array(db, "SELECT region FROM store.passages SEMI JOIN given USING (region)", region=old)
    generation = next_generation(db) if len(known) < len(old) else None
    query = "INSERT INTO store.passages SELECT region, hashes, if(region < ?, ?, NULL) FROM given WHERE NOT known"
    run(db, query, first_new, generation, region=regions, hashes=hashes, known=np.isin(regions, known))


def lacks_passages(db: Database) -> str:
    """A condition on a row of store.versions. It holds for pages of format 1, which all lack their evidence too."""
    unhashed = f"store.regions ANTI JOIN store.passages USING (region) WHERE words >= {PASSAGE_WORDS}"
    return f"coalesce(main IN (SELECT region FROM {unhashed}), false)" if keeps_passages(read_meta(db)) else "false"


def read_hashes(db: Database, regions: NDArray[np.int32]) -> pa.Table:
    """The region and hashes of those of these regions that have any. There must be at least one region."""
    query = f"""
        SELECT region, hashes FROM store.passages SEMI JOIN given USING (region)
        WHERE region BETWEEN {regions.min():d} AND {regions.max():d}
    """
    return fetch_table(db, query, region=regions)


def details_key(lines: bytes) -> int:
    return int.from_bytes(hashlib.sha256(lines).digest()[:8], "little") if lines else NO_DETAILS


def read_details(db: Database, keys: Iterable[int]) -> dict[int, str]:
    return {NO_DETAILS: ""} | dict(rows_among(db, "key, lines", "store.details", "key", set(keys) - {NO_DETAILS}))


@dataclass(frozen=True, slots=True)
class StoredRegion:
    words: int
    digest: bytes
    text: str | None  # if it was kept
    values: NDArray[np.uint16] | None  # (128) the shortened signature, unless a migration could not recompute it
    key: int


def read_regions(db: Database, numbers: Iterable[int | None]) -> dict[int, StoredRegion]:
    wanted = set(numbers)
    texts = dict(rows_among(db, "region, text", "store.texts", "region", wanted))
    rows = rows_among(db, "region, words, digest, signature, key", "store.regions", "region", wanted)
    return {
        number: StoredRegion(words, digest, texts.get(number), values and np.frombuffer(values, "<u2"), key)
        for number, words, digest, values, key in rows
    }
