"""What the limits on a page cost ordinary pages: sketching in a contained worker, against the same work uncontained."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import psutil

from benchmarks import corpora
from benchmarks.measure import print_table
from lshdedup.pages import Record
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.pages import sketch_records
from lshdedup.sketches.workers import ENVIRONMENT, in_batches, sketch_stream
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions

PLAN = Plan(all_regions=False, digests=False, evidence=True)  # as `dedup` has it
TURN_PAGES = 300


def uncontained(records: list[Record]) -> None:
    for batch in in_batches(records):
        sketch_records(batch, PLAN)


def contained(records: list[Record]) -> None:
    for _ in sketch_stream(records, PLAN, workers=1):
        pass


def worker_seconds() -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in psutil.Process().children())


def seconds(sketch: Callable[[list[Record]], None], records: list[Record]) -> float:
    copies = [replace(record) for record in records]
    start = time.process_time()
    sketch(copies)
    return time.process_time() - start


def compare(pages: Path) -> tuple[float, float, float]:
    """CPU seconds uncontained, contained, and to start the worker. Short turns let both meet the same noise."""
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    records = list(Inputs(str(pages), ReadOptions()).records())
    ways = [uncontained, contained]
    for way in ways:
        seconds(way, records[:1])
    start, totals = worker_seconds(), dict.fromkeys(ways, 0.0)
    for first in range(0, len(records), TURN_PAGES):
        for way in ways:
            totals[way] += seconds(way, records[first : first + TURN_PAGES])
        ways.reverse()  # the second finds the files in the processor's cache
    return totals[uncontained], totals[contained] + worker_seconds() - start, start


def main() -> None:
    # A new process, so that the uncontained side runs with the allocator settings of a worker.
    with patch.dict(os.environ, ENVIRONMENT), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        bare, limited, start = pool.submit(compare, corpora.debian() / "pages").result()
    row = ["debian", f"{bare:.1f} s", f"{limited:.1f} s", f"{limited / bare - 1:+.1%}", f"{start:.1f} s"]
    print_table(["Corpus", "Without limits", "With limits", "Difference", "Starting a worker"], [row])


if __name__ == "__main__":
    main()
