"""The pages that `add` stored. No run has judged them, so those count as kept that a clustering would keep.

Whether it would depends only on the pages that a chain of likeness links to them, so only those are clustered.
"""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.index.ingest.visits import lasting_path
from lshdedup.index.search.band_lookup import Runs, Signatures
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, LOW, ROWS, Shape, temporary_run
from lshdedup.index.search.files import Tables
from lshdedup.index.search.kept import signatures_in
from lshdedup.matching.bands import choose_bands
from lshdedup.matching.clustering import CROWD
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.options import Clustering
from lshdedup.matching.similarity import least_estimate
from lshdedup.settings import MAIN
from lshdedup.sql import connect, fetch_table, run

QUERIES_AT_ONCE = 1024

# A page is itself at the same place in the same file, and under the same id wherever the source may be the same.
# A stored file that is no longer there may have been moved, so its pages are known by their id and place.
SAME_PAGES = """
    SELECT stored.row AS stored, run.row AS run, stored.id = run.id AS named, true AS placed
    FROM stored JOIN run USING (path, record)
    UNION ALL
    SELECT stored.row, run.row, true, stored.record = run.record FROM stored JOIN run USING (id)
    WHERE coalesce(stored.path = run.path, true) OR stored.source = run.source
        OR stored.record = run.record AND stored.path IN (SELECT path FROM given)
"""
NAMESAKES = """
    SELECT DISTINCT stored.path FROM stored JOIN run USING (id, record) WHERE stored.path <> run.path
"""


def linked_pages(
    tables: Tables, added: NDArray[np.bool_], corpus: Corpus, rows: NDArray[np.int64], threshold: float
) -> NDArray[np.int64]:
    """The serial numbers of the `added` versions that may be like these rows, or like one of those, and so on."""
    runs, shape = _runs(tables, added, threshold)
    least, left, mains = float(least_estimate(threshold, True)), added.copy(), corpus.mains()
    crowds: set[int] = set()

    def take_neighbours(signatures: Signatures, regions: NDArray[np.integer]) -> NDArray[np.int64]:
        keys = signatures.band_keys(regions, *shape).ravel()
        owners, pages, full = runs.members(keys, CROWD)
        owners, pages = owners[left[pages]] // shape[0], pages[left[pages]]
        pages = pages[signatures.estimates(regions[owners], tables.signatures, tables.pages[pages, MAIN]) >= least]
        fresh = set(keys[full].tolist()) - crowds  # a crowd is taken whole, and once, so that its pairs are not listed
        crowds.update(fresh)
        pages = np.union1d(pages, runs.members(np.array(list(fresh), np.uint64), len(left) * (BANDS + 1))[1])
        pages = pages[left[pages] & (tables.pages[pages, MAIN] >= 0)]
        left[pages] = False
        return pages

    waiting = [take_neighbours(signatures_in(mains.values, mains.profiles), some) for some in _lots(rows)]
    copies = _copies(tables, mains.profiles["content"][rows])
    waiting.append(copies[left[copies] & (tables.pages[copies, MAIN] >= 0)])
    left[copies] = False
    found = [np.empty(0, np.int64)]
    while waiting:
        found.append(np.concatenate(waiting))
        waiting = [take_neighbours(tables.signatures, some) for some in _lots(tables.pages[found[-1], MAIN])]
    return np.sort(np.concatenate(found))


def _copies(tables: Tables, contents: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Versions with these bytes. Another model may have read them, so that their bands differ."""
    serials = np.unique(tables.runs.members(contents & ~LOW, CROWD)[1])
    return serials[np.isin(tables.contents[serials], contents)]


def _lots(items: NDArray[np.integer]) -> Iterator[NDArray[np.integer]]:
    return (items[start : start + QUERIES_AT_ONCE] for start in range(0, len(items), QUERIES_AT_ONCE))


def _runs(tables: Tables, added: NDArray[np.bool_], threshold: float) -> tuple[Runs, Shape]:
    if threshold >= BANDED_THRESHOLD:
        return tables.runs, (BANDS, ROWS)
    shape = choose_bands(threshold)
    return Runs(
        [temporary_run(tables.signatures, tables.pages[:, MAIN], np.flatnonzero(added), shape)], len(added)
    ), shape


def lasting_paths(sources: pa.ChunkedArray) -> pa.Array:
    encoded = sources.combine_chunks().dictionary_encode()
    return pa.array(map(lasting_path, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def own_pages(
    stored: pa.Table, current: pa.Table, clustering: Clustering, spill: Path
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows of the stored pages that are also in the run, and for each its row there, or -1 if it has another id.

    Both tables have an id, source, record and path for each page.
    """
    with connect(clustering.memory, clustering.workers, spill) as db:
        for name, pages in (("stored", stored), ("run", current)):
            columns = {column: pages[column] for column in ("id", "source", "record", "path")}
            run(db, f"CREATE TABLE {name} AS FROM given", row=np.arange(len(pages)), **columns)
        absent = [path for (path,) in run(db, NAMESAKES) if _is_absent(path)]
        own_row = "coalesce(first(run ORDER BY placed DESC, run DESC) FILTER (named), -1)"
        query = f"SELECT stored, {own_row} AS run FROM ({SAME_PAGES}) GROUP BY stored"
        same = fetch_table(db, query, path=pa.array(absent, pa.string()))
    return same["stored"].to_numpy(), same["run"].to_numpy()


def _is_absent(path: str) -> bool:
    return not storage.is_remote(path) and not os.path.exists(storage.native(path))
