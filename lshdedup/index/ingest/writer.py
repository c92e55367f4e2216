"""The one way by which records become page versions: in rounds, each of which ends with a durable commit."""

import hashlib
import json
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import cached_property, partial
from typing import Any

import pyarrow as pa

from lshdedup.batching import batched
from lshdedup.errors import LshdedupError, PageError
from lshdedup.index.ingest.removal import Coverage
from lshdedup.index.ingest.visits import ADDITION_SCHEMA, Addition, Visits
from lshdedup.index.search.freshness import compact, writing
from lshdedup.index.store.database import Store, run_script
from lshdedup.index.store.evidence import is_complete
from lshdedup.index.store.meta import keeps_passages, read_meta, write_meta
from lshdedup.index.store.versions import HEADERS, PAGE_KINDS, count_waiting, headers_key, recent_serials
from lshdedup.pages import Record, content_hash
from lshdedup.progress import Progress
from lshdedup.regions.rules import Rules, rules_version, stored_rules
from lshdedup.results import Rows, spilled
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import Source, load
from lshdedup.sql import run

MOST_BYTES = 384 * 2**20
MOST_RUNS = 32  # unfinished ones that are remembered
FIRST_SECONDS, MOST_SECONDS = 2.0, 16.0  # between commits: a kill loses little, and commits cost little

Visit = tuple[Record, int | None]  # with the serial number of a stored version that has the same bytes
Sketcher = Callable[[Iterator[Record]], Generator[Sketches, None, None]]
LOOKUP_PAGES = 2**17  # each look-up scans a column of the whole index, so they should be few
LOOKUP_BYTES = 24 * 2**20
LOOKUP_SECONDS = 4.0  # so that pages from a slow disk or bucket reach a commit too
RECENT_BYTES = f"""
    SELECT id, serial, size, sha256, {HEADERS}, rules FROM store.versions SEMI JOIN given USING (serial)
    WHERE kind IS NOT NULL AND {{}} ORDER BY version DESC
"""
PATIENCE_SECONDS = 0.5  # a burst ends once its reader has waited so long in all
MOST_RECORDS, AHEAD_BYTES = 4096, 4 * 2**20  # that the stream may run ahead
LOOK_SECONDS = 0.002  # between looks at the queue; waking the other thread for each record would slow a fast stream


