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
from lshdedup.settings import MAIN, PASSAGE_WORDS, SIGNATURE_LENGTH
from lshdedup.sketches.winnowing import SHINGLE
from lshdedup.tokens import hash_words

DISTANT = 0.5  # a lower threshold asks for more than near-duplicates
LOWEST_BANDED = 0.3  # bands for a lower threshold would make a candidate of every page
SCANS_TO_PAY_FOR_A_RUN = 64
CROWD = 1000  # of a larger bucket, a search for the nearest few reads only so many pages
SCANNED = 4096  # pages around the best hit
LONG_QUERY = 300  # words; no page that is too short for a passage is over 0.05 like such a query
PICKED = 2 / 17  # the share of a text's shingles that the passage runs hold

Serials = NDArray[np.int64]


class Finder:
    """For one call's queries. Without stored bands it scans, until so many have come that a run is cheaper."""

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int) -> None:
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._least = max(least_estimate(threshold, region == MAIN), 1 / SIGNATURE_LENGTH)
        self._by_shingles = region == MAIN and threshold < DISTANT and keeps_passages(tables.manifest.meta)
        self._runs, self._shape = tables.runs, (BANDS, ROWS)
        self._scan_from = tables.manifest.banded if region == MAIN and threshold >= BANDED_THRESHOLD else 0
        self._scans = 0

    def candidates(self, query: Query) -> tuple[Serials, NDArray[np.float64]]:
        """Their serial numbers, and the estimates of their signatures."""
        tables, own, shared = self._tables, query.regions[self._region], {}
        if self._by_shingles and query.text:
            most = min(self._top or len(tables.pages), len(tables.pages))
            shared = shared_shingles(hash_words(query.text), tables.passage_runs, tables.retired, most)
            serials = np.union1d(hit := np.fromiter(shared, np.int64), self._missed_by_shingles(query, shared))
        else:
            serials = self._by_signature(query)
        regions = tables.pages[serials, self._region]
        estimates = query.signatures.estimates([own], tables.signatures, regions)
        likelihood = estimates * ((estimates >= self._least) & ~tables.retired[serials])
        if shared:
            places, counts = np.searchsorted(serials, hit), np.fromiter(shared.values(), np.int64)
            words = query.signatures.words[own], tables.signatures.words[regions[places]]
            likelihood[places] = _pooled(estimates[places], counts, *words)
        order = (-likelihood).argsort(kind="stable")[: np.count_nonzero(likelihood)]
        return serials[order], estimates[order]

    def _missed_by_shingles(self, query: Query, shared: dict[int, int]) -> Serials:
        """Pages that have no picks, and those that share only phrases, which may hold none.

        The latter are mostly pages of one site, which are stored together. So those around the best hit are scanned.
        """
        tables, count, words = self._tables, len(self._tables.pages), query.signatures.words[query.regions[MAIN]]
        if not self._top or words < PASSAGE_WORDS:
            return self._by_signature(query)
        best = max(shared, key=shared.__getitem__, default=count)
        start = max(min(best - SCANNED // 2, count - SCANNED), 0)
        scanned = [np.arange(start, min(start + SCANNED, count)), np.arange(tables.manifest.banded, count)]
        scanned.append(tables.unpicked if words < LONG_QUERY else tables.uncovered)
        in_bands = self._in_bands(query, min(max(CROWD, self._top), count))
        return np.append(in_bands, self._scan(query, np.concatenate(scanned)))

    def _by_signature(self, query: Query) -> Serials:
        tables, count = self._tables, len(self._tables.pages)
        self._scans += self._scan_from == 0
        can_use_run = self._threshold >= LOWEST_BANDED and not (self._by_shingles and self._top)
        if can_use_run and self._scans > SCANS_TO_PAY_FOR_A_RUN:
            live, self._shape = np.flatnonzero(~tables.retired), choose_bands(self._threshold)
            run = temporary_run(tables.signatures, tables.pages[:, self._region], live, self._shape)
            self._runs, self._scan_from, self._scans = Runs([run], count), count, 0
        found = self._in_bands(query, count) if self._scan_from else np.empty(0, np.int64)
        if self._scan_from < count:
            return np.append(found, self._scan(query, np.arange(self._scan_from, count)))
        return found

    def _in_bands(self, query: Query, most: int) -> Serials:
        keys = query.signatures.band_keys([query.regions[self._region]], *self._shape)[0]
        return np.array(sorted(self._runs.pages_under(keys, most)), np.int64)

    def _scan(self, query: Query, serials: Serials) -> Serials:
        own, regions = query.regions[self._region], self._tables.pages[:, self._region][serials]
        return serials[query.signatures.estimates([own], self._tables.signatures, regions) >= self._least]


def shingles_in(words: NDArray[np.uint64] | int) -> NDArray[np.float64]:
    """At most; a text may repeat some."""
    return np.maximum(words - (SHINGLE - 1.0), 1)


def _pooled(
    estimates: NDArray[np.float64], shared: NDArray[np.int64], words: int, other_words: NDArray[np.uint64]
) -> NDArray[np.float64]:
    """Signatures and picks both sample two texts' shingles. Each counts by its size, so picks rule for long texts."""
    own, others = shingles_in(words), shingles_in(other_words)
    both = np.minimum(shared, np.minimum(own, others))
    picks, shared_picks = (own + others - both) * PICKED, both * PICKED
    return (estimates * SIGNATURE_LENGTH + shared_picks) / (SIGNATURE_LENGTH + picks)
