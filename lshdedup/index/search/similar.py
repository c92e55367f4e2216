"""`similar`: from queries to matches, by the search tables alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs, Signatures
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, ROWS, temporary_run
from lshdedup.index.search.files import Tables
from lshdedup.index.search.guards import NO_GUARD, guard_rows
from lshdedup.index.search.queries import Fields, read_queries, single_text
from lshdedup.index.search.rows import Match, Matches
from lshdedup.matching.bands import choose_bands
from lshdedup.results import Failure
from lshdedup.settings import MAIN, REGIONS, Limits, Settings
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.minhash import shorten, sketch_texts
from lshdedup.sources import Input
from lshdedup.sources.source import valid_text

SCANS_TO_PAY_FOR_A_RUN = 64
NO_RUNS = Runs([], 0)
SETTINGS = Settings()
ONLY_MAIN = np.array([0 if part == MAIN else NO_REGION for part in range(len(REGIONS))], np.int32)


class Search:
    """One call's queries. Main at 0.8 or more goes by the stored runs.

    Any other search compares the query with every page, until so many have come that a run of its own is cheaper.
    """

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int) -> None:
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._shape = BANDS, ROWS
        self._runs = NO_RUNS
        self._scan_from = self._scans = 0
        if region == MAIN and threshold >= BANDED_THRESHOLD:
            self._runs, self._scan_from = tables.runs, tables.manifest.banded

    def by_inputs(
        self, inputs: Input | Iterable[Input], fields: Fields, limits: Limits | None, workers: int | None
    ) -> Matches:
        if single := single_text(inputs, fields, limits):
            return self._by_text(*single)

        matches: list[Match] = []
        failures = []
        for batch in read_queries(self._tables, inputs, fields, limits, workers):
            self._expect(len(batch))
            signatures = Signatures(shorten(batch.signatures), batch.keys, batch.words)
            guards = guard_rows(batch.guards, batch.titles, batch.details)
            for record, error, guard, slots in zip(batch.records, batch.errors, guards, batch.slots, strict=True):
                if error is None:
                    matches += self._matches(record.id, signatures, slots, guard)
                else:
                    failures.append(Failure(record.id, record.source, record.record, error))
        return Matches(matches, failures)

    def _by_text(self, query: str, text: str) -> Matches:
        words, keys, values, _, _ = sketch_texts([text.encode("utf-8", "replace")], SETTINGS)
        return Matches(self._matches(query, Signatures(shorten(values), keys, words), ONLY_MAIN, NO_GUARD), [])

    def by_id(self, id: str) -> Matches:
        tables, id = self._tables, valid_text(id)
        serial = tables.serial_of(id)
        return Matches(self._matches(id, tables.signatures, tables.pages[serial], tables.guards[serial], serial), [])

    def _expect(self, queries: int) -> None:
        if self._scan_from == 0:
            self._scans += queries
            if self._scans > SCANS_TO_PAY_FOR_A_RUN:
                tables, self._shape = self._tables, choose_bands(self._threshold)
                live = np.flatnonzero(~tables.retired)
                run = temporary_run(tables.signatures, tables.pages[:, self._region], live, self._shape)
                self._runs, self._scan_from = Runs([run], len(tables.pages)), len(tables.pages)

    def _matches(
        self,
        query: str,
        signatures: Signatures,
        regions: NDArray[np.int32],  # the query's rows of `signatures`
        guards: NDArray[np.uint64],
        without: int | None = None,
    ) -> list[Match]:
        tables, part = self._tables, self._region
        most = len(tables.pages) if self._top is None else min(self._top + 1, len(tables.pages))
        found = tables.versions.similar(
            signatures, regions, guards, part, self._threshold, self._runs, *self._shape, self._scan_from, most
        )
        matches = []
        for page, scores in found:
            if page != without:
                header, nav, main, aside, footer = scores
                by_name = {"header": header, "nav": nav, "main": main, "aside": aside, "footer": footer}
                matches.append(Match(query, tables.id_of(page), scores[part], by_name))
        return matches[: self._top]
