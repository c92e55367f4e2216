"""One measured `dedup`, for ray_costs.py, which runs it in a process namespace of its own."""

import hashlib
import itertools
import json
import logging
import os
import sys
import threading
import time
from contextlib import suppress

import psutil

from benchmarks.measure import memory_of
from lshdedup import dedup


def all_cpu() -> float:
    """Of every process in the namespace, so Ray's own are counted too."""
    total = 0.0
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


class Stages(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.figures: dict[str, dict[str, float]] = {}
        self._cpu = all_cpu()

    def emit(self, record: logging.LogRecord) -> None:
        if isinstance(record.args, dict):
            self.note(record.args["stage"], record.args)

    def note(self, stage: str, figures: dict[str, float]) -> None:
        before, self._cpu = self._cpu, all_cpu()
        self.figures[stage] = figures | {"cpu": self._cpu - before}


class Watcher(threading.Thread):
    """The peak memory of this process, and that of the largest other one."""

    own = other = 0
    cpu = 0.0  # of the watching

    def run(self) -> None:
        for turn in itertools.count():
            self.own = max(self.own, memory_of([psutil.Process()])[0])
            for process in psutil.process_iter() if turn % 10 == 0 else ():
                self.other = max(self.other, 0 if process.pid == os.getpid() else memory_of([process])[0])
            self.cpu = time.thread_time()
            time.sleep(0.02)


def main(options: dict) -> None:
    stages, watcher, log = Stages(), Watcher(daemon=True), logging.getLogger("lshdedup.distributed")
    log.addHandler(stages)
    log.setLevel(logging.INFO)
    watcher.start()
    called, reading = time.perf_counter(), []

    def progress(stage: str, done: int, total: int | None) -> None:
        """The measuring begins with the reading, once Ray has started."""
        if stage == "Reading" and not reading:
            stages.note("start", {})
            stages.figures.clear()
            reading.extend([time.perf_counter(), time.process_time() - watcher.cpu])

    rows = dedup(**options, progress=progress)
    summary, (started, cpu) = rows.summary, reading
    result: dict = {"start_up": started - called, "wall": time.perf_counter() - started}
    cpu = time.process_time() - watcher.cpu - cpu
    stages.note("publish", {"read": 0, "written": 0})
    result["driver"] = {"cpu": cpu, "memory": watcher.own, "rows": rows.to_arrow().nbytes}
    result |= {"pages": summary.pages, "bytes": summary.bytes, "dropped": summary.dropped, "stages": stages.figures}
    result |= {"cpu": sum(each["cpu"] for each in stages.figures.values()), "task_memory": watcher.other}
    json.dump(result | {"digest": hashlib.sha256(repr(rows[:100_000]).encode()).hexdigest()}, sys.stdout)


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        main(json.load(file))
