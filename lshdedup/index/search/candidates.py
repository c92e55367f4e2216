"""The stored pages that may be like a query, the likeliest first.

Signatures find the pages that are much like it, through bands or by a scan. They cannot tell faint likeness from none,
so a search for distant pages looks up the query's shingles in the passage runs, which are an inverted index.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, ROWS, temporary_run
from lshdedup.index.search.files import Tables
from lshdedup.index.search.passage_lookup import shared_shingles
from lshdedup.index.search.queries import Query
from lshdedup.index.store.meta import keeps_passages
from lshdedup.matching.bands import choose_bands
from lshdedup.matching.similarity import least_estimate
from lshdedup.settings import MAIN, PASSAGE_WORDS, SIGNATURE_LENGTH, Settings

DISTANT = 0.5  # a lower threshold asks for more than near-duplicates
LOWEST_BANDED = 0.3  # bands for a lower threshold would make a candidate of every page
SCANS_TO_PAY_FOR_A_RUN = 64
CROWD = 1000  # of a larger bucket, a search for the nearest few reads only so many pages
LONG_QUERY = 300  # words; no page that is too short for a passage is over 0.05 like such a query
SHINGLE = Settings().shingle_size


class Finder:
    """For one call's queries. Without stored bands it scans, until so many have come that a run is cheaper."""

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int) -> None:
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._least = max(least_estimate(threshold, region == MAIN), 1 / SIGNATURE_LENGTH)
        self._by_shingles = region == MAIN and threshold < DISTANT and keeps_passages(tables.manifest.meta)
        self._runs, self._shape = tables.runs, (BANDS, ROWS)
        self._scan_from = tables.manifest.banded if region == MAIN and threshold >= BANDED_THRESHOLD else 0
        self._queries = 0

    def expect(self, queries: int) -> None:
        self._queries += queries
        scans_all = self._scan_from == 0 and not (self._by_shingles and self._top)
        if scans_all and self._queries > SCANS_TO_PAY_FOR_A_RUN and self._threshold >= LOWEST_BANDED:
            tables, self._shape = self._tables, choose_bands(self._threshold)
            live = np.flatnonzero(~tables.retired)
            run = temporary_run(tables.signatures, tables.pages[:, self._region], live, self._shape)
            self._runs, self._scan_from = Runs([run], len(tables.pages)), len(tables.pages)

    def candidates(self, query: Query) -> tuple[list[int], list[float]]:
        """Their serial numbers, and the estimates of their signatures."""
        tables, own = self._tables, query.regions[self._region]
        shared: dict[int, int] = {}
        if self._by_shingles and query.words is not None:
            most = min(self._top or len(tables.pages), len(tables.pages))
            shared = shared_shingles(query.words, tables.passage_runs, tables.retired, most)
        serials = np.array(sorted(self._by_signature(query) | shared.keys()), np.int64)
        serials = serials[~tables.retired[serials]]
        regions = tables.pages[serials, self._region]
        estimates = query.signatures.scan(own, tables.signatures, regions)
        likelihood = np.where(estimates >= self._least, estimates, 0)
        if shared:
            counts = np.array([shared.get(serial, 0) for serial in serials.tolist()])
            guesses = _jaccard(counts, query.signatures.words[own], tables.signatures.words[regions])
            likelihood = np.where(counts, (estimates + guesses) / 2, likelihood)
        order = np.argsort(-likelihood, kind="stable")[: np.count_nonzero(likelihood)]
        return serials[order].tolist(), estimates[order].tolist()

    def _by_signature(self, query: Query) -> set[int]:
        tables, own = self._tables, query.regions[self._region]
        first, most, found = self._scan_from, len(tables.pages), set()
        if self._by_shingles and self._top and query.words is not None and len(query.words) >= PASSAGE_WORDS:
            # Shingles find the rest, but for the pages that have no passages.
            first, most = tables.manifest.banded, min(max(CROWD, self._top), most)
            for serials in [tables.uncovered, tables.short] if len(query.words) < LONG_QUERY else [tables.uncovered]:
                found.update(serials[self._may_reach(query, serials)].tolist())
        if first:
            found |= self._runs.pages_under(query.signatures.band_keys([own], *self._shape)[0], most)
        if first < len(tables.pages):
            found.update((first + np.flatnonzero(self._may_reach(query, slice(first, None)))).tolist())
        return found

    def _may_reach(self, query: Query, serials: slice | NDArray[np.integer]) -> NDArray[np.bool_]:
        regions = self._tables.pages[serials, self._region]
        return query.signatures.scan(query.regions[self._region], self._tables.signatures, regions) >= self._least


def shingles_in(words: NDArray[np.uint64] | int) -> NDArray[np.float64]:
    """At most; a text may repeat some."""
    return np.maximum(words - (SHINGLE - 1.0), 1)


def _jaccard(shared: NDArray[np.int64], words: int, other_words: NDArray[np.uint64]) -> NDArray[np.float64]:
    own, others = shingles_in(words), shingles_in(other_words)
    both = np.minimum(shared, np.minimum(own, others))
    return both / (own + others - both)
