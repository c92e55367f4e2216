"""What the last commit, of any process, says about an offered page."""

import logging
from collections.abc import Iterator
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.evidence import evidence_of
from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.ingest.offers.rivals import ADDED, STORED, Candidate, Compared
from lshdedup.index.ingest.offers.row_cache import RowCache
from lshdedup.index.search.bands import BANDED_THRESHOLD, BANDS, LOW, ROWS
from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.kept import MOST_SCANNED, KeptPages
from lshdedup.index.search.siblings import siblings_of
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence, has_texts
from lshdedup.index.store.kept import kept_names, kept_numbers
from lshdedup.index.store.shared import SharedStore
from lshdedup.index.store.summaries import Summary, read_summaries
from lshdedup.matching.corpus import NO_EVIDENCE
from lshdedup.matching.rows import advice_without_evidence
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION, Plan
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import THIN_WORDS

MOST_EVIDENCE = 1024  # pages whose evidence is at hand; the pages of a crowd all meet the same candidates


class Stored:
    """Candidates come from the search tables. The database is opened only for what those lack."""

    def __init__(self, store: Store, plan: Plan, threshold: float) -> None:
        self._threshold = threshold
        self._current, self._shared = CurrentTables(store), SharedStore(store)
        self._summaries = RowCache(self._shared, partial(read_summaries, with_text=plan.text))
        self._names = RowCache(self._shared, kept_names)
        self._numbers = RowCache(self._shared, kept_numbers)
        with store.read() as db:
            self._has_texts = has_texts(db)
            if count := count_without_evidence(db):
                logging.getLogger("lshdedup").warning("lshdedup: %s", advice_without_evidence(count))
        self._evidence = lru_cache(MOST_EVIDENCE)(self._read_evidence)
        self._use(self._current.get())

    def refresh(self) -> None:
        if (tables := self._current.get()) is not self._tables:
            if tables.manifest.meta["epoch"] != self._tables.manifest.meta["epoch"]:
                self._evidence.cache_clear()
                for cache in (self._summaries, self._names, self._numbers):
                    cache.clear()
            self._use(tables)

    def let_go(self) -> None:
        self._shared.let_go()

    def serial_of(self, id: str) -> int | None:
        """That of the page's live version."""
        return self._tables.find_serial(id)

    def summary_of(self, serial: int) -> Summary | None:
        return self._summaries.get(serial, len(self._tables.pages))

    def is_kept(self, serial: int) -> bool:
        """Whether an offer or a run kept this version. If that happened long after it was stored, it may be missed."""
        number, withdrawn = self._numbers.get(serial, len(self._tables.pages)), self._kept.withdrawn
        return number is not None and number < len(withdrawn) and not withdrawn[number]

    def candidates(self, page: Offered, keys: NDArray[np.uint64], least: float) -> Iterator[Candidate]:
        kept, tables = self._kept, self._tables
        for number in kept.runs.pages_under(keys, MOST_SCANNED):
            main, _, guard, label, content = kept.rows.item(number)
            guess = page.estimate(tables.signatures, main, content)
            if guess >= least and (guard == page.guard or content == page.content) and not kept.withdrawn[number]:
                yield Candidate(guess, label == page.label, STORED, number)
        if self._has_added:
            serials = self._scanned
            if self._threshold >= BANDED_THRESHOLD:
                keys = np.append(page.main.band_keys([0], BANDS, ROWS), page.content & ~LOW)
                if added := [
                    serial for serial in tables.runs.pages_under(keys, MOST_SCANNED) if tables.unjudged[serial]
                ]:
                    serials = np.union1d(serials, added)
            guesses = page.main.estimates(np.zeros_like(serials), tables.signatures, tables.pages[serials, MAIN])
            guesses[tables.contents[serials] == page.content] = 1
            likely = guesses >= least
            for serial, guess in zip(serials[likely].tolist(), guesses[likely].tolist(), strict=True):
                yield Candidate(guess, False, ADDED, serial)

    def rival(self, candidate: Candidate) -> Compared | None:
        """None if it was removed a moment ago."""
        if candidate.kind == ADDED:
            return self._live(candidate.number)
        if name := self._names.get(candidate.number, len(self._kept.rows)):
            row = self._kept.rows[candidate.number]
            return self._compared(*name, int(row["main"]), int(row["content"]))
        return None

    def siblings(self, serial: int) -> list[Compared]:
        return [page for each in siblings_of(self._tables, [serial]).tolist() if (page := self._live(each))]

    def _live(self, serial: int) -> Compared | None:
        tables = self._tables
        return self._compared(
            tables.id_of(serial), serial, tables.pages.item(serial, MAIN), tables.contents.item(serial)
        )

    def _compared(self, id: str, serial: int, main: int, content: int) -> Compared | None:
        if main == NO_REGION:
            return None
        signatures, evidence = self._tables.signatures, self._evidence(serial)
        if evidence is not None and signatures.words[main] >= THIN_WORDS:
            return Compared(id, signatures, main, evidence, 0, content, serial=serial)
        if not (summary := self.summary_of(serial)):
            return None
        if evidence is None:
            return Compared(id, signatures, main, NO_EVIDENCE, 0, content, summary.text_key, serial)
        return Compared(id, signatures, main, evidence, summary.guard, content, serial=serial)

    def _use(self, tables: Tables) -> None:
        self._tables, self._kept = tables, KeptPages.of_tables(tables, self._threshold)
        self._has_added = bool(tables.unjudged.any())
        # As in `similar`, a lower threshold scans every page.
        self._scanned = np.flatnonzero(tables.unjudged) if self._threshold < BANDED_THRESHOLD else np.empty(0, np.int64)

    def _read_evidence(self, serial: int) -> Evidence | None:
        if found := self._tables.evidence_of([serial]):
            return found[serial]
        if not self._has_texts:
            return None
        with self._shared.read() as db:
            return evidence_of(db, [serial]).get(serial)
