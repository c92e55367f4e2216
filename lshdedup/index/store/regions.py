"""Regions are stored once for each digest, and versions refer to them by number."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.errors import LshdedupError
from lshdedup.index.store.meta import mark_rewritten, read_meta, write_meta
from lshdedup.index.store.passages import NewPassages
from lshdedup.settings import REGIONS, SIGNATURE_LENGTH, Settings
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.minhash import permutations, shorten
from lshdedup.sql import delete_among, fetch_array, fetch_table, run

SIGNATURE = pa.binary(2 * SIGNATURE_LENGTH)
# A region without a signature gets values that match nothing.
SKETCH_COLUMNS = f"""
    region, if(signature IS NULL, region::UBIGINT, key) AS key, if(signature IS NULL, 0, words)::UINTEGER AS words,
    coalesce(signature, repeat('\\x00'::BLOB, {SIGNATURE.byte_width})) AS signature
"""


def signatures_of(column: pa.Array) -> NDArray[np.uint16]:
    """(n, 128) from a column of stored signatures."""
    packed = column.cast(SIGNATURE)
    values = np.frombuffer(packed.buffers()[1], "<u2").reshape(-1, SIGNATURE_LENGTH)
    return values[packed.offset : packed.offset + len(packed)]


@dataclass
class NewRegions:
    """The distinct regions of several batches, gathered outside the database."""

    keep_text: bool
    _size: int = 0
    places: dict[bytes, int] = field(default_factory=dict)
    batches: list[pa.RecordBatch] = field(default_factory=list)
    passages: NewPassages = field(default_factory=NewPassages)

    @property
    def size(self) -> int:
        return self._size + self.passages.size

    def gather(self, sketches: Sketches) -> NDArray[np.int32]:
        """(n, 5) the place here of each region of each of the batch's pages, or NO_REGION."""
        start, used = len(self.places), np.unique(sketches.slots[sketches.slots != NO_REGION])
        places = np.full(len(sketches.digests) + 1, NO_REGION, np.int32)  # one more, so that NO_REGION maps to itself
        places[used] = [self.places.setdefault(sketches.digests[slot], len(self.places)) for slot in used.tolist()]
        distinct, firsts = np.unique(places, return_index=True)
        fresh = firsts[distinct >= start]
        if len(fresh):
            values = shorten(sketches.signatures[fresh]).astype("<u2", copy=False)
            batch = pa.record_batch(
                {
                    "place": places[fresh],
                    "digest": pa.array(sketches.digests, pa.binary()).take(fresh),
                    "words": sketches.words[fresh],
                    "key": sketches.keys[fresh],
                    "signature": pa.Array.from_buffers(SIGNATURE, len(fresh), [None, pa.py_buffer(values)]),
                }
            )
            if self.keep_text:
                batch = batch.append_column("text", pa.array(sketches.texts, pa.large_string()).take(fresh))
            self.batches.append(batch)
            self._size += batch.nbytes
        self.passages.gather(sketches, places[:-1])
        return places[sketches.slots]

    def store(self, db: Database) -> NDArray[np.int32]:
        """Insert those that are not stored yet. Returns the region number for each place."""
        numbers = np.full(len(self.places), NO_REGION, np.int32)
        if not self.places:
            return numbers
        table = pa.Table.from_batches(self.batches)
        meta = read_meta(db)
        _check_permutations(db, meta)
        unsigned = self._find(db, table, numbers)
        new = np.flatnonzero(numbers == NO_REGION)
        first = int(meta["next_region"])
        numbers[new] = np.arange(first, first + len(new))
        sketches = {"region": numbers} | {name: table[name] for name in ("words", "key", "signature")}
        columns = "region, md5_number_lower(digest), digest, words, key, signature"
        query = f"INSERT INTO store.regions SELECT {columns} FROM given WHERE region >= {first}"
        run(db, query, digest=table["digest"], **sketches)
        if unsigned:
            sign_regions(db, **sketches)
            mark_rewritten(db)
        if self.keep_text:
            query = "INSERT INTO store.texts FROM given ANTI JOIN store.texts USING (region)"
            run(db, query, region=numbers, text=table["text"])
        self.passages.store(db, numbers, first)
        write_meta(db, next_region=first + len(new))
        return numbers

    def _find(self, db: Database, table: pa.Table, numbers: NDArray[np.int32]) -> bool:
        """Fill in the numbers of the stored ones, and tell whether any of those lacks its signature."""
        query = "SELECT region FROM store.regions WHERE lookup IN (SELECT md5_number_lower(digest) FROM given)"
        if not len(alike := fetch_array(db, query, digest=table["digest"])):
            return False
        query = "SELECT digest, region, signature IS NULL FROM store.regions SEMI JOIN given USING (region)"
        found = [row for row in run(db, query, region=alike) if row[0] in self.places]
        numbers[[self.places[digest] for digest, _, _ in found]] = [region for _, region, _ in found]
        return any(unsigned for _, _, unsigned in found)


def _check_permutations(db: Database, meta: dict[str, str]) -> None:
    own = permutations(Settings().seed).astype("<u4").tobytes().hex()
    if not meta.get("permutations"):
        write_meta(db, permutations=own)
    elif meta["permutations"] != own:
        raise LshdedupError("The index was made with other MinHash permutations; add its pages to a new index.")


def drop_unused_regions(db: Database, among: Iterable[int]) -> None:
    """Delete those of these regions, with their texts and hashes, that no version refers to."""
    used = f"SELECT unnest([{', '.join(REGIONS)}]) AS region FROM store.versions"
    unused = fetch_array(db, f"FROM given ANTI JOIN ({used}) USING (region)", region=pa.array(among, pa.int32()))
    for table in ("regions", "texts", "passages"):
        delete_among(db, f"store.{table}", region=unused)


def sign_regions(db: Database, **columns: object) -> None:
    """Give those regions that lack a signature the columns words, key and signature."""
    changes = "words = given.words, key = given.key, signature = given.signature"
    unsigned = "r.region = given.region AND r.signature IS NULL"
    run(db, f"UPDATE store.regions r SET {changes} FROM given WHERE {unsigned}", **columns)


def read_sketches(db: Database, regions: NDArray[np.int32]) -> pa.Table:
    """The region, key, words and signature of these regions in order, and whether each is `unsigned`."""
    select = f"SELECT {SKETCH_COLUMNS}, r.signature IS NULL AS unsigned FROM store.regions r"
    return fetch_table(db, f"{select} SEMI JOIN given USING (region) ORDER BY region", region=regions)
