"""The worker process: it sketches batches, with a budget of time and memory for each page."""

import gc
import mmap
import os
import resource
import signal
from contextlib import suppress
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

from lshdedup.pages import Record
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.minhash import sketch_texts
from lshdedup.sketches.pages import sketch_records
from lshdedup.workers.pool import BETWEEN_PAGES, STARTING, STATE_BYTES

IDLE_SECONDS = 60
GIVEN_MEMORY, MOST_MEMORY = resource.getrlimit(resource.RLIMIT_DATA)


def serve(channel_handle: str, state_handle: str) -> None:
    channel = Connection(int(channel_handle))
    state = memoryview(mmap.mmap(int(state_handle), STATE_BYTES)).cast("q")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)  # which ends the process, even inside the parser
    with suppress(ConnectionError, MemoryError):
        while True:
            signal.alarm(IDLE_SECONDS)
            try:
                folder, plan, batch = channel.recv()
            except (EOFError, OSError):  # the parent is gone, between messages or within one
                break
            signal.alarm(0)
            os.chdir(folder)
            channel.send(_sketch(batch, plan, state))
    os._exit(1)


def _sketch(batch: list[Record], plan: Plan, state: memoryview) -> Sketches:
    def starting(place: int) -> None:
        is_html = place < len(batch) and batch[place].kind == "html"
        state[0] = place if place < len(batch) else BETWEEN_PAGES
        if is_html or has_html:  # text is read in linear time, and short texts would feel the system call
            signal.setitimer(signal.ITIMER_PROF, plan.limits.page_seconds if is_html else 0)

    has_html = any(record.kind == "html" for record in batch)
    _limit_memory(_load_kernels(has_html), plan.limits.page_memory)
    sketches = sketch_records(batch, plan, starting)
    resource.setrlimit(resource.RLIMIT_DATA, (GIVEN_MEMORY, MOST_MEMORY))
    state[0] = STARTING
    sketches.records = []  # the parent has them
    return sketches


@cache
def _load_kernels(html: bool) -> int | None:
    """Load or compile the kernels outside any page's budget. Returns the memory then in use, where that is known."""
    sketch_texts([b"a"], Plan().settings)
    if html:
        from lshdedup.regions.html import warm_up

        warm_up()
    gc.freeze()
    usage = Path("/proc/self/statm")
    return int(usage.read_text().split()[5]) * mmap.PAGESIZE if usage.exists() else None


def _limit_memory(in_use: int | None, budget: int) -> None:
    if in_use is not None:
        limit = in_use + budget
        within_given = limit if GIVEN_MEMORY == resource.RLIM_INFINITY else min(limit, GIVEN_MEMORY)
        resource.setrlimit(resource.RLIMIT_DATA, (within_given, MOST_MEMORY))
