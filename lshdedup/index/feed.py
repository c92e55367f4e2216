"""Writing visits to an index, one durable batch after another."""

import hashlib
import json
import os
import time
from collections.abc import Sequence
from typing import Self

import pyarrow as pa

from lshdedup.index.rules import stored_rules
from lshdedup.index.store import Store, read_meta, write_meta
from lshdedup.index.tables import writing
from lshdedup.index.visits import Visits, now
from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.sketches.batch import Sketches
from lshdedup.sources import ReadOptions, Source

MOST_BYTES = 384 * 2**20
MOST_RUNS = 32  # unfinished ones that are remembered
FIRST_SECONDS, MOST_SECONDS = 2.0, 16.0  # between commits: a kill loses little, and commits cost little


class Feed:
    """Makes the index if need be. Given `rules` become the index's own, and without them its own apply.

    Each commit records how far the run has got. If a later run is over the same untouched `sources`, it adds no id's
    repeats a second time. Leaving the context without an exception flushes.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        rules: Rules | None,
        options: ReadOptions,
        *,
        sources: Sequence[Source] = (),
        keep_text: bool = False,
        at: int | None = None,
        workers: int | None = None,
        memory: int | None = None,
    ) -> None:
        self.store = Store(path, workers=workers, memory=memory)
        self.store.create()
        with self.store.read() as db:
            meta = read_meta(db)
        self.rules = stored_rules(meta["rules"]) if rules is None else rules
        self.at = now() if at is None else at
        self._new_rules = {} if rules is None else {"rules": rules.to_json()}
        self._new_visits = lambda: Visits(self.rules, options, keep_text, self.at, timed=at is not None)
        self.visits = self._new_visits()

        self._key = _run_key(sources, (options, at, self.rules.to_json(), self.rules.version("")))
        self._stored_before, self.began, _ = json.loads(meta.get("runs", "{}")).get(self._key, (0, self.at, False))
        self._stored = 0
        self._most_bytes = min(MOST_BYTES, self.store.memory // 5)
        self._seconds = FIRST_SECONDS
        self._deadline = time.monotonic() + self._seconds
        self._finished = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        if error is None and (len(self.visits) or not self._finished):
            self.flush()

    @property
    def due(self) -> bool:
        return self.visits.size >= self._most_bytes or time.monotonic() >= self._deadline

    def put(self, sketches: Sketches) -> None:
        self.visits.put(sketches)
        if self.due:
            self.flush(more_to_come=True)

    def put_gone(self, record: Record) -> None:
        self.visits.put_gone(record)

    def flush(self, more_to_come: bool = False) -> pa.Table:
        """Commit what was put, and return its rows."""
        repeats = max(0, self._stored_before - self._stored)
        self._stored += len(self.visits)
        with writing(self.store, more_to_come) as db:
            rows = self.visits.write(db, repeats, self.began)
            write_meta(db, runs=self._marks(read_meta(db), more_to_come), **self._new_rules)
        self.visits = self._new_visits()
        self._finished = not more_to_come
        self._seconds = min(2 * self._seconds, MOST_SECONDS)
        self._deadline = time.monotonic() + self._seconds
        return rows

    def _marks(self, meta: dict[str, str], unfinished: bool) -> str:
        """A finished run is forgotten at the next write, since adding its files after that is a new visit."""
        others = [(key, mark) for key, mark in json.loads(meta.get("runs", "{}")).items() if mark[2]]
        marks = dict(others[-MOST_RUNS:])
        if self._key:
            marks[self._key] = max(self._stored, self._stored_before), self.began, unfinished
        return json.dumps(marks)


def _run_key(sources: Sequence[Source], options: object) -> str:
    if not sources or any(source.size is None for source in sources):
        return ""
    key = hashlib.sha256(repr((os.getcwd(), options)).encode())
    for source in sources:
        key.update(repr((source.path, source.size, source.modified)).encode())
    return key.hexdigest()[:32]
