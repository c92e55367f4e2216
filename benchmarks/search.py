"""Searching a large index against datasketch's MinHashLSH, and the cost of one command at two sizes of index."""

import argparse
import gc
import pickle
import shutil
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
import orjson
from datasketch import LeanMinHash, MinHash, MinHashLSH

from benchmarks.measure import LSHDEDUP, measure, print_table, work_folder
from benchmarks.synthetic import text_id, text_of, write_texts
from lshdedup import Index, Page

WORDS = 42  # with the last two replaced, a text is 36/40 = 0.9 like its original
THRESHOLD = 0.8
QUERIES = 20_000
TURNS = 40
SMALL = 1000

Searcher = Callable[[str], list[tuple[str, float]]]


def shingles(text: str) -> list[bytes]:
    words = text.lower().split()
    return [" ".join(words[start : start + 5]).encode() for start in range(len(words) - 4)]


def query_of(number: int) -> str:
    return " ".join([*text_of(number, words=WORDS).split()[:-2], "two", "others"])


def texts_in(path: Path) -> Iterator[str]:
    with open(path, "rb") as file:
        yield from (orjson.loads(line)["text"] for line in file)


def build_index(folder: Path, count: int) -> Path:
    """Made anew for each run, as the stored format and the code that fills it may have changed."""
    index, texts = folder / f"index-{count}", write_texts(folder / "texts.jsonl", count, words=WORDS)
    shutil.rmtree(index, ignore_errors=True)
    measure([*LSHDEDUP, "add", index, texts])
    texts.unlink()
    return index


def build_peer(folder: Path, count: int) -> Path:
    """MinHashLSH holds no signatures, so they are pickled beside it, to score its candidates by."""
    path = folder / f"datasketch-{count}.pickle"
    if not path.exists():
        texts = write_texts(folder / "texts.jsonl", count, words=WORDS)
        lsh, signatures = MinHashLSH(THRESHOLD, 128), {}
        gc.disable()
        for number, signature in enumerate(MinHash.generator(map(shingles, texts_in(texts)), num_perm=128)):
            lsh.insert(name := text_id(number), signature, check_duplication=False)
            signatures[name] = LeanMinHash(signature)
        with open(draft := path.with_suffix(".draft"), "wb") as file:
            pickle.dump(lsh, file)
            pickle.dump(signatures, file)
        gc.enable()
        draft.replace(path)
        texts.unlink()
    return path


def open_peer(path: Path) -> tuple[Searcher, float]:
    """The time is that of the MinHashLSH alone, with the garbage collector off, which would multiply it."""
    gc.disable()
    with open(path, "rb") as file:
        started = time.process_time()
        lsh = pickle.load(file)
        seconds = time.process_time() - started
        signatures = pickle.load(file)
    gc.freeze()
    gc.enable()
    blank = MinHash(128)  # copying it spares each query the drawing of permutations

    def search(text: str) -> list[tuple[str, float]]:
        signature = blank.copy()
        signature.update_batch(shingles(text))
        scored = [(name, signature.jaccard(signatures[name])) for name in lsh.query(signature)]
        return sorted((pair for pair in scored if pair[1] >= THRESHOLD), key=lambda pair: -pair[1])

    return search, seconds


def open_ours(path: Path, small: Path) -> tuple[Searcher, float]:
    """The time runs to the first answer. As for the peer, the libraries are loaded and the data is in memory."""
    for file in (path / "search").iterdir():
        file.read_bytes()
    Index(small).similar(Page("query", text=query_of(0)))
    started = time.process_time()
    index = Index(path)

    def search(text: str) -> list[tuple[str, float]]:
        return [(match.id, match.similarity) for match in index.similar(Page("query", text=text))]

    search(query_of(0))
    return search, time.process_time() - started


def warm_searches(searchers: dict[str, tuple[Searcher, float]], count: int) -> None:
    """One query a call, each asked once. The tools take turns, so that a busy spell falls on both."""
    numbers = np.random.default_rng(0).choice(count, min(QUERIES, count), replace=False)
    seconds, found = dict.fromkeys(searchers, 0.0), dict.fromkeys(searchers, 0)
    for turn in np.array_split(numbers, TURNS):
        queries = [query_of(number) for number in turn]
        for name, (search, _) in searchers.items():
            started = time.process_time()
            results = [search(query) for query in queries]
            seconds[name] += time.process_time() - started
            found[name] += sum(text_id(number) in dict(result) for number, result in zip(turn, results, strict=True))
    rows = [
        (
            name,
            f"{seconds[name] / len(numbers) * 1e6:.0f} µs",
            f"{seconds['datasketch'] / seconds[name]:.1f}",
            f"{found[name] / len(numbers):.2%}",
            f"{opening * 1e3:,.1f} ms",
        )
        for name, (_, opening) in searchers.items()
    ]
    print_table((f"{count:,} texts", "A search", "Speed", "Found at 0.9", "Opening"), rows)


def single_commands(folder: Path, indexes: dict[int, Path]) -> None:
    page = folder / "page.txt"
    costs: dict[str, dict[int, list[float]]] = {}
    for turn in range(5):
        for count, index in indexes.items():
            page.write_text(query_of(turn))
            for name, command in {
                "`add` of one changed page": ("add", index, page),
                "`add` of one unchanged page": ("add", index, page),
                "`similar` of one file": ("similar", index, page),
            }.items():
                costs.setdefault(name, {}).setdefault(count, []).append(measure([*LSHDEDUP, *command]).cpu)
            started = time.process_time()
            Index(index).add(Page(f"added-{turn}", text=query_of(100 + turn)))
            seconds = time.process_time() - started
            costs.setdefault("`Index.add` of one new page, warm", {}).setdefault(count, []).append(seconds)
    rows = []
    for name, by_size in costs.items():
        small, large = map(median, by_size.values())
        rows.append((name, f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.2f}"))
    print_table(("CPU time, median of 5", *(f"At {count:,}" for count in indexes), "Ratio"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=10**6)
    count = parser.parse_args().pages
    folder = work_folder("search")
    peer = build_peer(folder, count)
    indexes = {size: build_index(folder, size) for size in (SMALL, count)}
    single_commands(folder, indexes)
    warm_searches({"datasketch": open_peer(peer), "lshdedup": open_ours(indexes[count], indexes[SMALL])}, count)


if __name__ == "__main__":
    main()
