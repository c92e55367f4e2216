"""`offer` against a bulk `add` of the same pages, and how soon another process sees a page.

python -m benchmarks.offers [--scale SHARE]
"""

import argparse
import random
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from benchmarks.corpora import debian
from benchmarks.measure import print_table, work_folder
from benchmarks.synthetic import text_id, text_of
from lshdedup import Index, Page

SLOW_PAGES = 8
# Prints when each of the slow pages can first be found.
READER = """
import sys, time, lshdedup
index = lshdedup.Index(sys.argv[1])
for text in sys.argv[2:]:
    while not index.similar(lshdedup.Page("query", text=text)):
        time.sleep(0.02)
    print(time.time(), flush=True)
"""

Way = Callable[[Index, Iterator[Page] | list[Page]], object]


def add(index: Index, pages: Iterator[Page] | list[Page]) -> None:
    index.add(pages, workers=1)


def offer(index: Index, pages: Iterator[Page] | list[Page]) -> None:
    with index.writer() as writer:
        for page in pages:
            writer.offer(page)


def cpu_seconds() -> float:
    """Of this process and its workers."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children(recursive=True)))


def costs(folder: Path, way: Way, pages: list[Page]) -> list[float]:
    """Seconds for each page: into a new index, and then for the same pages again."""
    shutil.rmtree(folder, ignore_errors=True)
    add(Index(folder), [])
    found = []
    for _ in range(2):
        started = cpu_seconds()
        way(Index(folder), pages)
        found.append((cpu_seconds() - started) / len(pages))
    return found


def longest_delay(folder: Path, way: Way) -> float:
    """Wall time, for pages that come a second apart."""
    shutil.rmtree(folder, ignore_errors=True)
    first, *texts = (text_of(10 * number) for number in range(SLOW_PAGES + 1))
    add(Index(folder), [Page("first", text=first)])
    given = []

    def slowly() -> Iterator[Page]:
        for number, text in enumerate(texts):
            given.append(time.time())
            yield Page(str(number), text=text)
            time.sleep(1 if number < SLOW_PAGES - 1 else 5)

    with subprocess.Popen([sys.executable, "-c", READER, folder, first, *texts], stdout=subprocess.PIPE) as reader:
        assert reader.stdout and reader.stdout.readline()
        way(Index(folder), slowly())
        return max(float(seen) - at for seen, at in zip(reader.stdout, given, strict=True))


def corpora(scale: float) -> Iterator[tuple[str, list[Page]]]:
    files = sorted((debian() / "pages").rglob("*.html"))
    chosen = random.Random(0).sample(files, int(6000 * scale))
    yield "pages of the debian corpus", [Page(str(file), html=file.read_bytes()) for file in chosen]
    for count, words in (50_000, 300), (100_000, 30):
        numbers = range(int(count * scale))
        yield f"texts of {words} words", [Page(text_id(each), text=text_of(each, words=words)) for each in numbers]


def main(scale: float) -> None:
    folder, rows = work_folder("offers") / "index", []
    for name, pages in corpora(scale):
        for way in (add, offer):  # starts the worker
            costs(folder, way, pages[:200])
        visits = zip(costs(folder, add, pages), costs(folder, offer, pages), strict=True)
        for label, (bulk, single) in zip((f"{len(pages):,} {name}", "the same again"), visits, strict=True):
            rows.append((label, f"{bulk * 1e6:,.0f} µs", f"{single * 1e6:,.0f} µs", f"{single / bulk:.1f}"))
    print_table(("CPU time a page", "`add`", "`offer`", "Ratio"), rows)
    delays = [(f"`{way.__name__}`", f"{longest_delay(folder, way):.1f} s") for way in (add, offer)]
    print_table(("One page a second", "Longest time until another process finds one"), delays)
    shutil.rmtree(folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure offering pages one at a time.")
    parser.add_argument("--scale", type=float, default=1, metavar="SHARE", help="of the usual numbers of pages")
    main(parser.parse_args().scale)
