"""The server's answers, from an index that others may be writing to."""

import threading
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from lshdedup.changes.history import Version, page_with_history
from lshdedup.errors import PageError, UnknownPageError
from lshdedup.index.clusters.stored import stored_corpus
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import StoredPage, read_open_outages, read_pages
from lshdedup.index.store.shared import SharedStore
from lshdedup.matching.decisions import decide
from lshdedup.pages import Page
from lshdedup.progress import silent
from lshdedup.settings import Clustering, Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sources import Inputs, ReadOptions
from lshdedup.web.cutting import excerpts
from lshdedup.web.server.refreshing import Edition
from lshdedup.web.survey import Survey
from lshdedup.web.texts import ShownPage, read_records, read_stored
from lshdedup.web.thresholds import try_thresholds
from lshdedup.web.views import FieldChange, Outage, PageView, RegionChange, Revision, Thresholds

Query = str | Page  # the id of a stored page, or a page in memory; never a path

FEW_PAGES = 10_000
VERSIONS_SHOWN = 50
VERSION_CHARACTERS = 100_000  # of each diff in a history


class LiveIndex:
    def __init__(self, store: Store, clustering: Clustering, limits: Limits) -> None:
        self.store, self.clustering, self.limits = store, clustering, limits
        self.tables = CurrentTables(store)
        self.shared = SharedStore(store)  # for short reads
        # Each parse takes a process. Finding a page in a dump may take long, so queries do not queue behind that.
        self._parsers, self._rereaders = (threading.Semaphore(clustering.workers) for _ in range(2))

    def edition(self) -> Edition:
        """The epoch is another once the index was built anew, migrated or purged. A small one is always waited for."""
        tables = self.tables.get()
        state = tables.manifest.meta["epoch"], tables.manifest.meta["history"]
        return state if len(tables.pages) <= FEW_PAGES else state[0], state

    def turn(self, query: Query) -> AbstractContextManager[object]:
        """To be held while the page is read."""
        return self._rereaders if isinstance(query, str) else nullcontext() if query.html is None else self._parsers

    def page(self, id: str) -> PageView:
        """A stored page: the text of each region, and its history."""
        page, history, versions = page_with_history(self.shared, id, VERSIONS_SHOWN)
        reading = self._read_stored({id: page})[id]
        outage = next((Outage(*row) for row in read_open_outages(self.shared, id)), None)
        return PageView(reading.side, page.site, reading.texts, list(map(_revision, history)), versions, outage)

    def survey(self, threshold: float) -> Survey:
        clustering = replace(self.clustering, threshold=threshold)
        with stored_corpus(self.store) as (corpus, _):
            return Survey(corpus, decide(corpus, clustering), clustering)

    def thresholds(self) -> Thresholds:
        with stored_corpus(self.store) as (corpus, _):
            survey = Survey(corpus, decide(corpus, self.clustering), self.clustering)
            return try_thresholds(corpus, survey, silent)

    def read(self, *pages: Query) -> tuple[ShownPage, ShownPage]:
        ids = [id for id in pages if isinstance(id, str)]
        found = read_pages(self.shared, ids) if ids else {}
        if unknown := [id for id in ids if id not in found]:
            raise UnknownPageError(f"The index has no page with the id {unknown[0]!r}; give it as `add` printed it.")
        stored = self._read_stored(found) if found else {}
        a, b = (stored[page] if isinstance(page, str) else self.parse(page) for page in pages)
        return a, b

    def parse(self, query: Page) -> ShownPage:
        records = Inputs(query, ReadOptions(limits=self.limits)).records()
        with self.turn(query):
            [reading] = read_records(records, Plan(self.tables.rules, limits=self.limits), 1)
        if reading.texts is None:
            raise PageError(f"The query cannot be read: {reading.side.missing}")
        return replace(reading, side=replace(reading.side, id=None))

    def _read_stored(self, pages: dict[str, StoredPage]) -> dict[str, ShownPage]:
        with self._rereaders:
            return read_stored(self.shared, pages, Plan(self.tables.rules, limits=self.limits), 1)


def _revision(version: Version) -> Revision:
    diffs = [RegionChange(diff.region, excerpts(diff.pieces, VERSION_CHARACTERS)[0]) for diff in version.diffs]
    edits = [FieldChange(edit.field, excerpts(edit.pieces, VERSION_CHARACTERS)[0]) for edit in version.edits]
    change = version.at, version.change, version.regions, version.similarity
    return Revision(*change, version.fingerprint, diffs, edits, version.location)
