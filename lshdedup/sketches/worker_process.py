"""The program of a worker: it sketches batches within a budget of memory, and lets its parent watch the time."""

import ctypes
import gc
import mmap
import os
import pickle
import resource
import select
import signal
import socket
from contextlib import suppress
from functools import partial
from pathlib import Path

from lshdedup.pages import Record
from lshdedup.regions.model import shipped_model
from lshdedup.sketches.batch import BETWEEN_PAGES, PULSE_SECONDS, STARTING, Plan, Sketches
from lshdedup.sketches.pages import sketch_pages
from lshdedup.sketches.reading import read_batch

IDLE_MILLISECONDS = 60_000
RESTING_MILLISECONDS = 50
SKETCH_ROOM = 96  # bytes that hashing may set aside for each byte read. That is for the worst case, and few are touched
GIVEN_MEMORY, MOST_MEMORY = resource.getrlimit(resource.RLIMIT_DATA)


def serve(channel_handle: int, state_handle: int, pulse_handle: int) -> None:
    channel, requests = socket.socket(fileno=channel_handle).makefile("rwb"), select.poll()
    requests.register(channel_handle, select.POLLIN)
    state = memoryview(mmap.mmap(state_handle, 0)).cast("q")
    shipped_model()  # now, so that no page's limits pay for loading it
    gc.freeze()
    at_rest = _memory_in_use()  # that no page is to blame for
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _start_pulse(pulse_handle)
    with suppress(OSError, EOFError, pickle.UnpicklingError, MemoryError):  # all but the last: the parent is gone
        while True:
            if not requests.poll(RESTING_MILLISECONDS):
                _give_back_memory()
                if not requests.poll(IDLE_MILLISECONDS):
                    break
            pickle.dump(_sketch(state, at_rest, *pickle.load(channel)), channel, pickle.HIGHEST_PROTOCOL)
            channel.flush()
    os._exit(1)


def _sketch(state: memoryview, at_rest: int, folder: str, plan: Plan, batch: list[Record]) -> Sketches:
    def limit_memory(budget: int) -> None:
        if is_limited:
            limit = at_rest + budget if GIVEN_MEMORY == resource.RLIM_INFINITY else min(at_rest + budget, GIVEN_MEMORY)
            resource.setrlimit(resource.RLIMIT_DATA, (limit, MOST_MEMORY))

    os.chdir(folder)
    is_limited = at_rest and any(map(plan.may_cost_much, batch))
    limit_memory(plan.limits.page_memory)
    pages = read_batch(batch, plan, partial(state.__setitem__, 0))
    state[0] = BETWEEN_PAGES
    limit_memory(plan.limits.page_memory + SKETCH_ROOM * sum(record.size for record in batch))
    sketches = sketch_pages(pages, plan)
    resource.setrlimit(resource.RLIMIT_DATA, (GIVEN_MEMORY, MOST_MEMORY))
    state[0] = STARTING
    return sketches


def _give_back_memory() -> None:
    """A worker keeps freed memory for its next page. While it rests, the parent needs that for a commit."""
    with suppress(AttributeError):  # only glibc has it
        ctypes.CDLL(None).malloc_trim(0)


def _start_pulse(handle: int) -> None:
    """Python writes a byte to the handle for each signal, even while the parser holds the interpreter."""
    os.set_blocking(handle, False)
    signal.set_wakeup_fd(handle, warn_on_full_buffer=False)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # so a worker whose parent was killed ends at its next beat
    signal.signal(signal.SIGPROF, lambda number, frame: None)
    signal.siginterrupt(signal.SIGPROF, False)
    signal.setitimer(signal.ITIMER_PROF, PULSE_SECONDS, PULSE_SECONDS)


def _memory_in_use() -> int:
    """As RLIMIT_DATA counts it, or 0 on a system that does not say. Pages then have no limit on memory."""
    usage = Path("/proc/self/statm")
    return int(usage.read_text().split()[5]) * mmap.PAGESIZE if usage.exists() else 0
