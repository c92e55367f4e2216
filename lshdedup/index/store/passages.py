"""The hashes by which passages are found: one row for each distinct main text that is long enough to have any."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.meta import keeps_passages, next_generation, read_meta
from lshdedup.settings import PASSAGE_WORDS
from lshdedup.sql import fetch_array, fetch_table, run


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


def backfilled_since(db: Database, generation: int) -> NDArray[np.int32]:
    return fetch_array(db, f"SELECT region FROM store.passages WHERE backfilled > {generation:d}")
