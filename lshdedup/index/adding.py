"""`add`: from inputs to page versions."""

from collections.abc import Iterator
from contextlib import closing

import pyarrow as pa

from lshdedup.index.completion import Census
from lshdedup.index.feed import Feed
from lshdedup.index.recognition import recognise
from lshdedup.index.rows import ADDITION_SCHEMA, Additions, Failure
from lshdedup.pages import Record
from lshdedup.progress import Progress
from lshdedup.results import spilled
from lshdedup.sketches.batch import Plan
from lshdedup.sources import Inputs
from lshdedup.workers import sketch_stream


class Adding:
    """One run. It goes in rounds, each of which reads and sketches with the database closed, and then commits."""

    def __init__(self, feed: Feed, inputs: Inputs, keep_text: bool, progress: Progress) -> None:
        self._feed, self._inputs, self._progress = feed, inputs, progress
        self._plan = Plan(feed.rules, limits=inputs.options.limits, text=keep_text)
        self._skipped = self._bytes = 0
        self._exhausted = False
        self._failures: list[Failure] = []

    def run(self, complete: bool) -> Additions:
        feed, census = self._feed, Census(self._feed.at)
        records = census.watch(self._inputs.records()) if complete else self._inputs.records()
        rows = spilled(self._rounds(recognise(records, feed, self._plan.limits, self._plan.text)), ADDITION_SCHEMA)
        if complete and (missing := census.missing(feed.store, rows["id"])):
            for record in missing:
                feed.put_gone(record)
            rows = pa.concat_tables([rows, feed.flush()])
        return Additions(rows, self._failures, self._skipped, census.in_doubt)

    def _rounds(self, visits: Iterator[tuple[Record, int | None]]) -> Iterator[pa.Table]:
        feed = self._feed
        while not self._exhausted:
            with closing(sketch_stream(self._round(visits), self._plan, feed.store.workers)) as stream:
                for sketches in stream:
                    feed.visits.fill(sketches)
                    self._show_progress()
            self._failures += feed.visits.failures
            yield feed.flush(more_to_come=not self._exhausted)

    def _round(self, visits: Iterator[tuple[Record, int | None]]) -> Iterator[Record]:
        """The records that need parsing, until a commit is due."""
        batch = self._feed.visits
        for taken, (record, known) in enumerate(visits, 1):
            self._bytes += record.size
            if known is not None:
                batch.put_known(record, known)
            elif record.kind == "skipped":
                self._skipped += 1
            elif record.kind == "gone":
                batch.put_gone(record)
            else:
                batch.expect(record)
                yield record
            if taken % 32 == 0:
                if known is not None:
                    self._show_progress()
                if self._feed.due:
                    return
        self._exhausted = True

    def _show_progress(self) -> None:
        # Dumps may be compressed, and page files are listed long before they are parsed.
        self._progress("Adding", min(self._bytes, self._inputs.bytes_read), self._inputs.total_bytes)
