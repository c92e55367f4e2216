"""The server's answers, from an index that others may be writing to."""

import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from lshdedup.changes.history import page_history
from lshdedup.clusters.stored import stored_corpus
from lshdedup.errors import PageError, UnknownPageError
from lshdedup.matching.decisions import decide
from lshdedup.matching.options import Clustering
from lshdedup.pages import Page
from lshdedup.progress import silent
from lshdedup.search.freshness import CurrentTables
from lshdedup.search.queries import NO_FIELDS
from lshdedup.search.rows import Match
from lshdedup.search.similar import Search
from lshdedup.settings import REGIONS, Limits
from lshdedup.sources import Inputs, ReadOptions
from lshdedup.store.database import Store
from lshdedup.store.pages import StoredPage, read_pages
from lshdedup.web.clusters import ClusterList
from lshdedup.web.pairs import excerpts, pair_of
from lshdedup.web.server.refreshing import Edition
from lshdedup.web.texts import ShownPage, read_records, read_stored
from lshdedup.web.thresholds import try_thresholds
from lshdedup.web.views import PageView, Pair, RegionChange, Revision, Thresholds

Query = str | Page  # the id of a stored page, or a page in memory; never a path

VERSIONS_SHOWN = 50


class LiveIndex:
    def __init__(self, store: Store, clustering: Clustering, limits: Limits) -> None:
        self.store, self.clustering, self.limits = store, clustering, limits
        self.tables = CurrentTables(store)
        # Each parse takes a process. Finding a page in a dump may take long, so queries do not queue behind that.
        self._parsers, self._rereaders = (threading.Semaphore(clustering.workers) for _ in range(2))
        self._lookups = _Lookups(store)

    def edition(self) -> Edition:
        """A generation's number would not do, since an index that is built anew counts from the start again."""
        meta = self.tables.get().manifest.meta
        return Edition(meta["epoch"], meta["history"])

    def similar(self, query: Query, threshold: float, top: int, region: str) -> list[Match]:
        search = Search(self.tables.get(), threshold, top, REGIONS.index(region))
        if isinstance(query, str):
            return list(search.by_id(query))
        with self._parser(query):
            found = search.by_inputs(query, NO_FIELDS, self.limits, workers=1)
        if found.failures:
            raise PageError(f"The query cannot be read: {found.failures[0].reason}.")
        return list(found)

    def compare(self, a: Query, b: Query, region: str) -> Pair:
        stored = self._read_stored(self._lookups.get([query for query in (a, b) if isinstance(query, str)]))
        first, second = (stored[query] if isinstance(query, str) else self._read(query) for query in (a, b))
        return pair_of(first, second, region)

    def page(self, id: str) -> PageView:
        [page] = self._lookups.get([id])
        reading, history = self._read_stored([page])[id], page_history(self.store, id)
        revisions = [
            Revision(
                at=version.at,
                change=version.change,
                regions=version.regions,
                similarity=version.similarity,
                fingerprint=version.fingerprint,
                diffs=[RegionChange(diff.region, excerpts(diff.pieces)[0]) for diff in version.diffs],
            )
            for version in history[:VERSIONS_SHOWN]
        ]
        return PageView(reading.side, page.site, reading.texts, revisions, len(history))

    def survey(self, threshold: float) -> ClusterList:
        with stored_corpus(self.store) as (corpus, _):
            decisions = decide(corpus, replace(self.clustering, threshold=threshold))
            return ClusterList(corpus.pages, decisions, threshold, corpus.exact)

    def thresholds(self) -> Thresholds:
        with stored_corpus(self.store) as (corpus, _):
            return try_thresholds(corpus, decide(corpus, self.clustering), self.clustering, silent)

    def _parser(self, query: Page) -> AbstractContextManager[object]:
        return nullcontext() if query.html is None else self._parsers

    def _read(self, query: Page) -> ShownPage:
        records = Inputs(query, ReadOptions(limits=self.limits)).records()
        with self._parser(query):
            [reading] = read_records(records, self.tables.rules, self.limits, 1)
        if reading.texts is None:
            raise PageError(f"The query cannot be read: {reading.side.missing}")
        return replace(reading, side=replace(reading.side, id=None))

    def _read_stored(self, pages: list[StoredPage]) -> dict[str, ShownPage]:
        with self._rereaders:
            return read_stored(pages, self.tables.rules, self.limits, 1)


class _Lookups:
    """Reads stored pages. The database serves one caller at a time, so all who wait for it share the next read."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turn, self._joining = threading.Lock(), threading.Lock()
        self._next: tuple[set[str], Future[dict[str, StoredPage]]] | None = None

    def get(self, ids: list[str]) -> list[StoredPage]:
        if not ids:
            return []
        with self._joining:
            leads = self._next is None
            wanted, answer = self._next = self._next or (set(), Future())
            wanted.update(ids)
        if leads:
            with self._turn:
                with self._joining:
                    self._next = None
                try:
                    answer.set_result(read_pages(self._store, wanted))
                except Exception as error:
                    answer.set_exception(error)
        found = answer.result()
        for id in ids:
            if id not in found:
                raise UnknownPageError(f"The index has no page with the id {id!r}; give it as `add` printed it.")
        return [found[id] for id in ids]
