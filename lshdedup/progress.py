"""How bulk work tells its caller where it stands, and how the pauses for compiling kernels are told of."""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

# Called with the stage's name, how much of it is done, and its total if that is known, in any one unit.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress callback that shows nothing."""


class Compiling:
    """The time in which this process, or one of its workers, waits for a kernel to be compiled."""

    def __init__(self) -> None:
        self.watchers: list[Callable[[str], AbstractContextManager[object]]] = []  # each is entered for each kernel
        self.quiet = False
        self._lock = threading.Lock()
        self._waiting = 0
        self._since = self._seconds = 0.0

    @property
    def seconds(self) -> float:
        with self._lock:
            return self._seconds + (time.perf_counter() - self._since if self._waiting else 0.0)

    @contextmanager
    def kernel(self, name: str) -> Iterator[None]:
        with self._lock:
            if not self.quiet and not os.environ.get("LSHDEDUP_QUIET") and sys.stderr:
                print("lshdedup: compiling for this processor; later runs start at once.", file=sys.stderr)
            self.quiet = True
            self._since = self._since if self._waiting else time.perf_counter()
            self._waiting += 1
        try:
            with ExitStack() as stack:
                for watcher in self.watchers:
                    stack.enter_context(watcher(name))
                yield
        finally:
            with self._lock:
                self._waiting -= 1
                self._seconds += 0.0 if self._waiting else time.perf_counter() - self._since


compiling = Compiling()


def working_clock() -> float:
    """A clock for speeds, in seconds. It stands still while kernels are compiled."""
    return time.perf_counter() - compiling.seconds
