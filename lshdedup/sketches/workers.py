"""Sketching in worker processes. No signal interrupts a parse, so only a process can contain a hostile page."""

import atexit
import mmap
import os
import pickle
import select
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from operator import attrgetter
from typing import Self

from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.settings import format_size
from lshdedup.sketches.batch import BETWEEN_PAGES, PULSE_SECONDS, STARTING, Plan, Sketches

# A fresh interpreter that never imports the user's script, which therefore needs no `__main__` guard.
BOOT = """import gc, sys
gc.set_threshold(100_000)
sys.path[:] = sys.argv[4:]
from lshdedup.sketches.worker_process import serve
serve(*map(int, sys.argv[1:4]))"""
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Without these, glibc returns each page's tree to the system and faults the memory in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
WATCH_SECONDS = 0.1
PATIENCE = 0.5  # further seconds for a worker that gets no processor time, as on a busy machine

BATCH_BYTES = 2 * 2**20
BATCH_PAGES = 4096
SMALL_BYTES = 2**18  # so much HTML takes milliseconds without a tree, which is far less than starting a worker
AHEAD = 3  # batches in hand for each worker, so that one slow batch does not idle the others


@dataclass(frozen=True)
class Death:
    cause: str
    page: int | None  # its place in the batch
    certain: bool  # that the page is to blame

    def as_error(self) -> LshdedupError:
        return LshdedupError(f"Workers cannot run here: {self.cause}; check the memory and the installation.")


class Worker:
    def __init__(self) -> None:
        self.used = False
        self._socket, theirs = socket.socketpair()
        self._channel = self._socket.makefile("rb")  # from which pickle reads arrays with no copy
        self._pulse, beating = socket.socketpair()
        with theirs, beating, tempfile.TemporaryFile(buffering=0) as shared:
            shared.write(struct.pack("q", STARTING))
            self.state = memoryview(mmap.mmap(shared.fileno(), 0)).cast("q")
            handles = theirs.fileno(), shared.fileno(), beating.fileno()
            self.process = subprocess.Popen(
                [sys.executable, "-c", BOOT, *map(str, handles), *map(str, sys.path)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=handles,
                process_group=0,  # Ctrl-C reaches only the parent, which stops its workers
                env=ENVIRONMENT | dict(os.environ),
            )

    def sketch(self, batch: list[Record], plan: Plan) -> Sketches | Death:
        folder, is_late = os.getcwd(), False
        with suppress(OSError, EOFError, pickle.UnpicklingError):  # the worker died, between messages or within one
            self._socket.sendall(pickle.dumps((folder, plan, batch)))
            if not (is_late := self._takes_too_long(batch, plan)):
                sketches: Sketches = pickle.load(self._channel)
                return sketches
        self.stop()
        status, limits = self.process.returncode, plan.limits
        page = self.state[0] if self.state[0] >= 0 else None
        if is_late:
            work = "parsing and matching ignore_text take" if plan.rules.has_patterns else "parsing takes"
            return Death(f"{work} more than {limits.page_seconds:g} seconds (--page-seconds)", page, True)
        ending = signal.strsignal(-status) if status < 0 else f"status {status}"
        if self.state[0] == STARTING:
            return Death(f"the worker died as it started ({ending})", None, False)
        memory = format_size(limits.page_memory)
        return Death(f"the worker died ({ending}); the page may need over {memory} (--page-memory)", page, False)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        for each in (self._channel, self._socket, self._pulse):
            each.close()

    def _takes_too_long(self, batch: list[Record], plan: Plan) -> bool:
        """Wait for the answer, unless one page uses up its processor time or the worker is blocked for longer still."""
        answers = select.poll()
        answers.register(self._socket, select.POLLIN)
        state, busy, blocked = STARTING, 0.0, 0.0
        while not answers.poll(1000 * WATCH_SECONDS):
            worked = self._seconds_worked()
            if self.state[0] != state or state == STARTING:
                state, busy, blocked = self.state[0], 0.0, 0.0
                continue
            busy, blocked = busy + worked, 0.0 if worked else blocked + WATCH_SECONDS
            is_timed = state != BETWEEN_PAGES and plan.may_cost_much(batch[state])
            if (is_timed and busy > plan.limits.page_seconds) or blocked > 1.5 * plan.limits.page_seconds + PATIENCE:
                return True
        return False

    def _seconds_worked(self) -> float:
        """The worker's processor time since this was last asked."""
        with suppress(BlockingIOError):
            return PULSE_SECONDS * len(self._pulse.recv(2**20, socket.MSG_DONTWAIT))
        return 0.0


_idle: list[Worker] = []  # kept between jobs, since starting one is slow; each leaves when long unused


class Crew:
    """The workers that are busy with one job. Leaving the context kills them."""

    def __init__(self) -> None:
        self._busy: set[Worker] = set()
        self._lock = threading.Lock()
        self._open = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._open = False
            for worker in self._busy:
                worker.process.kill()

    def sketch(self, batch: list[Record], plan: Plan) -> Sketches | Death:
        while True:
            worker = self._hire()
            answer = worker.sketch(batch, plan)
            with self._lock:
                self._busy.remove(worker)
                if not isinstance(answer, Death):
                    worker.used = True
                    _idle.append(worker)
                    return answer
            if worker.state[0] != STARTING:
                return answer
            if not worker.used and worker.process.returncode >= 0:
                raise answer.as_error()
            if not worker.used:  # killed while it started
                return answer

    def _hire(self) -> Worker:
        with self._lock:
            if not self._open:
                raise LshdedupError("The job was stopped.")
            try:
                worker = _idle.pop()
            except IndexError:
                worker = Worker()
            self._busy.add(worker)
            return worker


@atexit.register
def _stop_idle() -> None:
    while _idle:
        _idle.pop().stop()


os.register_at_fork(after_in_child=_idle.clear)


def sketch_stream(records: Iterable[Record], plan: Plan, workers: int) -> Generator[Sketches, None, None]:
    """Sketch pages in batches, in their order."""
    batches = in_batches(records)
    first = list(islice(batches, 2))
    is_only_batch = len(first) < 2
    batches = chain(first, batches)
    del first
    waiting: deque[Future[list[Sketches]]] = deque()
    with ThreadPoolExecutor(workers) as threads, Crew() as crew:
        try:
            for batch in batches:
                may_stay = is_only_batch or (workers == 1 and all(record.kind != "html" for record in batch))
                if may_stay and not waiting and (sketches := _sketch_here(batch, plan)):
                    yield sketches
                    continue
                waiting.append(threads.submit(_sketch, batch, plan, crew))
                while waiting and (len(waiting) >= AHEAD * workers or waiting[0].done()):
                    yield from waiting.popleft().result()
            while waiting:
                yield from waiting.popleft().result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)


