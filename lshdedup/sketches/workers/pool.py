"""Starting, watching and reusing worker processes."""

import atexit
import mmap
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Pipe
from typing import Self

from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.settings import Limits, format_size
from lshdedup.sketches.batch import Plan, Sketches

# A fresh interpreter that never imports the user's script, which therefore needs no `__main__` guard.
BOOT = """import gc, sys
gc.set_threshold(100_000)
sys.path[:] = sys.argv[4:]
from lshdedup.sketches.workers.child import serve
serve(*sys.argv[1:4])"""
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Without these, glibc returns each page's tree to the system and faults the memory in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}
WATCH_SECONDS = 0.5

# A shared integer tells the parent what the worker is doing: a page's place in the batch, or one of these.
STARTING = -1
BETWEEN_PAGES = -2
STATE_BYTES = 8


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
        self.channel, theirs = Pipe()
        self._pulse, beating = Pipe()  # the worker writes a byte here for each moment of processor time
        with theirs, beating, tempfile.TemporaryFile() as shared:
            shared.write(STARTING.to_bytes(STATE_BYTES, sys.byteorder, signed=True))
            shared.flush()
            self.state = memoryview(mmap.mmap(shared.fileno(), STATE_BYTES)).cast("q")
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
        folder, hung = os.getcwd(), False
        with suppress(EOFError, OSError):  # the worker died, between messages or within one
            self.channel.send((folder, plan, batch))
            if not (hung := self._hangs(plan.limits)):
                sketches: Sketches = self.channel.recv()
                return sketches
        self.stop()
        status, limits = self.process.returncode, plan.limits
        page = self.state[0] if self.state[0] >= 0 else None
        if hung or status == -signal.SIGPROF:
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
        self.channel.close()
        self._pulse.close()

    def _hangs(self, limits: Limits) -> bool:
        """Wait for the answer. A busy page is stopped by the worker's own timer; this catches one that is blocked."""
        state, blocked = self.state[0], 0.0
        while not self.channel.poll(WATCH_SECONDS):
            moving = self._has_worked() or self.state[0] != state or self.state[0] == STARTING
            state, blocked = self.state[0], 0.0 if moving else blocked + WATCH_SECONDS
            if blocked > 1.5 * limits.page_seconds:
                return True
        return False

    def _has_worked(self) -> bool:
        """Whether the worker has had the processor since this was last asked."""
        return self._pulse.poll() and bool(os.read(self._pulse.fileno(), 2**20))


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
