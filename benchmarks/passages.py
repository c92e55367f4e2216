"""What passages cost an index, and what a search for one costs and finds, beside datasketch's MinHashLSHEnsemble."""

import argparse
import gc
import random
import shutil
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

import duckdb
import orjson
import psutil
from datasketch import LeanMinHash, MinHash, MinHashLSHEnsemble

from benchmarks import corpora
from benchmarks.measure import LSHDEDUP, measure, megabytes, print_table, work_folder
from benchmarks.peers.matchers import shingles
from benchmarks.synthetic import text_id, text_of, write_texts
from lshdedup import Index, Page

WORDS, SHARED = 150, 25  # in a synthetic page, and in the sentence with which all of them begin
QUERY_WORDS = 100
SMALL = 10_000  # the ensemble needs too much memory for many more
QUERIES, TURNS = 2000, 20
REAL_TEXTS, REAL_QUERIES = 2000, 400
CONTAINMENT = 0.7  # a query with one word in 30 changed has 0.84 of its shingles in its source

Searcher = Callable[[str], list[str]]
Query = tuple[str, str]  # the id of its source, and its text


def add(index: Path, source: Path, *options: str) -> float:
    """The CPU time to make the index anew."""
    shutil.rmtree(index, ignore_errors=True)
    return measure([*LSHDEDUP, "add", index, source, "--workers", "1", *options]).cpu


def storage(folder: Path, rounds: int) -> None:
    """Distinct long texts are the worst case: there is no HTML to parse, and no two pages share their hashes."""
    texts = write_texts(folder / "texts.jsonl", 15_000, words=1000)
    rows = []
    for name, source in {"15,000 distinct texts of 1,000 words": texts, "debian": corpora.debian() / "pages"}.items():
        plain, full = folder / "without", folder / "with"
        times = [(add(plain, source, "--no-passages"), add(full, source)) for _ in range(rounds)]
        before, after = map(min, zip(*times, strict=True))
        with duckdb.connect(full / "index.duckdb", read_only=True) as db:
            [(words,)] = db.sql("SELECT sum(words) FROM pages").fetchall()
        size = (Index(full).info().bytes - Index(plain).info().bytes) / words
        rows.append((name, f"{size:.2f}", f"{before:.1f} s", f"{after:.1f} s", f"{after / before - 1:+.0%}"))
    texts.unlink()
    print_table(("Pages", "Bytes a word", "`add --no-passages`", "`add`", "Difference"), rows)


def ensemble(texts: Iterable[tuple[str, str]]) -> Searcher:
    """It gives candidates only, with no score and no passage."""
    blank = MinHash(128, hashfunc=zlib.crc32)

    def sketch(text: str) -> tuple[MinHash, int]:
        signature, distinct = blank.copy(), set(shingles(text))
        signature.update_batch(distinct)
        return signature, len(distinct)

    gc.disable()  # which would multiply the time to build
    entries = [(id, LeanMinHash(signature), size) for id, text in texts for signature, size in [sketch(text)]]
    index, before = MinHashLSHEnsemble(CONTAINMENT), psutil.Process().memory_info().rss
    index.index(entries)
    gc.freeze()
    gc.enable()
    print(f"The ensemble of {len(entries):,} takes {megabytes(psutil.Process().memory_info().rss - before)}.\n")
    return lambda text: list(index.query(*sketch(text)))


def ours(search: Callable[[Page], Iterable]) -> Searcher:
    return lambda text: [match.id for match in search(Page("query", text=text))]


def quote(text: str, pick: random.Random, words: int = QUERY_WORDS, first: int = 0) -> str:
    whole = text.split()
    start = pick.randint(first, len(whole) - words)
    return " ".join(whole[start : start + words])


def edited(text: str) -> str:
    return " ".join("changed" if place % 30 == 15 else word for place, word in enumerate(text.split()))


