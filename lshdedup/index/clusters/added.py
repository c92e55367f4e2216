"""The pages that `add` stored. No run has judged them, so those count as kept that a clustering would keep.

Whether it would depends only on the pages that a chain of likeness links to them, so only those are clustered.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.bands import LOW, runs_with
from lshdedup.index.search.files import Tables
from lshdedup.index.search.kept import signatures_in
from lshdedup.matching.clustering import CROWD
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.similarity import least_estimate
from lshdedup.settings import MAIN

QUERIES_AT_ONCE = 1024
Rows = NDArray[np.int64]


def linked_pages(tables: Tables, added: NDArray[np.bool_], corpus: Corpus, rows: Rows, threshold: float) -> Rows:
    """The serial numbers of the `added` versions that may be like these rows, or like one of those, and so on."""
    runs, shape = runs_with(tables, added, threshold)
    least, left, mains = float(least_estimate(threshold, True)), added.copy(), corpus.mains()
    crowds: set[int] = set()

    def take_neighbours(own: Signatures, regions: NDArray[np.integer], contents: NDArray[np.uint64]) -> Rows:
        keys = np.column_stack([own.band_keys(regions, *shape), contents & ~LOW]).ravel()
        owners, pages, full = runs.members(keys, CROWD)
        owners, pages = owners[left[pages]] // (shape[0] + 1), pages[left[pages]]
        is_alike = own.estimates(regions[owners], tables.signatures, tables.pages[pages, MAIN]) >= least
        pages = pages[is_alike | (tables.contents[pages] == contents[owners])]  # another model may have read a copy
        fresh = set(keys[full].tolist()) - crowds  # a crowd is taken whole, and once, so that its pairs are not listed
        crowds.update(fresh)
        pages = np.union1d(pages, runs.members(np.array(list(fresh), np.uint64), len(left) * (shape[0] + 2))[1])
        pages = pages[left[pages] & (tables.pages[pages, MAIN] >= 0)]
        left[pages] = False
        return pages

    own = signatures_in(mains.values, mains.profiles)
    found = [take_neighbours(own, some, mains.profiles["content"][some]) for some in in_lots(rows)]
    while found:
        lots = in_lots(np.concatenate(found))
        found = [take_neighbours(tables.signatures, tables.pages[some, MAIN], tables.contents[some]) for some in lots]
    return np.flatnonzero(added & ~left)


def in_lots(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + QUERIES_AT_ONCE] for start in range(0, len(rows), QUERIES_AT_ONCE))
