"""Writing the pages of a slow stream while the caller still waits for the next one."""

import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from lshdedup.pages import Record

PATIENCE_SECONDS = 0.5  # a burst ends once its reader has waited so long in all
MOST_RECORDS, MOST_BYTES = 4096, 4 * 2**20  # that the stream may run ahead
LOOK_SECONDS = 0.002  # between looks at the queue; waking the other thread for each record would slow a fast stream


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
                if size >= MOST_BYTES or len(queue) >= MOST_RECORDS:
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
