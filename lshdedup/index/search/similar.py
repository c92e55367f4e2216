"""`similar`: from queries to matches, by the search tables and the evidence. The database stays closed.

Signatures find the pages that are much like a query, through bands or by a scan. They cannot tell faint likeness from
none, so a search for distant pages looks up the query's shingles in the passage runs, which are an inverted index.
"""

import math

import numpy as np
from numpy.typing import NDArray

from lshdedup.errors import LshdedupError
from lshdedup.index.search.band_lookup import Runs
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, ROWS, runs_with
from lshdedup.index.search.files import Tables, checked
from lshdedup.index.search.passage_lookup import shared_shingles
from lshdedup.index.search.queries import Match, Matches, Query, QueryInputs, serial_of
from lshdedup.index.store.meta import keeps_passages
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.verdict.pairs import judge, overlap
from lshdedup.settings import MAIN, PASSAGE_WORDS, REGIONS, SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import GUESS, HTML, PICTURE_WORDS
from lshdedup.sketches.winnowing import SHINGLE
from lshdedup.tokens import hash_words

SPARE_CANDIDATES = 50  # are compared beyond the number asked for, since their order is only a guess
MOST_FALLBACKS = 10  # queries of one call
MOST_AT_ONCE = 256  # pages whose evidence is read together
LEAST_SURE_ESTIMATE = 3 / SIGNATURE_LENGTH  # three values agree by chance for one pair in a billion
ALMOST_1 = math.nextafter(1, 0)
DISTANT = 0.5  # a lower threshold asks for more than near-duplicates
LOWEST_BANDED = 0.3  # bands for a lower threshold would make a candidate of every page
SCANS_TO_PAY_FOR_A_RUN = 64
CROWD = 1000  # of a larger bucket, a search for the nearest few reads only so many pages
SCANNED = 4096  # pages around the best hit
LONG_QUERY = 300  # words; no page that is too short for a passage is over 0.05 like such a query
CHANCE = 0.99 / SIGNATURE_LENGTH  # one value agrees with one stranger in 500, which must not crowd out a shared pick
PICKED = 2 / 17  # the share of a text's shingles that the passage runs hold

Serials = NDArray[np.int64]


