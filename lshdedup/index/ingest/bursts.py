"""Writing the pages of a slow stream while the caller still waits for the next one."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import TypeVar

from lshdedup.pages import Record

PATIENCE_SECONDS = 0.5  # a burst ends once its reader has waited so long in all
MOST_RECORDS, MOST_BYTES = 4096, 4 * 2**20  # that the stream may run ahead
LOOK_SECONDS = 0.005  # between looks at an empty line; waking the reader for each record would slow a fast stream

Result = TypeVar("Result")


def in_bursts(records: Iterable[Record], write: Callable[[Iterator[Iterator[Record]]], Result]) -> Result:
    """Call `write` in another thread, with the records cut into bursts wherever the stream keeps it waiting.

    The stream is read in this thread, since it may be tied to it, as a database's cursor is. If it fails, what it
    gave before is still written.
    """
    line, thread = _Line(), ThreadPoolExecutor(1, "lshdedup-add")
    result = thread.submit(write, line.bursts())
    result.add_done_callback(lambda _: line.cancel())
    try:
        try:
            line.fill(records)
        except Exception:
            line.end()
            result.result()
            raise
        line.end()
        return result.result()
    finally:
        line.cancel()  # after Ctrl-C, the other thread stops at its next record
        thread.shutdown(wait=False)


class _Line:
    """Records on their way from one thread to another."""

    def __init__(self) -> None:
        self._waiting: deque[Record] = deque()
        self._emptied, self._stirred = threading.Event(), threading.Event()
        self._ended = self._cancelled = False

    def fill(self, records: Iterable[Record]) -> None:
        size = 0
        for record in records:
            size = record.size + (size if self._waiting else 0)
            self._waiting.append(record)
            if size >= MOST_BYTES or len(self._waiting) >= MOST_RECORDS:
                self._emptied.clear()
                self._stirred.set()
                if self._waiting and not self._cancelled:
                    self._emptied.wait()
            if self._cancelled:
                return

    def end(self) -> None:
        self._ended = True
        self._stirred.set()

    def cancel(self) -> None:
        self._cancelled = True
        self._emptied.set()

    def bursts(self) -> Iterator[Iterator[Record]]:
        yield self._burst()
        while not self._ended or self._waiting:
            yield self._burst()

    def _burst(self) -> Iterator[Record]:
        waited, begun = 0.0, False
        while not self._cancelled:
            ended = self._ended  # read first, so that no record can slip in behind it
            if self._waiting:
                begun = True
                yield self._waiting.popleft()
                continue
            self._emptied.set()
            if ended or waited >= PATIENCE_SECONDS:
                return
            start = time.monotonic()
            self._stirred.wait(LOOK_SECONDS)
            self._stirred.clear()
            waited += begun * (time.monotonic() - start)
        raise CancelledError
