"""The server's answers, from an index that others may be writing to.

Those that take long to work out are kept while the index stays the same, and renewed in the background.
"""

import asyncio
import re
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from typing import Generic, TypeVar

from anyio.to_thread import run_sync

from lshdedup.changes.history import Version, page_with_history
from lshdedup.errors import LshdedupError, PageError, UnknownPageError
from lshdedup.index.clusters.stored import stored_corpus
from lshdedup.index.ingest.rereading import search_stored
from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.passages import PassageSearch
from lshdedup.index.search.queries import Match, QueryInputs, stored_id
from lshdedup.index.search.similar import Search
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import StoredPage, read_open_outages, read_pages
from lshdedup.index.store.shared import SharedStore
from lshdedup.matching.decisions import decide
from lshdedup.pages import Page
from lshdedup.settings import REGIONS, Clustering, Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions, valid_text
from lshdedup.web.pairs import excerpts
from lshdedup.web.server.requests import SearchQuery, SimilarQuery
from lshdedup.web.survey import Survey, try_thresholds
from lshdedup.web.texts import ShownPage, read_records, read_stored
from lshdedup.web.views import Containing, FieldChange, Found, Outage, PageView, RegionChange, Revision, Thresholds

Query = str | Page  # the id of a stored page, or a page in memory; never a path

FEW_PAGES = 10_000
VERSIONS_SHOWN = 50
VERSION_CHARACTERS = 100_000  # of each diff in a history
MARKUP = re.compile(r"[\s\ufeff]*<[!?a-z]", re.IGNORECASE)
NAME = re.compile(r"[!-~]+|\S*/\S*")  # a lone id, URL or path
NEEDS_URL = "This index reads some sites by selectors of their own. If the page is from one, give its URL."
COMMON_SHOWN = 5
QUOTED_CHARACTERS = 200

Value = TypeVar("Value")
Edition = tuple[object, object]  # of an index: its lineage, within which an old result may stand in, and its state

PATIENCE_SECONDS = 3.0  # a result that takes less than this is worth waiting for
REST = 4  # a slower one is renewed only after so many times as long as it took, which leaves the cores to the writer

one_at_a_time = threading.Lock()  # each job may use all the workers and all the memory allowed


