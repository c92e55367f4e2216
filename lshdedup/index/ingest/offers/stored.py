"""What the last commit, of any process, says about an offered page."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.ingest.evidence import evidence_of
from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.ingest.offers.rivals import ADDED, STORED, Candidate, Compared
from lshdedup.index.search.bands import LOW, runs_with
from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.kept import MOST_SCANNED, KeptPages
from lshdedup.index.store.database import Store
from lshdedup.index.store.shared import SharedStore
from lshdedup.index.store.summaries import Summary, read_summaries
from lshdedup.matching.corpus import NO_EVIDENCE
from lshdedup.matching.mains import content_key
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.page import THIN_WORDS

MOST_EVIDENCE = 1024  # pages whose evidence is at hand; the pages of a crowd all meet the same candidates
BLOCK_ROWS, MOST_BLOCKS = 1024, 128  # summaries are read in blocks, since a query costs as much as a thousand rows


class Stored:
    """Candidates come from the search tables. The database is opened only for what those lack."""

    def __init__(self, store: Store, threshold: float, with_text: bool) -> None:
        self._store, self._threshold, self._with_text = SharedStore(store), threshold, with_text
        self._evidence, self._block = lru_cache(MOST_EVIDENCE)(self._read_evidence), lru_cache(MOST_BLOCKS)(self._read)
        self._current = CurrentTables(store)
        self._use(self._current.get())

    def refresh(self) -> None:
        if (tables := self._current.get()) is not self.tables:
            if tables.manifest.meta["epoch"] != self.tables.manifest.meta["epoch"]:
                self._evidence.cache_clear()
                self._block.cache_clear()
            self._use(tables)

    def _use(self, tables: Tables) -> None:
        self.tables, self._kept = tables, KeptPages.of_tables(tables, self._threshold)
        self._added = runs_with(tables, tables.unjudged, self._threshold) if tables.unjudged.any() else None

    def summary_of(self, serial: int) -> Summary | None:
        start = serial - serial % BLOCK_ROWS
        return self._block(range(start, min(start + BLOCK_ROWS, len(self.tables.pages)))).get(serial)

    def is_kept(self, page: Summary) -> bool:
        """Whether an offer or a run kept this version. If that happened long after it was stored, it may be missed."""
        withdrawn = self._kept.withdrawn
        return page.kept_as is not None and page.kept_as < len(withdrawn) and not withdrawn[page.kept_as]

    def candidates(self, page: Offered, keys: NDArray[np.uint64]) -> Iterator[Candidate]:
        kept, tables = self._kept, self.tables
        for number in kept.runs.pages_under(keys, MOST_SCANNED):
            main, _, _, guard, label, content = kept.rows.item(number)
            if not kept.withdrawn[number]:
                yield page.estimate(tables.signatures, main, guard, content), label == page.label, STORED + number
        if self._added:
            runs, shape = self._added
            keys = np.append(page.signatures.band_keys([page.main], *shape), page.content & ~LOW)
            for serial in filter(tables.unjudged.item, runs.pages_under(keys, MOST_SCANNED)):
                main, content = tables.pages.item(serial, MAIN), tables.contents.item(serial)
                yield page.estimate(tables.signatures, main, page.guard, content), False, ADDED + serial

    def rival(self, rank: int) -> Compared | None:
        """None for a version without a main, or one that was removed a moment ago."""
        serial = rank - ADDED if rank >= ADDED else self._kept.rows["serial"].item(rank)
        main = self.tables.pages.item(serial, MAIN) if rank >= ADDED else self._kept.rows["main"].item(rank)
        if main == NO_REGION:
            return None
        tables, evidence = self.tables, self._evidence(serial)
        if len(evidence) and tables.signatures.words[main] >= THIN_WORDS and not tables.retired[serial]:
            id, guard, content, text = tables.id_of(serial), 0, tables.contents.item(serial), 0
        elif page := self.summary_of(serial):
            id, guard, content = page.id, page.guard, content_key(page.sha256 or b"")
            text = 0 if len(evidence) else page.text_key
        else:
            return None
        return Compared(id, tables.signatures, main, evidence, guard, content, text, serial)

    def _read(self, serials: range) -> dict[int, Summary]:
        with self._store.read() as db:
            return read_summaries(db, serials, self._with_text)

    def _read_evidence(self, serial: int) -> Evidence:
        if not (found := self.tables.evidence_of([serial])):
            with self._store.read() as db:
                found = evidence_of(db, [serial])
        return found.get(serial, NO_EVIDENCE)
