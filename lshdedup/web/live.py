"""The server's answers, from an index that others may be writing to."""

import threading
from concurrent.futures import Future
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from lshdedup.errors import PageError
from lshdedup.index import Index
from lshdedup.index.errors import UnknownPageError
from lshdedup.index.pages import StoredPage
from lshdedup.index.rows import Match
from lshdedup.pages import Page
from lshdedup.progress import silent
from lshdedup.settings import Limits
from lshdedup.sources import Inputs, ReadOptions
from lshdedup.web.clustering import Clustering
from lshdedup.web.pairs import excerpts, pair_of
from lshdedup.web.readings import Reading, read_records, read_stored
from lshdedup.web.survey import Survey
from lshdedup.web.thresholds import try_thresholds
from lshdedup.web.views import PageView, Pair, RegionChange, Revision, Thresholds

Query = str | Page  # the id of a stored page, or a page in memory; never a path

VERSIONS_SHOWN = 50


class LiveIndex:
    def __init__(self, index: Index, clustering: Clustering, limits: Limits) -> None:
        self.index, self.clustering, self.limits = index, clustering, limits
        # Each parse takes a process. Finding a page in a dump may take long, so queries do not queue behind that.
        self._parsers, self._rereaders = (threading.Semaphore(clustering.workers) for _ in range(2))
        self._lookups = _Lookups(index)

    def similar(self, query: Query, threshold: float, top: int, region: str) -> list[Match]:
        if isinstance(query, str):
            return list(self.index.similar(id=query, threshold=threshold, top=top, region=region))
        with self._parser(query):
            found = self.index.similar(
                query, threshold=threshold, top=top, region=region, limits=self.limits, workers=1
            )
        if found.failures:
            raise PageError(f"The query cannot be read: {found.failures[0].reason}.")
        return list(found)

    def compare(self, a: Query, b: Query, region: str) -> Pair:
        stored = self._read_stored(self._lookups.get([query for query in (a, b) if isinstance(query, str)]))
        first, second = (stored[query] if isinstance(query, str) else self._read(query) for query in (a, b))
        return pair_of(first, second, region)

    def page(self, id: str) -> PageView:
        [page] = self._lookups.get([id])
        reading, history = self._read_stored([page])[id], self.index.history(id)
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

    def survey(self, threshold: float) -> Survey:
        with self.clustering.corpus_of(self.index) as corpus:
            return Survey(corpus.pages, self.clustering.decide(corpus, threshold), threshold, corpus.exact)

    def thresholds(self) -> Thresholds:
        threshold, decide = self.clustering.threshold, self.clustering.decide
        with self.clustering.corpus_of(self.index) as corpus:
            return try_thresholds(corpus, decide(corpus, threshold), threshold, decide, silent)

    def _parser(self, query: Page) -> AbstractContextManager[object]:
        return nullcontext() if query.html is None else self._parsers

    def _read(self, query: Page) -> Reading:
        records = Inputs(query, ReadOptions(limits=self.limits)).records()
        with self._parser(query):
            [(reading, _)] = read_records(records, self.index.rules, self.limits, 1)
        if reading.texts is None:
            raise PageError(f"The query cannot be read: {reading.side.missing}")
        return replace(reading, side=replace(reading.side, id=None))

    def _read_stored(self, pages: list[StoredPage]) -> dict[str, Reading]:
        with self._rereaders:
            return read_stored(pages, self.index.rules, self.limits, 1)


class _Lookups:
    """Reads stored pages. The database serves one caller at a time, so all who wait for it share the next read."""

    def __init__(self, index: Index) -> None:
        self._index = index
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
                    answer.set_result(self._index.pages(wanted))
                except Exception as error:
                    answer.set_exception(error)
        found = answer.result()
        for id in ids:
            if id not in found:
                raise UnknownPageError(f"The index has no page with the id {id!r}; give it as `add` printed it.")
        return [found[id] for id in ids]
