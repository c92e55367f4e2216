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


class _Made(NamedTuple, Generic[Value]):
    value: Value
    generation: int
    seconds: float
    finished: float


class Refreshing(Generic[Value]):
    """For use from one event loop. Waiting for a result holds no thread, so searches go on meanwhile."""

    def __init__(self, make: Callable[[], Value]) -> None:
        self._make = make
        self._last: _Made[Value] | None = None
        self._running: Future[None] | None = None

    async def get(self, generation: int) -> tuple[Value, bool]:
        """The value for this generation of the index or, if that is slow to make, an older one and True."""
        while not (last := self._last) or last.generation < generation:
            if last and last.seconds > PATIENCE_SECONDS:
                if time.monotonic() > last.finished + REST * last.seconds:
                    self._start(generation)
                return last.value, True
            await asyncio.shield(asyncio.wrap_future(self._start(generation)))
        return last.value, False

    def _start(self, generation: int) -> "Future[None]":
        if self._running is None or self._running.done():
            self._running = Future()
            threading.Thread(target=self._run, args=(generation, self._running), daemon=True).start()
        return self._running

    def _run(self, generation: int, done: "Future[None]") -> None:
        try:
            with _one_at_a_time:
                started = time.monotonic()
                value = self._make()
            self._last = _Made(value, generation, time.monotonic() - started, time.monotonic())
        except Exception as error:
            done.set_exception(error)
        else:
            done.set_result(None)
