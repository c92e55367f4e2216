"""The worker process: it sketches batches, with a budget of time and memory for each page."""

import ctypes
import gc
import mmap
import os
import resource
import signal
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from lshdedup.pages import Record
from lshdedup.regions.model import shipped_model
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.pages import sketch_records
from lshdedup.sketches.workers.pool import BETWEEN_PAGES, STARTING, STATE_BYTES

IDLE_SECONDS = 60
RESTING_SECONDS = 0.05
PULSE_SECONDS = 0.02
SKETCH_ROOM = 96  # bytes that hashing may set aside for each byte read. That is for the worst case, and few are touched
GIVEN_MEMORY, MOST_MEMORY = resource.getrlimit(resource.RLIMIT_DATA)


def serve(channel_handle: str, state_handle: str, pulse_handle: str) -> None:
    channel = Connection(int(channel_handle))
    sketcher = _Sketcher(memoryview(mmap.mmap(int(state_handle), STATE_BYTES)).cast("q"))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)  # which ends the process, even inside the parser
    _start_pulse(int(pulse_handle))
    with suppress(ConnectionError, MemoryError):
        while True:
            signal.alarm(IDLE_SECONDS)
            try:
                if not channel.poll(RESTING_SECONDS):
                    _give_back_memory()
                folder, plan, batch = channel.recv()
            except (EOFError, OSError):  # the parent is gone, between messages or within one
                break
            signal.alarm(0)
            os.chdir(folder)
            channel.send(sketcher.sketch(batch, plan))
    os._exit(1)


def _give_back_memory() -> None:
    """A worker keeps freed memory for its next page. While it rests, the parent needs that for a commit."""
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


def _start_pulse(handle: int) -> None:
    """Python writes a byte to the handle for each signal, even while the parser holds the interpreter."""
    os.set_blocking(handle, False)
    signal.set_wakeup_fd(handle, warn_on_full_buffer=False)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so a worker whose parent was killed ends at its next beat
    signal.signal(signal.SIGVTALRM, lambda number, frame: None)
    signal.siginterrupt(signal.SIGVTALRM, False)
    signal.setitimer(signal.ITIMER_VIRTUAL, PULSE_SECONDS, PULSE_SECONDS)


class _Sketcher:
    def __init__(self, state: memoryview) -> None:
        self._state = state
        shipped_model()  # now, so that no page's limits pay for loading it
        gc.freeze()
        self._at_rest = _memory_in_use()  # the memory that no page is to blame for

    def sketch(self, batch: list[Record], plan: Plan) -> Sketches:
        def starting(place: int) -> None:
            is_timed = place < len(batch) and (has_patterns or batch[place].kind == "html")
            state[0] = place if place < len(batch) else BETWEEN_PAGES
            if is_limited:
                signal.setitimer(signal.ITIMER_PROF, plan.limits.page_seconds if is_timed else 0)
                if place == len(batch):
                    self._limit_memory(plan.limits.page_memory + SKETCH_ROOM * sum(record.size for record in batch))

        state, has_html = self._state, any(record.kind == "html" for record in batch)
        has_patterns = plan.rules.has_patterns
        is_limited = has_patterns or has_html  # text takes linear time and memory, here as in the parent
        self._limit_memory(plan.limits.page_memory if is_limited else None)
        sketches = sketch_records(batch, plan, starting)
        self._limit_memory(None)
        state[0] = STARTING
        sketches.records = []  # the parent has them
        return sketches

    def _limit_memory(self, budget: int | None) -> None:
        if self._at_rest:
            limit = GIVEN_MEMORY if budget is None else self._at_rest + budget
            within_given = limit if GIVEN_MEMORY == resource.RLIM_INFINITY else min(limit, GIVEN_MEMORY)
            resource.setrlimit(resource.RLIMIT_DATA, (within_given, MOST_MEMORY))


def _memory_in_use() -> int:
    """As RLIMIT_DATA counts it, or 0 on a system that does not say. Pages then have no limit on memory."""
    usage = Path("/proc/self/statm")
    return int(usage.read_text().split()[5]) * mmap.PAGESIZE if usage.exists() else 0
