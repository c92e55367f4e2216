"""Starting, watching and reusing worker processes."""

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
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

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
