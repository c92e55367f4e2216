"""Results that take long to work out, kept while the index stays the same and renewed in the background."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, NamedTuple, TypeVar

Value = TypeVar("Value")

PATIENCE_SECONDS = 3.0  # a result that takes less than this is worth waiting for
REST = 4  # a slower one is renewed only after so many times as long as it took, which leaves the cores to the writer

_one_at_a_time = threading.Lock()  # each job may use all the workers and all the memory allowed


class Edition(NamedTuple):
    """A state of an index. The epoch is another once the index was built anew, migrated or purged."""

    epoch: str
    state: object
    small: bool = False  # and so always worth waiting for, even if a busy machine made its last result slow


class _Made(NamedTuple, Generic[Value]):
    value: Value
    edition: Edition
    started: float
    seconds: float


class Refreshing(Generic[Value]):
    """For use from one event loop. Waiting for a result holds no thread, so searches go on meanwhile."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._last: _Made[Value] | None = None
        self._running: Future[None] | None = None

    async def get(self, edition: Edition) -> tuple[Value, bool]:
        """The value for this edition or, if that is slow to make, an older one of the same epoch and True."""
        asked = time.monotonic()
        while not (last := self._last) or (last.edition != edition and last.started < asked):
            if last and last.edition.epoch == edition.epoch and last.seconds > PATIENCE_SECONDS and not edition.small:
                if time.monotonic() > last.started + (1 + REST) * last.seconds:
                    self._start(edition)
                return last.value, True
            await asyncio.shield(asyncio.wrap_future(self._start(edition)))
        return last.value, False

    def _start(self, edition: Edition) -> "Future[None]":
        if self._running is None or self._running.done():
            self._running = Future()
            threading.Thread(target=self._run, args=(edition, self._running), daemon=True).start()
        return self._running

    def _run(self, edition: Edition, done: "Future[None]") -> None:
        try:
            with _one_at_a_time:
                started = time.monotonic()
                value = self._make()
            self._last = _Made(value, edition, started, time.monotonic() - started)
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)
