"""Results that take long to work out, kept while the index stays the same and renewed in the background."""

import asyncio
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from anyio.to_thread import run_sync

Value = TypeVar("Value")
Edition = tuple[object, object]  # of an index: its lineage, within which an old result may stand in, and its state

PATIENCE_SECONDS = 3.0  # a result that takes less than this is worth waiting for
REST = 4  # a slower one is renewed only after so many times as long as it took, which leaves the cores to the writer

one_at_a_time = threading.Lock()  # each job may use all the workers and all the memory allowed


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
