"""The size of stored evidence, and the time of one shard against a small index and against a large one.

The small index is made by `dedup --index`. The large one has the same pages, spread evenly among synthetic rows with
random signatures and no passages, so that twins lie all over its files. A tenth of each shard's pages have one there.
"""

import argparse
import shutil
from pathlib import Path
from statistics import mean, median

import duckdb
import numpy as np
import orjson
import pyarrow as pa

from benchmarks import corpora
from benchmarks.measure import LSHDEDUP, measure, print_table, work_folder
from benchmarks.synthetic import text_of, write_texts
from lshdedup import Index
from lshdedup.index.search.freshness import writing
from lshdedup.index.store.database import DATABASE, Store
from lshdedup.index.store.evidence import read_evidence, write_evidence
from lshdedup.index.store.meta import mark_rewritten, read_meta, write_meta
from lshdedup.index.store.regions import SIGNATURE
from lshdedup.sql import run, shown

SMALL = 10_000
WORDS = 300
ROWS_AT_ONCE = 2**18

# In each table, the row `given.n` of the large index is the row `given.like` of the small one with these changes.
OWN = "given.real"
DIGEST = "unhex(sha256(n::VARCHAR))"
ID = f"if({OWN}, id, 'https://example.org/' || md5(n::VARCHAR))"
TABLES = {
    "regions": (
        "region",
        f"""n AS region, if({OWN}, lookup, hash(n)) AS lookup, if({OWN}, digest, {DIGEST}) AS digest,
        if({OWN}, key, hash(-n)) AS key, if({OWN}, words, 19) AS words, if({OWN}, signature, random) AS signature""",
    ),
    "versions": (
        "serial",
        f"""n AS serial, n AS arrival, n AS main, {ID} AS id, md5_number_lower({ID}) AS lookup,
        {DIGEST} AS sha256, {DIGEST} AS body_sha256""",
    ),
    "judged": ("serial", "n AS serial"),
    "kept": ("serial", f"n AS number, n AS serial, n AS main, {ID} AS id, hash(n) AS content"),
}


def evidence(folder: Path) -> None:
    """As the difference from an index that `--estimate` made."""
    texts = {f"texts of {n} words": write_texts(folder / f"{n}.jsonl", 20_000, words=n) for n in (300, 30)}
    rows = []
    for name, source in ({"debian": corpora.debian() / "pages"} | texts).items():
        sizes = []
        for options in (["--estimate"], []):
            shutil.rmtree(index := folder / "evidence", ignore_errors=True)
            measure([*LSHDEDUP, "dedup", source, "--index", index, "--page-only", "--workers", "1", *options])
            sizes.append(Index(index).info().bytes)
        with duckdb.connect(index / DATABASE, read_only=True) as db:
            [(pages, words)] = db.sql("SELECT count(*), sum(words) FROM versions").fetchall()
        rows.append((name, f"{words / pages:,.0f}", f"{(sizes[1] - sizes[0]) / words:.2f}"))
    print_table(("Pages", "Words of main a page", "Bytes of evidence a word"), rows)


def run_shard(index: Path, shard: Path) -> tuple[float, int]:
    """The CPU time, and the number of pages that were dropped for the index."""
    out, rows = shard.with_suffix(f".{index.name}"), shard.with_suffix(".rows")
    shutil.rmtree(out, ignore_errors=True)
    command = ["dedup", shard, "--index", index, "--against", index, "--out", out, "--json", "--workers", "1"]
    cost = measure([*LSHDEDUP, *command], stdout=rows)
    shutil.rmtree(out)
    return cost.cpu, rows.read_bytes().count(b"already in the index")


def write_pages(path: Path, numbers: np.ndarray, seed: int) -> Path:
    """Texts without twins among themselves."""
    with open(path, "wb") as file:
        for number in numbers.tolist():
            row = {"id": f"{path.stem}-{number}", "text": text_of(10 * number, words=WORDS, seed=seed)}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    return path


