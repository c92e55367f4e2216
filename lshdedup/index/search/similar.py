"""`similar`: from queries to matches, by the search tables alone."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, ROWS, Run, temporary_run
from lshdedup.index.search.files import Tables
from lshdedup.index.search.guards import NO_GUARD, guard_rows
from lshdedup.index.search.kernels import find, shorten_few
from lshdedup.index.search.queries import Fields, read_queries, single_text
from lshdedup.index.search.rows import Match, Matches
from lshdedup.matching.bands import choose_bands
from lshdedup.results import Failure
from lshdedup.settings import MAIN, REGIONS, Limits, Settings
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.minhash import sketch_texts
from lshdedup.sketches.signatures import shorten
from lshdedup.sources import Input
from lshdedup.sources.source import valid_text

SCANS_TO_PAY_FOR_A_RUN = 64
FEW = 16
NO_RUN = np.frombuffer(b"", np.uint64)
SETTINGS = Settings()
ONLY_MAIN = np.array([0 if part == MAIN else NO_REGION for part in range(len(REGIONS))], np.int32)

# A query: its row of guards (4), and its slots (5) into the values (m, 128), keys (m) and words (m) of some regions.
Sketch = tuple[NDArray[np.uint64], NDArray[np.int32], NDArray[np.uint16], NDArray[np.uint64], NDArray[np.uint32]]


class Search:
    """One call's queries. Main at 0.8 or more goes by the stored runs.

    Any other search compares the query with every page, until so many have come that a run of its own is cheaper.
    """

    def __init__(self, tables: Tables, threshold: float, top: int | None, region: int) -> None:
        self._tables, self._threshold, self._top, self._region = tables, threshold, top, region
        self._shape = BANDS, ROWS
        self._runs: list[Run] = []
        self._scan_from = self._scans = 0
        if region == MAIN and threshold >= BANDED_THRESHOLD:
            self._runs, self._scan_from = tables.runs, tables.manifest.banded
        self._found = np.empty((FEW, len(REGIONS) + 1))

    def by_inputs(
        self, inputs: Input | Iterable[Input], fields: Fields, limits: Limits | None, workers: int | None
    ) -> Matches:
        if single := single_text(inputs, fields, limits):
            return self._by_text(*single)

        matches: list[Match] = []
        failures = []
        for batch in read_queries(self._tables, inputs, fields, limits, workers):
            self._expect(len(batch))
            values = shorten(batch.signatures)
            guards = guard_rows(batch.guards, batch.titles, batch.details)
            for record, error, guard, slots in zip(batch.records, batch.errors, guards, batch.slots, strict=True):
                if error is None:
                    matches += self._matches(record.id, (guard, slots, values, batch.keys, batch.words))
                else:
                    failures.append(Failure(record.id, record.source, record.record, error))
        return Matches(matches, failures)

    def _by_text(self, query: str, text: str) -> Matches:
        words, keys, signatures, _, _ = sketch_texts([text.encode("utf-8", "replace")], SETTINGS)
        return Matches(self._matches(query, (NO_GUARD, ONLY_MAIN, shorten_few(signatures), keys, words)), [])

    def by_id(self, id: str) -> Matches:
        tables, serial = self._tables, self._tables.serial_of(valid_text(id))
        regions = tables.pages[serial]
        held = regions != NO_REGION
        slots = np.where(held, np.cumsum(held) - 1, NO_REGION).astype(np.int32)
        keys, words = tables.sketches[regions[held]].T.copy()
        sketch = tables.guards[serial].copy(), slots, tables.signatures[regions[held]], keys, words.astype(np.uint32)
        return Matches(self._matches(valid_text(id), sketch, without=serial), [])

    def _expect(self, queries: int) -> None:
        if self._scan_from == 0:
            self._scans += queries
            if self._scans > SCANS_TO_PAY_FOR_A_RUN:
                live = np.flatnonzero(~self._tables.retired)
                self._shape = choose_bands(self._threshold)
                column = self._tables.pages[:, self._region]
                self._runs = [temporary_run(self._tables.signatures, column, live, *self._shape)]
                self._scan_from = len(column)

    def _matches(self, query: str, sketch: Sketch, without: int | None = None) -> list[Match]:
        found, id_of, region = self._find(sketch), self._tables.id_of, self._region
        if len(found) > FEW:  # so that only the best become Python values
            best = np.lexsort((found[:, -1], -found[:, region]))
            found = found[best[: None if self._top is None else self._top + 1]]
        rows = found.tolist()
        if len(rows) > 1:
            rows.sort(key=lambda row: (-row[region], row[-1]))
        if without is not None:
            rows = [row for row in rows if row[-1] != without]
        matches = []
        for row in rows[: self._top]:
            header, nav, main, aside, footer, page = row
            regions = {"header": header, "nav": nav, "main": main, "aside": aside, "footer": footer}
            matches.append(Match(query, id_of(int(page)), row[region], regions))
        return matches

    def _find(self, sketch: Sketch) -> NDArray[np.float64]:
        tables, scan_from, count = self._tables, self._scan_from, 0
        bands, rows = self._shape
        for run in self._runs or [NO_RUN]:
            count = find(
                run,
                bands,
                rows,
                scan_from,
                tables.pages,
                tables.retired,
                tables.signatures,
                tables.sketches,
                tables.guards,
                *sketch,
                self._region,
                self._threshold,
                self._found,
                count,
            )
            scan_from = len(tables.pages)
        if count > len(self._found):
            self._found = np.empty((count, len(REGIONS) + 1))
            return self._find(sketch)
        return self._found[:count]
