"""One measured `dedup`, for ray_costs.py, which runs it in a process namespace of its own."""

import json
import logging
import sys
import threading
import time
from contextlib import ExitStack, suppress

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


def watch_memory(samples: list[int]) -> None:
    while True:
        samples.append(memory_of([psutil.Process()])[0])
        time.sleep(0.05)


def main(options: dict) -> None:
    with ExitStack() as stack:
        started = time.perf_counter()
        if "ray" in options:
            from lshdedup.distributed.cluster import joined

            stack.enter_context(joined("local", options["workers"]))
        start_up, samples = time.perf_counter() - started, [0]
        threading.Thread(target=watch_memory, args=[samples], daemon=True).start()
        stages, log = Stages(), logging.getLogger("lshdedup.distributed")
        log.addHandler(stages)
        log.setLevel(logging.INFO)

        started, own_cpu = time.perf_counter(), time.process_time()
        rows = dedup(**options)
        summary = rows.summary
        wall, own_cpu = time.perf_counter() - started, time.process_time() - own_cpu
        stages.note("publish", {"read": 0, "written": 0})
    result = {"pages": summary.pages, "bytes": summary.bytes, "dropped": summary.dropped, "stages": stages.figures}
    result |= {"wall": wall, "start_up": start_up, "cpu": sum(each["cpu"] for each in stages.figures.values())}
    json.dump(result | {"driver": {"cpu": own_cpu, "memory": max(samples), "rows": rows.to_arrow().nbytes}}, sys.stdout)


if __name__ == "__main__":
    with open(sys.argv[1]) as file:
        main(json.load(file))
