"""Time, memory and disk of `add` and `clusters` as an index grows tenfold, and the disk of an index of real pages."""

import argparse
import shutil
from pathlib import Path

import duckdb

from benchmarks import corpora
from benchmarks.measure import LSHDEDUP, Cost, measure, megabytes, print_table, work_folder
from benchmarks.synthetic import write_texts
from lshdedup import Index

MEMORY = ("--memory", "2GB")


def build(folder: Path, count: int) -> tuple[Cost, Cost, int, int]:
    """The cost of adding and of clustering, the bytes on disk, and the duplicates found."""
    texts, index = write_texts(folder / "texts.jsonl", count), folder / "index"
    try:
        add = measure([*LSHDEDUP, "add", index, texts, *MEMORY])
        texts.unlink()
        clusters = measure([*LSHDEDUP, "clusters", index, *MEMORY])
        with duckdb.connect(index / "index.duckdb", read_only=True) as db:
            [(duplicates,)] = db.sql("SELECT count(*) FROM duplicates").fetchall()
        return add, clusters, Index(index).info().bytes, duplicates
    finally:
        shutil.rmtree(index, ignore_errors=True)


def growth(folder: Path, sizes: list[int]) -> None:
    rows, before = [], None
    for count in sizes:
        add, clusters, size, duplicates = build(folder, count)
        wall, cpu = add.wall + clusters.wall, add.cpu + clusters.cpu
        rows.append(
            (
                f"{count:,}",
                f"{add.wall:.1f}; {add.cpu:.1f} s",
                f"{clusters.wall:.1f}; {clusters.cpu:.1f} s",
                f"{wall / before[0]:.1f}; {cpu / before[1]:.1f}" if before else "",
                f"{megabytes(add.anonymous)}; {megabytes(clusters.anonymous)}",
                f"{size / count:,.0f}",
                f"{duplicates:,} of {count // 10:,}",
            )
        )
        before = wall, cpu
    header = "Texts", "add: wall; CPU", "clusters", "Growth", "Memory: add; clusters", "Bytes a text", "Twins dropped"
    print_table(header, rows)


def real_pages(folder: Path) -> None:
    index = folder / "index"
    try:
        add = measure([*LSHDEDUP, "add", index, corpora.debian() / "pages", *MEMORY])
        measure([*LSHDEDUP, "clusters", index, *MEMORY])
        info = Index(index).info()
    finally:
        shutil.rmtree(index, ignore_errors=True)
    row = (f"{info.pages:,}", f"{add.wall:.1f} s", f"{add.cpu:.1f} s", f"{info.bytes / info.pages:,.0f}")
    print_table(("Debian pages", "add", "CPU", "Bytes a page"), [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[10**5, 10**6, 10**7], help="numbers of texts")
    parser.add_argument("--no-debian", action="store_true")
    arguments = parser.parse_args()
    folder = work_folder("scale")
    shutil.rmtree(folder / "index", ignore_errors=True)
    if arguments.sizes:
        growth(folder, arguments.sizes)
    if not arguments.no_debian:
        real_pages(folder)


if __name__ == "__main__":
    main()
