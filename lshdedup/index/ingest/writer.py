"""The one way by which records become page versions: in rounds, each of which ends with a durable commit."""

import hashlib
import json
import os
import time
from array import array
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial
from operator import attrgetter
from typing import TypeVar

import pyarrow as pa

from lshdedup.errors import LshdedupError
from lshdedup.index.ingest.bursts import in_bursts
from lshdedup.index.ingest.missing import Coverage
from lshdedup.index.ingest.rows import ADDITION_SCHEMA, Additions
from lshdedup.index.ingest.unchanged import find_unchanged
from lshdedup.index.ingest.visits import Visits, now
from lshdedup.index.search.freshness import compact, writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.formats import create_views
from lshdedup.index.store.meta import keeps_passages, read_meta, write_meta
from lshdedup.index.store.rules import stored_rules
from lshdedup.index.store.versions import count_waiting
from lshdedup.pages import Record
from lshdedup.progress import Progress
from lshdedup.regions.rules import Rules
from lshdedup.results import Failure, spilled
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Inputs, Source

MOST_BYTES = 384 * 2**20
MOST_RUNS = 32  # unfinished ones that are remembered
FIRST_SECONDS, MOST_SECONDS = 2.0, 16.0  # between commits: a kill loses little, and commits cost little

Item = TypeVar("Item")
Visit = tuple[Record, int | None]  # with the serial number of a stored version that has the same bytes
Sketcher = Callable[[Iterator[Record]], Generator[Sketches, None, None]]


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
        self._skipped = 0
        self._size_before = store.file.stat().st_size
        self._store, self._inputs, self._keep_text = store, inputs, keep_text
        self._at = now() if at is None else at
        self._new_rules = {} if rules is None else {"rules": rules.to_json()}
        self._new_visits = partial(Visits, self.rules, inputs.options, keep_text, self._at, at is not None)
        self._visits = self._new_visits()
        self._failures: list[Failure] = []
        self.serials = array("i")  # of the version that holds each page of `pass_through`

        self._key = _run_key(inputs.sources, (inputs.options, at, self.rules.to_json(), self.rules.version("")))
        self._stored_before, self._began, _ = json.loads(meta.get("runs", "{}")).get(self._key, (0, self._at, False))
        self._stored = 0
        self._seconds = FIRST_SECONDS
        self._deadline = time.monotonic() + self._seconds
        self._exhausted = False

    def add(self, complete: bool, progress: Progress, max_gone: float | None = None) -> Additions:
        """Write all the inputs. Pages whose bytes the index knows are not parsed."""
        inputs = self._inputs
        coverage = Coverage(self._store, self._at, max_gone) if complete else None
        plan = Plan.for_index(self.rules, inputs.options.limits, self._keep_text, self.passages, self.needs_pieces)
        records = coverage.watch(inputs.records()) if coverage else inputs.records()
        unchanged = partial(find_unchanged, store=self._store, plan=plan, began=self._began)
        if inputs.may_wait:
            records = _with_progress(records, attrgetter("size"), inputs, progress)
            rows = in_bursts(records, lambda bursts: self._write(map(unchanged, bursts), plan))
        else:
            rows = self._write([_with_progress(unchanged(records), lambda each: each[0].size, inputs, progress)], plan)
        if coverage is None:
            return Additions(rows, self._failures, self._skipped, False)
        if missing := coverage.missing(rows["id"]):
            for record in missing:
                self._visits.put_answer(record)
            rows = pa.concat_tables([rows, self._commit()])
        return Additions(rows, self._failures, self._skipped, coverage.in_doubt, coverage.vanished)

    def pass_through(self, records: Iterable[Record], sketch: Sketcher) -> Generator[Sketches, None, None]:
        """Write the records for a caller that needs the sketches of every page too, and will say which it keeps."""
        self._visits.judged = True
        self._seconds = MOST_SECONDS  # the caller's journal outlasts a kill, and each commit scans the index's ids
        self._deadline = time.monotonic() + self._seconds
        with closing(self._rounds(((record, None) for record in records), sketch)) as results:
            yield from (each for each in results if isinstance(each, Sketches))

    def _write(self, bursts: Iterable[Iterator[Visit]], plan: Plan) -> pa.Table:
        """Each burst ends with a commit."""
        sketch = partial(sketch_stream, plan=plan, workers=self._store.workers)
        results = (each for visits in bursts for each in self._rounds(visits, sketch))
        return spilled((each for each in results if isinstance(each, pa.Table)), ADDITION_SCHEMA)

    def _rounds(self, visits: Iterator[Visit], sketch: Sketcher) -> Generator[Sketches | pa.Table, None, None]:
        """Each batch of sketches, and the rows of each commit. The database is closed while pages are read."""
        self._exhausted = False
        while not self._exhausted:
            with closing(sketch(self._until_due(visits))) as stream:
                for sketches in stream:
                    self._visits.fill(sketches)
                    yield sketches
            yield self._commit()
        compact(self._store, self._size_before)
        self._size_before = self._store.file.stat().st_size

    def _until_due(self, visits: Iterator[Visit]) -> Iterator[Record]:
        """The records that need parsing, until a commit is due."""
        most_bytes = min(MOST_BYTES, self._store.memory // 5)
        for taken, (record, known) in enumerate(visits, 1):
            if known is not None:
                self._visits.put_known(record, known)
            elif not record.is_page or (record.status and not self._visits.judged):  # who judges needs cut pages too
                self._visits.put_answer(record)
            else:
                self._visits.expect(record)
                yield record
            # The clock ends a round only after a page, so that a failure and its retry are written together.
            late = taken >= 32 and record.is_page and not record.status and time.monotonic() >= self._deadline
            if late or (taken % 32 == 0 and self._visits.size >= most_bytes):
                return
        self._exhausted = True

    def _commit(self) -> pa.Table:
        repeats = max(0, self._stored_before - self._stored)
        self._stored += len(self._visits)
        with writing(self._store, more_to_come=not self._exhausted) as db:
            if self._inputs.options.every_url:
                create_views(db)  # those of an older index would take a file for a page
            rows = self._visits.write(db, repeats, self._began)
            write_meta(db, runs=self._marks(read_meta(db), not self._exhausted), **self._new_rules)
        self._failures += self._visits.failures
        self.serials.extend(self._visits.serials)
        self._skipped += self._visits.skipped
        self._visits = self._new_visits(judged=self._visits.judged)
        self._seconds = min(2 * self._seconds, MOST_SECONDS)
        self._deadline = time.monotonic() + self._seconds
        return rows

    def _marks(self, meta: dict[str, str], unfinished: bool) -> str:
        """A finished run is forgotten at the next write, since adding its files after that is a new visit."""
        others = [(key, mark) for key, mark in json.loads(meta.get("runs", "{}")).items() if mark[2]]
        marks = dict(others[-MOST_RUNS:])
        if self._key:
            marks[self._key] = max(self._stored, self._stored_before), self._began, unfinished
        return json.dumps(marks)


def _with_progress(
    items: Iterator[Item], size: Callable[[Item], int], inputs: Inputs, progress: Progress
) -> Iterator[Item]:
    done = 0
    for taken, item in enumerate(items):
        done += size(item)
        if taken % 256 == 0:  # dumps may be compressed, and page files are listed long before they are parsed
            progress("Adding", min(done, inputs.bytes_read), inputs.total_bytes)
        yield item
    progress("Adding", min(done, inputs.bytes_read), inputs.total_bytes)


def _run_key(sources: list[Source], options: object) -> str:
    if not sources or any(source.size is None for source in sources):
        return ""
    key = hashlib.sha256(repr((os.getcwd(), options)).encode())
    for source in sources:
        key.update(repr((source.path, source.size, source.modified)).encode())
    return key.hexdigest()[:32]