class Search:
    """One call's queries. Without stored bands it scans for candidates, until so many come that a run is cheaper."""

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int, fallback: int = 0) -> None:
        if not 0 <= threshold <= 1:
            raise LshdedupError(f"The threshold must be from 0 to 1, not {threshold:g}.")
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._least = max(least_estimate(threshold, region == MAIN), 1 / SIGNATURE_LENGTH)
        self._by_shingles = region == MAIN and threshold < DISTANT and keeps_passages(tables.manifest.meta)
        is_banded = region == MAIN and threshold >= BANDED_THRESHOLD
        self._runs, self._shape, self._scans = tables.runs if is_banded else None, (BANDS, ROWS), 0
        self._fallback = Search(tables, 0, fallback, region) if fallback > 0 and threshold else None
        self._result = Matches(threshold)

    def by_inputs(self, inputs: QueryInputs) -> Matches:
        if single := inputs.single_text():
            return self._answer(Query.of_text(*single))
        for query in inputs.read(self._tables, self._result.failures):
            self._answer(query)
        return self._result

    def by_id(self, id: str) -> Matches:
        tables = self._tables
        serial = serial_of(tables, id)
        regions, evidence = tables.pages[serial], tables.evidence_of([serial]).get(serial)
        checked(regions[regions != NO_REGION], len(tables.signatures.words))
        return self._answer(Query(id, tables.signatures, regions.tolist(), evidence, serial=serial))

    def _answer(self, query: Query) -> Matches:
        self._result += (matches := self._matches(query))
        if not matches:
            fallback = self._fallback if len(self._result.unmatched) < MOST_FALLBACKS else None
            self._result.unmatched.append((query.id, fallback._matches(query) if fallback else []))
        return self._result

    def _matches(self, query: Query) -> list[Match]:
        own = query.regions[self._region]
        if own == NO_REGION or not query.signatures.words[own]:
            return []
        candidates, step = self._candidates(query), min(self._top or MOST_AT_ONCE, MOST_AT_ONCE)
        found: list[tuple[float, int, float | None]] = []  # -similarity, serial and exact `query_in_page`
        for start in range(0, len(candidates), step):
            if self._is_settled(found, start, candidates[start][1]):
                break
            some = dict(candidates[start : start + step])
            evidence = self._tables.evidence_of(some) if self._region == MAIN and query.evidence is not None else {}
            for serial, estimate in some.items():
                similarity, query_in_page = self._compared(query, serial, estimate, evidence.get(serial))
                if similarity > 0 and similarity >= self._threshold and serial != query.serial:
                    found.append((-similarity, serial, query_in_page))  # the best sort first, then the earliest
            if self._top:
                found = sorted(found)[: self._top]
        return [self._row(query, -negated, serial, in_page) for negated, serial, in_page in sorted(found)]

    def _is_settled(self, best: list[tuple[float, int, float | None]], tried: int, next_estimate: float) -> bool:
        """Whether no candidate that is left is likely to join the best. Distant ones may have come by chance."""
        is_full, tried_enough = len(best) == self._top, tried >= (self._top or math.inf) + SPARE_CANDIDATES
        if not is_full:
            return tried_enough and self._threshold < DISTANT
        return tried_enough or next_estimate < least_estimate(-best[-1][0], True)

    def _compared(
        self, query: Query, serial: int, estimate: float, page: Evidence | None
    ) -> tuple[float, float | None]:
        """The similarity, which is 0 for a page that is not to be listed, and `query_in_page` if both are exact."""
        if page is None or query.evidence is None:
            return estimate if estimate >= LEAST_SURE_ESTIMATE else 0, None
        similarity, query_in_page = overlap(query.evidence, page)
        if self._threshold >= DISTANT and self._are_told_apart(query, query.evidence, serial, page):
            return 0, query_in_page
        return similarity if estimate == 1 else min(similarity, ALMOST_1), query_in_page  # 1 is for the same words

    def _are_told_apart(self, query: Query, own: Evidence, serial: int, page: Evidence) -> bool:
        """Whether main says too little about two pages, as with galleries, and `dedup` would keep both."""
        flags, other_flags = own.item(0), page.item(0)
        if not flags & other_flags & HTML:
            return False
        says_little = (flags | other_flags) & GUESS or min(self._words(query, serial)) < PICTURE_WORDS
        return bool(says_little and judge(own, page, self._threshold, False).rule)

    def _words(self, query: Query, serial: int) -> tuple[int, int]:
        """In the searched region of each."""
        own, other = query.regions[self._region], self._tables.pages.item(serial, self._region)
        return query.signatures.words.item(own), self._tables.signatures.words.item(other)

    def _row(self, query: Query, similarity: float, serial: int, query_in_page: float | None) -> Match:
        tables, scores = self._tables, {}
        for name, own, other in zip(REGIONS, query.regions, tables.pages[serial].tolist(), strict=True):
            if NO_REGION in (own, other):
                scores[name] = float(own == other)
            else:
                scores[name] = query.signatures.estimate(own, tables.signatures, other)
        scores[REGIONS[self._region]] = similarity
        if query_in_page is not None:
            return Match(query.id, tables.id_of(serial), similarity, scores, "exact", query_in_page)
        in_query, in_page = _shingles_in(np.array(self._words(query, serial))).tolist()
        shared = similarity * (in_query + in_page) / (1 + similarity)
        return Match(query.id, tables.id_of(serial), similarity, scores, "estimate", min(shared / in_query, 1.0))

    def _candidates(self, query: Query) -> list[tuple[int, float]]:
        """Their serial numbers, the likeliest first, each with the estimate of its signature."""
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


def _shingles_in(words: NDArray[np.uint64] | int) -> NDArray[np.float64]:
    """At most; a text may repeat some."""
    return np.maximum(words - (SHINGLE - 1.0), 1)


def _pooled(
    estimates: NDArray[np.float64], shared: NDArray[np.int64], words: int, other_words: NDArray[np.uint64]
) -> NDArray[np.float64]:
    """Signatures and picks both sample two texts' shingles. Each counts by its size, so picks rule for long texts."""
    own, others = _shingles_in(words), _shingles_in(other_words)
    both = np.minimum(shared, np.minimum(own, others))
    picks, shared_picks = (own + others - both) * PICKED, both * PICKED
    return (estimates * SIGNATURE_LENGTH + shared_picks) / (SIGNATURE_LENGTH + picks)
