"""Reading the whole index, a range of numbers at a time, for the search tables and for clustering."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.regions import SKETCH_COLUMNS
from lshdedup.index.store.versions import LIVE
from lshdedup.settings import REGIONS
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import given

PAGE_COLUMNS = f"""
    id, source, record, url, site, first_seen AS "at", canonical_url, robots, size, sha256, guard, false AS revisit,
    false AS cut, title, serial, path, coalesce(main, {NO_REGION}) AS main
"""


def region_sketches(db: Database, start: int, stop: int) -> pa.RecordBatchReader:
    """The region, key, words and signature of the regions with these numbers."""
    query = f"SELECT {SKETCH_COLUMNS} FROM store.regions WHERE region >= {start} AND region < {stop}"
    return db.sql(query).to_arrow_reader(8192)


def live_regions(db: Database, start: int, stop: int) -> pa.Table:
    """The serial, lookup, id and five regions of the live versions with these serial numbers."""
    regions = ", ".join(f"coalesce({name}, {NO_REGION}) AS {name}" for name in REGIONS)
    return _live(db, f"serial, lookup, id, {regions}", start, stop)


def live_pages(db: Database, start: int, stop: int) -> pa.Table:
    """What matching needs to know of the same versions, with their serial, path and the number of their main."""
    return _live(db, PAGE_COLUMNS, start, stop)


def live_pages_among(db: Database, serials: NDArray[np.int64]) -> pa.Table:
    """The same, of those of these versions that are live."""
    with given(db, serial=serials.astype(np.int32)):
        query = f"SELECT {PAGE_COLUMNS} FROM store.versions SEMI JOIN given USING (serial) WHERE {LIVE}"
        return db.sql(f"{query} ORDER BY serial").to_arrow_table()


def _live(db: Database, columns: str, start: int, stop: int) -> pa.Table:
    query = f"SELECT {columns} FROM store.versions WHERE serial >= {start} AND serial < {stop} AND {LIVE}"
    return db.sql(f"{query} ORDER BY serial").to_arrow_table()


def retired_since(db: Database, generation: int, below: int) -> NDArray[np.int32]:
    """The serial numbers below a limit that have left the searches since a generation."""
    query = f"SELECT serial FROM store.retired WHERE generation > {generation} AND serial < {below}"
    return np.asarray(db.execute(query).fetchnumpy()["serial"])


def save_clustering(db: Database, generation: int, threshold: float, keep: str, **duplicates: object) -> None:
    """Replace what the `duplicates` view shows, by the columns serial, canonical and similarity."""
    db.execute("DELETE FROM store.duplicates; DELETE FROM store.clustering")
    db.execute("INSERT INTO store.clustering VALUES (?, ?, ?)", [generation, threshold, keep])
    with given(db, **duplicates):
        db.execute("INSERT INTO store.duplicates BY NAME FROM given")