class LiveIndex:
    def __init__(self, store: Store, clustering: Clustering, limits: Limits) -> None:
        self.store, self.clustering, self.limits = store, clustering, limits
        self.tables = CurrentTables(store)
        self.shared = SharedStore(store)  # for short reads
        self.is_stopping = lambda: False
        # Each parse takes a process. Finding a page in a dump may take long, so queries do not queue behind that.
        self._parsers, self._rereaders = (threading.Semaphore(clustering.workers) for _ in range(2))

    def edition(self) -> Edition:
        """The epoch is another once the index was built anew, migrated or purged. A small one is always waited for."""
        tables = self.tables.get()
        state = tables.manifest.meta["epoch"], tables.manifest.meta["history"]
        return state if len(tables.pages) <= FEW_PAGES else state[0], state

    def _turn(self, query: Query) -> AbstractContextManager[object]:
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
        with stored_corpus(self.store, self._go_on) as (corpus, _):
            return Survey(corpus, decide(corpus, clustering, progress=self._go_on), clustering)

    def thresholds(self) -> Thresholds:
        with stored_corpus(self.store, self._go_on) as (corpus, _):
            survey = Survey(corpus, decide(corpus, self.clustering, progress=self._go_on), self.clustering)
            return try_thresholds(corpus, survey, self._go_on)

    def _go_on(self, *progress: object) -> None:
        if self.is_stopping():
            raise LshdedupError("The server is stopping.")

    def read(self, *pages: Query) -> tuple[ShownPage, ShownPage]:
        ids = [id for id in pages if isinstance(id, str)]
        found = read_pages(self.shared, ids) if ids else {}
        if unknown := [id for id in ids if id not in found]:
            raise UnknownPageError(f"The index has no page with the id {unknown[0]!r}; give it as `add` printed it.")
        stored = self._read_stored(found) if found else {}
        a, b = (stored[page] if isinstance(page, str) else self._parse(page) for page in pages)
        return a, b

    def _parse(self, query: Page) -> ShownPage:
        records = Inputs(query, ReadOptions(limits=self.limits)).records()
        with self._turn(query):
            [reading] = read_records(records, Plan(self.tables.get().rules, limits=self.limits), 1)
        if reading.texts is None:
            raise PageError(f"The query cannot be read: {reading.side.missing}")
        return replace(reading, side=replace(reading.side, id=None))

    def similar(self, query: Query, asked: SimilarQuery, tables: Tables | None = None) -> list[Match]:
        tables, usual = tables or self.tables.get(), 0 if asked.nearest else self.clustering.threshold
        threshold = usual if asked.threshold is None else asked.threshold
        search = Search(tables, threshold, asked.nearest or asked.top, REGIONS.index(asked.region))
        if isinstance(query, str):
            return list(search.by_id(stored_id(self.shared, tables, query)))
        with self._turn(query):
            found = search.by_inputs(QueryInputs(query, limits=self.limits, workers=1))
        if found.failures:
            raise PageError(f"The query cannot be read: {found.failures[0].reason}.")
        return list(found)

    def containing(self, query: Query, top: int, min_covered: float = 0.0) -> Containing:
        search = PassageSearch(tables := self.tables.get(), self.store.name, top, min_covered)
        with self._turn(query):
            if isinstance(query, str):
                search_stored(search, self.shared, tables, query, self.limits)
            else:
                search.by_inputs(QueryInputs(query, limits=self.limits, workers=1))
        if (found := search.result).failures:
            reason = found.failures[0].reason
            raise PageError(f"{reason[:1].upper()}{reason[1:]}.")
        notes = [
            f"A passage stands on about {common.pages:,} pages, and some that share only such common text were left out"
            + (f": “{common.text[:QUOTED_CHARACTERS]}”" if common.text else ".")
            for common in found.common[:COMMON_SHOWN]
        ]
        if found.uncovered:
            notes.append(
                f"Pages from an earlier version of lshdedup could not be searched for passages: {found.uncovered:,}. "
                "`lshdedup migrate`, or their next visit, adds them."
            )
        return Containing(list(found), notes)

    def search(self, asked: SearchQuery) -> Found:
        """The one search box: what its input is, what it finds, and why if that is nothing."""
        query = asked.page(self.limits) if asked.typed is None else self._meant(valid_text(asked.typed), asked)
        found = self._found(query, asked)
        if found.matches or found.passages or isinstance(query, str):
            return found
        if asked.typed and query.html:  # Markdown may begin with a tag too
            as_text = self._found(Page("query", text=query.html), asked)
            if as_text.matches or as_text.passages:
                return as_text
        if not self._parse(query).side.words[asked.region]:
            found.notes.append(f"The query has no words in {asked.region}.")
        if query.html is not None and not query.url and self.tables.get().rules.sites:
            found.notes.append(NEEDS_URL)
        return found

    def _meant(self, typed: str, asked: SearchQuery) -> Query:
        tables, is_markup = self.tables.get(), MARKUP.match(typed)
        is_stored = any(tables.find_serial(id) is not None for id in (typed, typed.strip()))
        if is_stored or (NAME.fullmatch(typed.strip()) and not is_markup):
            return typed
        return Page("query", html=typed, url=asked.address()) if is_markup else Page("query", text=typed)

    def _found(self, query: Query, asked: SearchQuery) -> Found:
        matches, parts = self.similar(query, asked), Containing([], [])
        whole = {match.id for match in matches}
        if asked.region == "main":
            try:
                parts = self.containing(query, asked.top + len(whole))
            except LshdedupError as error:  # the matches stand, and the nearest pages have any short passage too
                parts = Containing([], [] if asked.nearest else [str(error)])
        others = [match for match in parts.matches if match.id not in whole][: asked.top]
        if isinstance(query, str):
            return Found("id", stored_id(self.shared, self.tables.get(), query), matches, others, parts.notes)
        return Found("text" if query.html is None else "html", None, matches, others, parts.notes)

    def _read_stored(self, pages: dict[str, StoredPage]) -> dict[str, ShownPage]:
        with self._rereaders:
            return read_stored(self.shared, pages, Plan(self.tables.get().rules, limits=self.limits), 1)


def _revision(version: Version) -> Revision:
    diffs = [RegionChange(diff.region, excerpts(diff.pieces, VERSION_CHARACTERS)[0]) for diff in version.diffs]
    edits = [FieldChange(edit.field, excerpts(edit.pieces, VERSION_CHARACTERS)[0]) for edit in version.edits]
    change = version.at, version.change, version.regions, version.similarity
    return Revision(*change, version.fingerprint, diffs, edits, version.location)


class Refreshing(Generic[Value]):
    """For use from one event loop. Waiting for a result holds no thread, so searches go on meanwhile."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._last: tuple[Value, Edition, float, float] | None = None  # with when it was begun, and how long it took
        self._running: asyncio.Task[None] | None = None

    async def get(self, edition: Edition) -> tuple[Value, bool]:
        """The value for this edition or, if that is slow to make, an older one of the same lineage and True."""
        asked = time.monotonic()
        while True:
            if self._last:
                value, its, started, seconds = self._last
                if its == edition or started >= asked:
                    return value, False
                if its[0] == edition[0] and seconds > PATIENCE_SECONDS:
                    if asked > started + (1 + REST) * seconds:
                        self._start(edition)
                    return value, True
            await asyncio.shield(self._start(edition))

    def _start(self, edition: Edition) -> asyncio.Task[None]:
        def renew() -> None:
            with one_at_a_time:
                started = time.monotonic()
                self._last = self._make(), edition, started, time.monotonic() - started

        if self._running is None or self._running.done():
            self._running = asyncio.create_task(run_sync(renew, abandon_on_cancel=True))
        return self._running
