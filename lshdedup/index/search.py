"""`similar`: from queries to matches, by the search tables alone."""

import hashlib

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.errors import UnknownPageError
from lshdedup.index.files import Tables
from lshdedup.index.kernels import estimate_regions, find
from lshdedup.index.rows import Failure, Match, Matches
from lshdedup.index.rules import stored_rules
from lshdedup.index.runs import BANDED_THRESHOLD, BANDS, LOW, ROWS, Run, temporary_run
from lshdedup.matching.bands import choose_bands
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan
from lshdedup.sketches.signatures import shorten
from lshdedup.sources import Inputs
from lshdedup.workers import sketch_stream

SCANS_TO_PAY_FOR_A_RUN = 64
NO_RUN = np.frombuffer(b"", np.uint64)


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
        self._pages, self._similarities = np.empty(64, np.int64), np.empty(64, np.float64)

    def by_pages(self, inputs: Inputs, workers: int) -> Matches:
        plan = Plan(stored_rules(self._tables.manifest.meta["rules"]), limits=inputs.options.limits, digests=False)
        pages = (record for record in inputs.records() if record.is_page)
        matches: list[Match] = []
        failures = []
        for batch in sketch_stream(pages, plan, workers):
            self._expect(len(batch))
            values, sketches = shorten(batch.signatures), np.empty((len(batch.keys), 2), np.uint64)
            sketches[:, 0], sketches[:, 1] = batch.keys, batch.words
            for record, error, slots in zip(batch.records, batch.errors, batch.slots, strict=True):
                if error is None:
                    matches += self._matches(record.id, slots, values, sketches)
                else:
                    failures.append(Failure(record.id, record.source, record.record, error))
        return Matches(matches, failures)

    def by_id(self, id: str) -> Matches:
        tables, serial = self._tables, self._serial_of(id)
        regions = tables.pages[serial]
        held = regions != NO_REGION
        slots = np.where(held, np.cumsum(held) - 1, NO_REGION).astype(np.int32)
        values, sketches = tables.signatures[regions[held]], tables.sketches[regions[held]]
        return Matches(self._matches(id, slots, values, sketches, without=serial), [])

    def _serial_of(self, id: str) -> int:
        tables = self._tables
        digest = hashlib.md5(id.encode("utf-8", "replace"), usedforsecurity=False).digest()
        lookup = np.uint64(int.from_bytes(digest[8:], "little"))  # as DuckDB's md5_number_lower
        banded = tables.manifest.banded
        serials = (banded + np.flatnonzero(tables.names[banded:, 0] == lookup)).tolist()
        for run in tables.runs:
            serials += (run[run.searchsorted(lookup & ~LOW) : run.searchsorted(lookup | LOW)] & LOW).tolist()
        for serial in serials:
            if not tables.retired[serial] and tables.id_of(serial) == id:
                return int(serial)
        raise UnknownPageError(f"The index has no current page with the id {id!r}; give it as `add` printed it.")

    def _expect(self, queries: int) -> None:
        if self._scan_from == 0:
            self._scans += queries
            if self._scans > SCANS_TO_PAY_FOR_A_RUN:
                live = np.flatnonzero(~self._tables.retired)
                self._shape = choose_bands(self._threshold)
                column = self._tables.pages[:, self._region]
                self._runs = [temporary_run(self._tables.signatures, column, live, *self._shape)]
                self._scan_from = len(column)

    def _matches(
        self,
        query: str,
        slots: NDArray[np.int32],
        values: NDArray[np.uint16],
        sketches: NDArray[np.uint64],
        without: int | None = None,
    ) -> list[Match]:
        tables, slot = self._tables, slots.item(self._region)
        if slot == NO_REGION or not sketches.item(slot, 1):
            return []
        count = self._find(values[slot], sketches[slot])
        if not count:
            return []
        pages = self._pages[:count]
        if count > 1:
            pages = pages[np.lexsort((pages, -self._similarities[:count]))]
        if without is not None:
            pages = pages[pages != without]
        pages = pages[: self._top]
        scores = estimate_regions(tables.pages, pages, tables.signatures, tables.sketches, slots, values, sketches)
        return [
            Match(query, tables.id_of(page), row[self._region], dict(zip(REGIONS, row, strict=True)))
            for page, row in zip(pages.tolist(), scores.tolist(), strict=True)
        ]

    def _find(self, values: NDArray[np.uint16], sketch: NDArray[np.uint64]) -> int:
        tables, count = self._tables, 0
        scan_from = self._scan_from
        for run in self._runs or [NO_RUN]:
            count = find(
                run,
                *self._shape,
                scan_from,
                tables.pages,
                self._region,
                tables.retired,
                tables.signatures,
                tables.sketches,
                values,
                sketch,
                self._threshold,
                self._pages,
                self._similarities,
                count,
            )
            scan_from = len(tables.pages)
        if count > len(self._pages):
            self._pages, self._similarities = np.empty(2 * count, np.int64), np.empty(2 * count, np.float64)
            return self._find(values, sketch)
        return count