class Additions(Rows[Addition]):
    """A row for each page in the order read, then one for each page that `complete` found missing."""

    def __init__(self, table: pa.Table, visits: Visits, coverage: Coverage) -> None:
        super().__init__(Addition, table)
        self.failures = visits.failures
        self.skipped = visits.skipped  # files and records that are not pages
        self.incomplete = coverage.in_doubt  # `complete` was not applied, as an unreadable input may hold any page
        self.vanished = coverage.vanished

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows with each change."""
        return Counter({each["values"]: each["counts"] for each in self._table["change"].value_counts().to_pylist()})


class Writer:
    """Writes one run's inputs, and makes the index if need be. Given `rules` become the index's own.

    Each commit records how far the run has got. If a later run is over the same untouched files, it adds no id's
    repeats a second time.
    """

    def __init__(
        self,
        store: Store,
        inputs: Inputs,
        rules: Rules | None,
        keep_text: bool = False,
        at: int | None = None,
        passages: bool = True,
    ) -> None:
        store.create(passages)
        with store.read() as db:
            meta = read_meta(db)
            self.rules = stored_rules(meta["rules"]) if rules is None else rules
            self.needs_pieces = count_waiting(db, self.rules) > 0  # to tell an edit from a new split
        self.passages = keeps_passages(meta)
        if self.passages and not passages:
            raise LshdedupError(
                f"The index at {store.name} keeps passages; --no-passages is for a new index, so leave it out."
            )
        self._store, self._inputs, self._size_before = store, inputs, store.file.stat().st_size
        self._plan = Plan.for_index(self.rules, inputs.options.limits, keep_text, self.passages, self.needs_pieces)
        self._new_rules = {} if rules is None else {"rules": rules.to_json()}
        self._visits = Visits(self.rules, inputs.options, keep_text, at)
        self.serials = self._visits.serials  # of the version that holds each page of `pass_through`
        self._key = _run_key(inputs.sources, (inputs.options, at, self.rules.to_json(), self.rules.version("")))
        runs = json.loads(meta.get("runs", "{}"))
        self._stored_before, self._began, _ = runs.get(self._key, (0, self._visits.at, False))
        self._seconds, self._exhausted = FIRST_SECONDS, False

    def add(self, complete: bool, progress: Progress, max_gone: float | None = None) -> Additions:
        """Write all the inputs. Pages whose bytes the index knows are not parsed."""
        inputs, visits, done = self._inputs, self._visits, 0
        sketch = partial(sketch_stream, plan=self._plan, workers=self._store.workers)

        def recognised(records: Iterator[Record]) -> Iterator[Visit]:
            nonlocal done
            for taken, visit in enumerate(find_unchanged(records, self._store, self._plan, self._began)):
                done += visit[0].size
                if taken % 256 == 0:  # dumps may be compressed, and page files are listed long before they are parsed
                    progress("Adding", min(done, inputs.bytes_read), inputs.total_bytes)
                yield visit
            progress("Adding", min(done, inputs.bytes_read), inputs.total_bytes)

        def write(bursts: Iterable[Iterator[Record]]) -> pa.Table:
            results = (each for records in bursts for each in self._rounds(recognised(records), sketch))
            return spilled((each for each in results if isinstance(each, pa.Table)), ADDITION_SCHEMA)

        coverage = Coverage(self._store, visits.at, max_gone)
        records = coverage.watch(inputs.records()) if complete else inputs.records()
        rows = in_bursts(records, write) if inputs.may_wait else write([records])
        if missing := coverage.missing(rows["id"]):
            rows = pa.concat_tables([rows, write([iter(missing)])])
        return Additions(rows, visits, coverage)

    def pass_through(self, records: Iterable[Record], sketch: Sketcher) -> Generator[Sketches, None, None]:
        """Write the records for a caller that needs the sketches of every page too, and will say which it keeps."""
        self._visits.judged = True
        self._seconds = MOST_SECONDS  # the caller's journal outlasts a kill, and each commit scans the index's ids
        with closing(self._rounds(((record, None) for record in records), sketch)) as results:
            yield from (each for each in results if isinstance(each, Sketches))

    def _rounds(self, visits: Iterator[Visit], sketch: Sketcher) -> Generator[Sketches | pa.Table, None, None]:
        """Each batch of sketches, and the rows of each commit. The database is closed while pages are read."""
        self._exhausted = False
        while not self._exhausted:
            with closing(sketch(self._until_due(visits))) as stream:
                for sketches in stream:
                    self._visits.fill(sketches)
                    yield sketches
            yield self._commit()
            self._seconds = min(2 * self._seconds, MOST_SECONDS)
        compact(self._store, self._size_before)
        self._size_before = self._store.file.stat().st_size

    def _until_due(self, visits: Iterator[Visit]) -> Iterator[Record]:
        """The records that need parsing, until a commit is due."""
        most_bytes, deadline = min(MOST_BYTES, self._store.memory // 5), time.monotonic() + self._seconds
        for taken, (record, known) in enumerate(visits, 1):
            if known is not None:
                self._visits.put_known(record, known)
            elif not record.is_page or (record.status and not self._visits.judged):  # who judges needs cut pages too
                self._visits.put_answer(record)
            else:
                self._visits.expect(record)
                yield record
            # The clock ends a round only after a page, so that a failure and its retry are written together.
            late = taken >= 32 and record.is_page and not record.status and time.monotonic() >= deadline
            if late or (taken % 32 == 0 and self._visits.size >= most_bytes):
                return
        self._exhausted = True

    def _commit(self) -> pa.Table:
        with writing(self._store, more_to_come=not self._exhausted) as db:
            if self._inputs.options.every_url:
                run_script(db, "views.sql")  # the views of an older index would take a file for a page
            rows = self._visits.write(db, self._stored_before, self._began)
            # A finished run is forgotten at the next write, since adding its files after that is a new visit.
            unfinished = [(key, run) for key, run in json.loads(read_meta(db).get("runs", "{}")).items() if run[2]]
            runs = dict(unfinished[-MOST_RUNS:])
            if self._key:
                runs[self._key] = max(self._visits.written, self._stored_before), self._began, not self._exhausted
            write_meta(db, runs=json.dumps(runs), **self._new_rules)
        return rows


def _run_key(sources: list[Source], options: object) -> str:
    if not sources or any(source.size is None for source in sources):
        return ""
    key = hashlib.sha256(repr((os.getcwd(), options)).encode())
    for source in sources:
        key.update(repr((source.path, source.size, source.modified)).encode())
    return key.hexdigest()[:32]


def find_unchanged(records: Iterable[Record], store: Store, plan: Plan, began: int) -> Iterator[Visit]:
    """Recognise pages by the SHA-256 of their raw bytes, so that unchanged ones are never parsed.

    If the plan keeps text, a version whose text was not kept does not count, so that it is read once more.
    """
    limits = LOOKUP_BYTES, min(LOOKUP_PAGES, store.memory >> 13), LOOKUP_SECONDS
    for chunk in batched(records, lambda record: 0 if record.content is None else record.size, *limits):
        known: dict[str, list[Any]] = {}
        if pages := [record for record in chunk if record.kind in PAGE_KINDS]:
            since = min(began if page.at is None else page.at for page in pages) - 1
            with store.read() as db:
                query = RECENT_BYTES.format(is_complete(db, plan.text))
                for row in run(db, query, serial=recent_serials(db, [page.id for page in pages], since)):
                    known.setdefault(row[0], []).append(row[1:])
        for record in chunk:
            versions = known.get(record.id) if record.kind in PAGE_KINDS else None
            yield record, _same_bytes(record, versions, plan) if versions else None


def _same_bytes(record: Record, versions: list[Any], plan: Plan) -> int | None:
    if record.content is None and all(size != record.size for _, size, *_ in versions):
        return None  # without opening the file
    try:
        sha256 = content_hash(load(record, plan.limits))
    except PageError:
        return None  # the worker meets the same error, and reports it
    own = [sha256, headers_key(record), rules_version(plan.rules, record.kind, record.site)]
    return next((serial for serial, _, *reading in versions if reading == own), None)


def in_bursts(records: Iterable[Record], write: Callable[[Iterator[Iterator[Record]]], pa.Table]) -> pa.Table:
    """Call `write` in another thread, with the records cut into bursts wherever the stream keeps it waiting.

    The stream is read in this thread, since it may be tied to it, as a database's cursor is. If it fails or is
    interrupted, what it gave before is still written.
    """
    queue: deque[Record | None] = deque()  # None ends it
    with ThreadPoolExecutor(1, "lshdedup-add") as thread:
        result, size = thread.submit(write, _bursts(queue)), 0
        try:
            for record in records:
                size = record.size + (size if queue else 0)
                queue.append(record)
                if size >= AHEAD_BYTES or len(queue) >= MOST_RECORDS:
                    while queue and not result.done():
                        time.sleep(LOOK_SECONDS)
                if result.done():
                    break
        finally:
            queue.append(None)
    return result.result()


def _bursts(queue: deque[Record | None]) -> Iterator[Iterator[Record]]:
    yield _burst(queue)
    while not queue or queue[0] is not None:
        yield _burst(queue)


def _burst(queue: deque[Record | None]) -> Iterator[Record]:
    waited, begun = 0.0, False
    while waited < PATIENCE_SECONDS:
        if not queue:
            start = time.monotonic()
            time.sleep(LOOK_SECONDS)
            waited += begun * (time.monotonic() - start)
        elif (record := queue[0]) is None:
            return
        else:
            begun = True
            queue.popleft()
            yield record