def sketch_page(record: Record, plan: Plan) -> Sketches:
    """One page, for a caller that waits for it. The record loses its content."""
    if sketches := _sketch_here([record], plan):
        return sketches
    with Crew() as crew:
        return _sketch([record], plan, crew)[0]


def in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    return batched(records, attrgetter("size"), BATCH_BYTES, BATCH_PAGES)


def _sketch_here(batch: list[Record], plan: Plan) -> Sketches | None:
    """Text, and a little HTML that needs no tree, take linear time unless the user's patterns are tried on them."""
    if plan.rules.has_patterns or sum(record.size for record in batch if record.kind == "html") > SMALL_BYTES:
        return None
    from lshdedup.html.parsing import NeedsTree  # a parent whose workers do all the reading never loads these
    from lshdedup.sketches.pages import sketch_records

    try:
        return _emptied(sketch_records(batch, plan, may_build_tree=False), batch)
    except NeedsTree:
        return None


def _sketch(batch: list[Record], plan: Plan, crew: Crew) -> list[Sketches]:
    """Sketch a batch in a worker. If that dies, narrow down to the page at fault and make it an error."""
    done = []
    parts = [(batch, False)]
    while parts:
        part, suspected = parts.pop()
        answer = crew.sketch(part, plan)
        if not isinstance(answer, Death):
            done.append(_emptied(answer, part))
        elif answer.page is not None and (answer.certain or suspected):
            part[answer.page] = _failed(part[answer.page], answer.cause)
            parts.append((part, False))
        elif answer.page is not None:  # something else may have killed the worker, so the page gets a try alone
            pieces = (part[answer.page + 1 :], False), ([part[answer.page]], True), (part[: answer.page], False)
            parts += [piece for piece in pieces if piece[0]]
        elif len(part) > 1:
            parts += [(part[len(part) // 2 :], False), (part[: len(part) // 2], False)]
        elif part[0].kind == "error" and suspected:
            raise answer.as_error()
        else:
            parts.append(([_failed(part[0], answer.cause)] if suspected else part, True))
    return done


def _failed(record: Record, cause: str) -> Record:
    return replace(record, kind="error", content=None, error=cause)


def _emptied(sketches: Sketches, records: list[Record]) -> Sketches:
    for record in records:
        record.content = None
    sketches.records = records
    return sketches