def race(title: str, searchers: Mapping[str, tuple[Searcher, Sequence[Query]]]) -> None:
    """One query a call, each asked once. The searchers take turns, so that a busy spell falls on all."""
    seconds = dict.fromkeys(searchers, 0.0)
    found, listed = dict.fromkeys(searchers, 0), dict.fromkeys(searchers, 0)
    for search, queries in searchers.values():
        search(queries[0][1])
    for turn in range(TURNS):
        for name, (search, queries) in searchers.items():
            started = time.process_time()
            results = [(source, search(text)) for source, text in queries[turn::TURNS]]
            seconds[name] += time.process_time() - started
            found[name] += sum(source in ids for source, ids in results)
            listed[name] += sum(len(ids) for _, ids in results)
    rows = []
    for name, (_, queries) in searchers.items():
        each = 1 / len(queries)
        rows.append(
            (name, f"{seconds[name] * each * 1e6:,.0f} µs", f"{found[name] * each:.1%}", f"{listed[name] * each:,.1f}")
        )
    print_table((title, "A query", "Source found", "Pages listed"), rows)


def synthetic(folder: Path, count: int, resume: bool) -> None:
    def page(number: int) -> str:
        return text_of(number, words=WORDS, shared=SHARED)

    def quotes(size: int, first: int = SHARED, words: int = WORDS) -> list[Query]:
        numbers = pick.sample(range(size), QUERIES)
        return [(text_id(n), quote(" ".join(page(n).split()[:words]), pick, first=first)) for n in numbers]

    pick = random.Random(0)
    searchers: dict[str, tuple[Searcher, Sequence[Query]]] = {}
    for size in (SMALL, count):
        path = folder / f"index-{size}"
        if not (resume and path.exists()):
            texts = write_texts(folder / "texts.jsonl", size, words=WORDS, shared=SHARED)
            add(path, texts)
            texts.unlink()
        index = Index(path)
        for file in (path / "search").iterdir():  # into the system's cache, as the peer's tables are in memory
            with open(file, "rb") as data:
                while data.read(2**24):
                    pass
        searchers[f"`similar`, {size:,} pages"] = ours(index.similar), quotes(size)
        searchers[f"`passages`, {size:,} pages"] = ours(index.passages), quotes(size)
        common = quotes(size, 0, QUERY_WORDS)[: QUERIES // 10]
        searchers[f"the same, with a sentence that all {size:,} have"] = ours(index.passages), common
    peer = ensemble((text_id(number), page(number)) for number in range(SMALL))
    searchers[f"MinHashLSHEnsemble, {SMALL:,} pages"] = peer, quotes(SMALL)
    race(f"{QUERY_WORDS} words from a page of {WORDS}", searchers)


def real(folder: Path) -> None:
    pick = random.Random(0)
    with open(corpora.debian() / "truth.jsonl", "rb") as file:
        rows = [row for row in map(orjson.loads, file) if len(row["text"].split(None, WORDS)) > WORDS]
    texts = [(row["id"], row["text"]) for row in pick.sample(rows, REAL_TEXTS)]
    shutil.rmtree(folder / "index-debian", ignore_errors=True)
    index = Index(folder / "index-debian")
    index.add((Page(id, text=text) for id, text in texts), workers=1)
    tools = {"`passages`": ours(index.passages), "MinHashLSHEnsemble": ensemble(texts)}
    kinds = {
        "100 words": [(id, quote(text, pick)) for id, text in texts[:REAL_QUERIES]],
        "100 words, one in 30 changed": [
            (id, edited(quote(text, pick))) for id, text in texts[REAL_QUERIES : 2 * REAL_QUERIES]
        ],
        "40 words": [(id, quote(text, pick, 40)) for id, text in texts[-REAL_QUERIES:]],
    }
    pairs = {f"{tool}: {kind}": (search, queries) for kind, queries in kinds.items() for tool, search in tools.items()}
    race(f"{REAL_TEXTS:,} texts of debian", pairs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("storage", "synthetic", "real"))
    parser.add_argument("--pages", type=int, default=10**6)
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs of each `add` (default: 3)")
    parser.add_argument("--resume", action="store_true", help="use the synthetic indexes that are already built")
    options, folder = parser.parse_args(), work_folder("passages")
    if options.only in (None, "storage"):
        storage(folder, options.rounds)
    if options.only in (None, "synthetic"):
        synthetic(folder, options.pages, options.resume)
    if options.only in (None, "real"):
        real(folder)


if __name__ == "__main__":
    main()