def write_shard(path: Path, count: int, seed: int) -> Path:
    twins = np.random.default_rng(seed).choice(SMALL, min(SMALL, count // 10), replace=False)
    edited = write_pages(path, twins, 0).read_bytes().replace(b'"}\n', b' and more"}\n')
    path.write_bytes(write_pages(path, SMALL + np.arange(count - len(twins)), seed).read_bytes() + edited)
    return path


def spread(small: Path, large: Path, count: int) -> None:
    stride, draw = count // SMALL, np.random.default_rng(0)
    store = Store(large, workers=1)
    with Store(small).read() as db:
        meta, evidence = read_meta(db), read_evidence(db, range(SMALL))
    for start in range(0, count, ROWS_AT_ONCE):
        numbers = np.arange(start, min(start + ROWS_AT_ONCE, count), dtype=np.int32)
        random = pa.py_buffer(draw.bytes(SIGNATURE.byte_width * len(numbers)))
        signatures = pa.Array.from_buffers(SIGNATURE, len(numbers), [None, random])
        with store.write() as db:
            _copy_rows(db, small, n=numbers, like=numbers // stride, real=numbers % stride == 0, random=signatures)
            write_evidence(db, {n: evidence[n // stride] for n in numbers[numbers % stride == 0].tolist()})
            query = "INSERT INTO store.evidence SELECT n, n // 32, 1, hash(n // 32) >> 32 FROM given"
            run(db, query, n=numbers[numbers % stride != 0])
    with writing(store) as db:
        counters = dict.fromkeys(("next_serial", "next_region", "next_arrival", "next_kept"), count)
        write_meta(db, **counters, next_turn=1, permutations=meta["permutations"], generation=meta["generation"])
        mark_rewritten(db)


def _copy_rows(db: duckdb.DuckDBPyConnection, small: Path, **columns: object) -> None:
    db.execute(f"ATTACH '{small / DATABASE}' AS small (READ_ONLY)")
    with shown(db, "given", pa.table(columns)):
        db.execute("""
            INSERT INTO store.passages SELECT t.* REPLACE (n AS region)
            FROM given JOIN small.store.passages t ON t.region = given.like WHERE given.real ORDER BY n
        """)
        for table, (key, changes) in TABLES.items():
            db.execute(f"""
                INSERT INTO store.{table} SELECT t.* REPLACE ({changes})
                FROM given JOIN small.store.{table} t ON t.{key} = given.like ORDER BY n
            """)


def growth(folder: Path, pages: int, size: int, rounds: int) -> None:
    small, large, start = folder / "small", folder / "large", folder / "start"
    if not start.exists():
        shutil.rmtree(folder)
        folder.mkdir()
        run_shard(small, write_pages(folder / "first.jsonl", np.arange(SMALL), 0))
        spread(small, large, pages)
        shutil.copytree(small, start)
    first = 1 + len(list(folder.glob("shard-*.rows")))  # each shard needs pages that the large index lacks
    seconds: dict[Path, list[float]] = {small: [], large: []}
    for turn in range(rounds + 1):  # the first fills the page cache, and is not counted
        shutil.rmtree(small)
        shutil.copytree(start, small)  # so that it stays small
        shard = write_shard(folder / f"shard-{first + turn}.jsonl", size, first + turn)
        for index, times in seconds.items():
            cpu, dropped = run_shard(index, shard)
            assert dropped == min(SMALL, size // 10), f"{dropped} pages were dropped for {index}"
            times.append(cpu)
    rows = []
    for average in (median, mean):
        few, many = (average(times[1:]) for times in seconds.values())
        rows.append((average.__name__.title(), f"{few:.2f} s", f"{many:.2f} s", f"{many / few:.2f}"))
    print_table((f"CPU time of {size:,} pages", f"At {SMALL:,}", f"At {pages:,}", "Ratio"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("evidence", "growth"))
    parser.add_argument("--pages", type=int, default=10**7, help="of the large index; it takes 1.3 KB of disk a page")
    parser.add_argument("--shard", type=int, default=10_000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--resume", action="store_true", help="use the indexes that are already built")
    options = parser.parse_args()
    if not options.resume:
        shutil.rmtree(work_folder("shards"))
    if options.only in (None, "evidence"):
        evidence(work_folder("shards"))
    if options.only in (None, "growth"):
        growth(work_folder("shards"), options.pages, options.shard, options.rounds)


if __name__ == "__main__":
    main()
