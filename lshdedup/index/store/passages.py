"""The hashes by which passages are found: one row for each distinct main text that is long enough to have any."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.meta import keeps_passages, next_generation, read_meta
from lshdedup.index.store.versions import LIVE, count_live
from lshdedup.settings import PASSAGE_WORDS
from lshdedup.sketches.batch import Sketches
from lshdedup.sql import fetch_array, fetch_table, run

INSERT = "INSERT INTO store.passages SELECT region, hashes, ? FROM given"


@dataclass
class NewPassages:
    """The hashes of several batches' main texts, by their places in a `NewRegions`."""

    places: set[int] = field(default_factory=set)
    batches: list[pa.RecordBatch] = field(default_factory=list)
    size: int = 0

    def gather(self, sketches: Sketches, places: NDArray[np.int32]) -> None:
        """`places` has that of each of the batch's regions, and is negative for one that no page uses."""
        hashed = np.flatnonzero((np.diff(sketches.passage_offsets) > 0) & (places >= 0))
        slots = dict(zip(places[hashed].tolist(), hashed.tolist(), strict=True))
        if fresh := [slot for place, slot in slots.items() if place not in self.places]:
            self.places.update(slots)
            buffers = [None, pa.py_buffer(sketches.passage_offsets), pa.py_buffer(sketches.passages)]
            hashes = pa.Array.from_buffers(pa.large_binary(), len(places), buffers)
            self.batches.append(pa.record_batch({"place": places[fresh], "hashes": hashes.take(fresh)}))
            self.size += self.batches[-1].nbytes

    def store(self, db: Database, numbers: NDArray[np.int32], first_new: int) -> None:
        """`numbers` has the region at each place. Those below `first_new` were stored before, and may have hashes."""
        if not self.batches:
            return
        table = pa.Table.from_batches(self.batches)
        regions = numbers[table["place"].to_numpy()]
        new = regions >= first_new
        run(db, INSERT, None, region=regions[new], hashes=table["hashes"].filter(new))
        late = np.isin(regions, lacking_passages(db, regions[~new]))
        backfill(db, regions[late], table["hashes"].filter(late))


def backfill(db: Database, regions: NDArray[np.int32], hashes: pa.Array | pa.ChunkedArray) -> None:
    """Store the hashes of regions that pages may already use, so that the search tables go back for those pages."""
    if len(regions):
        run(db, INSERT, next_generation(db), region=regions, hashes=hashes)


def lacking_passages(db: Database, regions: Iterable[int | None] | NDArray[np.int32]) -> NDArray[np.int32]:
    """Those of these regions that have the words for a passage and no hashes, in an index that keeps any."""
    wanted = pa.array(regions, pa.int32()).drop_null()
    if not len(wanted) or not keeps_passages(read_meta(db)):
        return np.empty(0, np.int32)
    hashed = fetch_array(db, "SELECT region FROM store.passages SEMI JOIN given USING (region)", region=wanted)
    query = f"SELECT region FROM store.regions SEMI JOIN given USING (region) WHERE words >= {PASSAGE_WORDS}"
    return fetch_array(db, query, region=np.setdiff1d(wanted.to_numpy(), hashed))


def uncovered_sql(db: Database) -> str:
    """The condition on a row of `store.versions` that its main lacks hashes. It reads all the index's regions."""
    if not keeps_passages(read_meta(db)):
        return "false"
    return f"""coalesce(main IN (
        SELECT region FROM store.regions ANTI JOIN store.passages USING (region) WHERE words >= {PASSAGE_WORDS}
    ), false)"""


def read_hashes(db: Database, regions: NDArray[np.int32]) -> pa.Table:
    """The region and hashes of those of these regions that have any. There must be at least one region."""
    query = f"""
        SELECT region, hashes FROM store.passages SEMI JOIN given USING (region)
        WHERE region BETWEEN {regions.min():d} AND {regions.max():d}
    """
    return fetch_table(db, query, region=regions)


def backfilled_since(db: Database, generation: int) -> NDArray[np.int32]:
    return fetch_array(db, f"SELECT region FROM store.passages WHERE backfilled > {generation:d}")


def count_uncovered(db: Database) -> int:
    """The live pages that a search for passages cannot find yet."""
    return count_live(db, uncovered_sql(db))


def uncovered_ids(db: Database) -> set[str]:
    return {id for (id,) in run(db, f"SELECT id FROM store.versions WHERE {LIVE} AND {uncovered_sql(db)}")}
