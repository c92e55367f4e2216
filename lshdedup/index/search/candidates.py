"""The stored pages that may be like a query, the likeliest first.

Signatures find the pages that are much like it, through bands or by a scan. They cannot tell faint likeness from none,
so a search for distant pages looks up the query's shingles in the passage runs, which are an inverted index.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, ROWS, runs_with
from lshdedup.index.search.files import Tables
from lshdedup.index.search.passage_lookup import shared_shingles
from lshdedup.index.search.queries import Query
from lshdedup.index.store.meta import keeps_passages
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
CHANCE = 0.99 / SIGNATURE_LENGTH  # one value agrees with one stranger in 500, which must not crowd out a shared pick
PICKED = 2 / 17  # the share of a text's shingles that the passage runs hold

Serials = NDArray[np.int64]


class Finder:
    """For one call's queries. Without stored bands it scans, until so many have come that a run is cheaper."""

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int) -> None:
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._least = max(least_estimate(threshold, region == MAIN), 1 / SIGNATURE_LENGTH)
        self._by_shingles = region == MAIN and threshold < DISTANT and keeps_passages(tables.manifest.meta)
        is_banded = region == MAIN and threshold >= BANDED_THRESHOLD
        self._runs, self._shape, self._scans = tables.runs if is_banded else None, (BANDS, ROWS), 0

    def candidates(self, query: Query) -> list[tuple[int, float]]:
        """Their serial numbers, each with the estimate of its signature."""
        tables, own, shared = self._tables, query.regions[self._region], {}
        words, most = query.signatures.words.item(own), min(self._top or len(tables.pages), len(tables.pages))
        if self._by_shingles and query.text:
            shared = shared_shingles(hash_words(query.text), tables.passage_runs, tables.retired, most)
        if self._by_shingles and query.text and self._top and words >= PASSAGE_WORDS:
            others = self._missed_by_shingles(query, words, shared, most)
        else:
            others = self._by_signature(query)
        serials = np.append(np.fromiter(shared, np.int64), others) if shared else others
        regions = tables.pages[:, self._region][serials]
        estimates = query.signatures.estimates([own], tables.signatures, regions)
        likelihood = (estimates - CHANCE) * ((estimates >= self._least) & ~tables.retired[serials])
        if hits := len(shared):
            counts, other_words = np.fromiter(shared.values(), np.int64), tables.signatures.words[regions[:hits]]
            likelihood[:hits] = _pooled(estimates[:hits], counts, words, other_words)
        order = likelihood.nonzero()[0]
        order = order[np.lexsort((serials[order], -likelihood[order]))]
        return list(dict(zip(serials[order].tolist(), estimates[order].tolist(), strict=True)).items())

    def _missed_by_shingles(self, query: Query, words: int, shared: dict[int, int], most: int) -> Serials:
        """Copies in a crowd, pages that have no picks, and those that share only phrases, which may hold none.

        The last are mostly pages of one site, which are stored together. So those around the best hit are scanned.
        """
        tables, count = self._tables, len(self._tables.pages)
        start = max(min(max(shared, key=shared.__getitem__, default=count) - SCANNED // 2, count - SCANNED), 0)
        around, unpicked = np.arange(start, min(start + SCANNED, count)), tables.unpicked
        in_bands = self._in_bands(query, tables.runs, max(CROWD, most))
        return np.concatenate([in_bands, around, unpicked if words < LONG_QUERY else tables.uncovered])

    def _by_signature(self, query: Query) -> Serials:
        tables, count = self._tables, len(self._tables.pages)
        self._scans += self._threshold >= LOWEST_BANDED and not (self._by_shingles and self._top)
        if not self._runs and self._scans > SCANS_TO_PAY_FOR_A_RUN:
            self._runs, self._shape = runs_with(tables, ~tables.retired, self._threshold, self._region)
        return self._in_bands(query, self._runs, count) if self._runs else np.arange(count)

    def _in_bands(self, query: Query, runs: Runs, most: int) -> Serials:
        keys = query.signatures.band_keys([query.regions[self._region]], *self._shape)[0]
        return np.fromiter(runs.pages_under(keys, most), np.int64)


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
