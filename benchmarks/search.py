"""What `similar` finds and costs at two sizes of index, against brute force on real pages and beside datasketch.

Both indexes hold the real pages. Random texts that all begin with one sentence fill them up.
"""

import argparse
import gc
import random
import shutil
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from statistics import mean, median

import numpy as np
from datasketch import LeanMinHash, MinHashLSH, MinHashLSHForest
from scipy.sparse import csr_array

from benchmarks import corpora
from benchmarks.manual import publish
from benchmarks.measure import LSHDEDUP, measure, table, work_folder
from benchmarks.synthetic import BATCH, spell, text_id, text_of, write_texts
from lshdedup import Index, Page, fingerprint
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import sketch_texts
from lshdedup.tokens import hash_words

WORDS, SHARED = 100, 25  # in a random text, and in the sentence with which all of them begin
SMALL = 10_000
NEAREST, FAINTEST = 10, 0.05  # the neighbours that count
QUERIES, QUERY_WORDS = 200, 300
SAMPLED = 800  # pages of a folder, of which those that have a neighbour are queries
SITES = ("postgresql-doc-15", "python3.11-doc", "sqlite3-doc")  # of the debian corpus
PEER_CANDIDATES = 60  # that the forest's signatures then rank; `similar` compares as many
TWINS, TURNS = 4000, 10

Searcher = Callable[[str], list[str]]  # from a text to ids, best first
Texts = dict[str, str]


def main_texts(folder: Path) -> Texts:
    rows = fingerprint(folder, text=True, workers=1)
    return {row.id: text for row in rows if not row.error and (text := row.regions["main"].text)}


def true_neighbours(real: Texts, queries: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each of these pages, the Jaccard similarity of every other that reaches FAINTEST."""
    numbers: dict[tuple[int, ...], int] = {}
    rows = []
    for text in real.values():
        words = hash_words(text).tolist()
        shingles = {tuple(words[start : start + 5]) for start in range(max(len(words) - 4, bool(words)))}
        rows.append(np.array([numbers.setdefault(shingle, len(numbers)) for shingle in shingles], np.int64))
    sizes, ids = np.array(list(map(len, rows))), list(real)
    holds = csr_array((np.ones(sizes.sum()), np.concatenate(rows), np.append(0, sizes.cumsum())))
    places = [ids.index(id) for id in queries]
    shared = (holds[places] @ holds.T).toarray()
    similarities = shared / np.maximum(sizes[places, None] + sizes - shared, 1)
    return {
        id: {ids[other]: row[other] for other in np.flatnonzero(row >= FAINTEST) if ids[other] != id}
        for id, row in zip(queries, similarities, strict=True)
    }


def recall(search: Searcher, queries: Texts, truth: Mapping[str, Mapping[str, float]]) -> float:
    """The mean share of a page's nearest that are found. A page that ties with the last of them counts."""
    shares = []
    for id, neighbours in truth.items():
        best = sorted(neighbours.values(), reverse=True)[:NEAREST]
        found = [other for other in search(queries[id]) if other != id][:NEAREST]
        shares.append(min(sum(neighbours.get(other, 0) >= best[-1] for other in found) / len(best), 1))
    return mean(shares)


def changed_paragraphs(real: Texts, draw: random.Random) -> list[tuple[str, str]]:
    """Each as it stands, and with 5 words changed."""
    lines = {line for text in real.values() for line in text.split("\n") if 45 <= len(line.split()) <= 90}
    pairs = []
    for line in draw.sample(sorted(lines), min(2 * QUERIES, len(lines))):
        words = line.split()
        for place in draw.sample(range(len(words)), 5):
            words[place] = f"changed{place}"
        pairs.append((line, " ".join(words)))
    return pairs


def sources_found(search: Searcher, real: Texts, paragraphs: Sequence[tuple[str, str]]) -> float:
    return mean(any(line in real.get(id, "") for id in search(changed)[:NEAREST]) for line, changed in paragraphs)


def build_index(folder: Path, sites: Sequence[Path], pages: int, fillers: int, resume: bool) -> Path:
    """The real pages come last, where a cap on what is read would leave them out."""
    index = folder / f"index-{pages}"
    if not (resume and index.exists()):
        shutil.rmtree(index, ignore_errors=True)
        texts = write_texts(folder / "texts.jsonl", fillers, words=WORDS, shared=SHARED)
        measure([*LSHDEDUP, "add", index, texts, "--workers", "1"])
        texts.unlink()
        Index(index).add(sites, workers=1)
    return index


def ours(index: Index, text: str, **options: int) -> list[str]:
    return [match.id for match in index.similar(Page("query", text=text), **options)]


def ours_by_id(index: Index, id: str) -> list[str]:
    return [match.id for match in index.similar(id=id, nearest=NEAREST)]


def minhashes(texts: Sequence[bytes]) -> Iterator[LeanMinHash]:
    """From lshdedup's signatures, which equal datasketch's and take a fraction of the time."""
    for values in sketch_texts(list(texts), Settings())[2]:
        yield LeanMinHash(seed=Settings.seed, hashvalues=values, scheme=Settings.scheme)


def peer_signatures(real: Texts, fillers: int) -> dict[str, LeanMinHash]:
    signatures = dict(zip(real, minhashes([text.encode() for text in real.values()]), strict=True))
    for numbers in np.split(np.arange(fillers), range(BATCH, fillers, BATCH)):
        texts = [row.tobytes() for row in spell(numbers, WORDS, SHARED, 0)]
        signatures.update(zip(map(text_id, numbers.tolist()), minhashes(texts), strict=True))
    return signatures


def ranked(signatures: dict[str, LeanMinHash], find: Callable[[LeanMinHash], list[str]], least: float) -> Searcher:
    def search(text: str) -> list[str]:
        [own] = minhashes([text.encode()])
        scored = sorted((-own.jaccard(signatures[id]), id) for id in find(own))
        return [id for score, id in scored if -score >= least]

    return search


def forest(signatures: dict[str, LeanMinHash]) -> Searcher:
    peer = MinHashLSHForest(128)
    for id, signature in signatures.items():
        peer.add(id, signature)
    peer.index()
    return ranked(signatures, partial(peer.query, k=PEER_CANDIDATES), 0)


def banded(signatures: dict[str, LeanMinHash]) -> Searcher:
    peer = MinHashLSH(0.8, 128)
    for id, signature in signatures.items():
        peer.insert(id, signature, check_duplication=False)
    return ranked(signatures, peer.query, 0.8)


def costs(searchers: Mapping[str, Searcher], queries: Sequence[str]) -> list[str]:
    """Warm, and one query a call. The searchers take turns, so that a busy spell falls on all."""
    seconds = dict.fromkeys(searchers, 0.0)
    for turn in range(TURNS):
        for name, search in searchers.items():
            list(map(search, queries[turn::TURNS]))
            started = time.process_time()
            list(map(search, queries[turn::TURNS]))
            seconds[name] += time.process_time() - started
    return [f"{total / len(queries) * 1e3:.2f} ms" for total in seconds.values()]


def nearest_pages(
    searchers: Mapping[str, Searcher], by_id: Mapping[str, Searcher], sites: Mapping[Path, Texts], real: Texts
) -> str:
    draw, ids = random.Random(0), {id: id for id in real}
    rows: list[Sequence[str]] = []
    sampled = {folder: draw.sample(sorted(texts), min(SAMPLED, len(texts))) for folder, texts in sites.items()}
    neighbours = true_neighbours(real, [id for some in sampled.values() for id in some])
    for folder, some in sampled.items():
        truth = {id: neighbours[id] for id in [id for id in some if neighbours[id]][:QUERIES]}
        name = f"Ten nearest of {len(truth)} pages: {folder.parent.name if folder.name == 'pages' else folder.name}"
        if truth:
            rows.append((name, *(f"{recall(search, real, truth):.3f}" for search in searchers.values())))
            rows.append(("the same by `--id`", *(f"{recall(each, ids, truth):.3f}" for each in by_id.values()), "", ""))
    paragraphs = changed_paragraphs(real, draw)
    shares = (sources_found(search, real, paragraphs) for search in searchers.values())
    rows.append(("Source of a changed paragraph", *(f"{share:.3f}" for share in shares)))

    long = [words for text in real.values() if len(words := text.split()) >= QUERY_WORDS]
    kinds = {
        "real text": draw.sample(long, min(QUERIES, len(long))),
        "new text": [text_of(number, words=QUERY_WORDS, seed=1).split() for number in range(QUERIES)],
    }
    sentence = text_of(0, words=WORDS, shared=SHARED).split()[:SHARED]
    for kind, queries in kinds.items():
        for name, opening in {f"{QUERY_WORDS} words of {kind}": [], "with the common sentence": sentence}.items():
            rows.append((name, *costs(searchers, [" ".join((opening + words)[:QUERY_WORDS]) for words in queries])))
    rows.append(("An `--id`", *costs(by_id, draw.sample(sorted(real), 2 * TURNS)), "", ""))
    return table(("", *searchers), rows)


def near_duplicates(searchers: Mapping[str, Searcher]) -> str:
    """With its last five words replaced, a text is 0.9 like its original."""
    originals = {text_id(number): text_of(number, words=WORDS, shared=SHARED) for number in range(TWINS)}
    queries = {id: " ".join([*text.split()[:-5], *"abcde"]) for id, text in originals.items()}
    found = (mean(id in search(query) for id, query in queries.items()) for search in searchers.values())
    rows = [("Found", *(f"{share:.2%}" for share in found)), ("A search", *costs(searchers, list(queries.values())))]
    return table(("At threshold 0.8", *searchers), rows)


def single_commands(page: Path, indexes: Mapping[int, Path]) -> str:
    seconds: dict[str, dict[int, list[float]]] = {"add": {}, "similar": {}}
    for turn in range(5):
        page.write_text(text_of(turn, seed=2))
        for pages, index in indexes.items():
            for command, by_size in seconds.items():
                by_size.setdefault(pages, []).append(measure([*LSHDEDUP, command, index, page]).cpu)
    rows = [(f"`{name}`", *(f"{median(each):.2f} s" for each in by_size.values())) for name, by_size in seconds.items()]
    return table(("The command, for one file", *(f"At {pages:,}" for pages in indexes)), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="folders of real pages (default: three sites of debian)")
    parser.add_argument("--pages", type=int, default=10**6)
    parser.add_argument("--resume", action="store_true", help="use the indexes of the last run")
    parser.add_argument("--only", choices=("nearest", "duplicates"))
    options = parser.parse_args()
    folders = options.real or [corpora.debian() / "pages" / site for site in SITES]
    sites = {folder: main_texts(folder) for folder in folders}
    real = {id: text for texts in sites.values() for id, text in texts.items()}
    folder, pages = work_folder("search"), options.pages
    fillers = {size: max(size - len(real), TWINS) for size in (SMALL, pages)}
    indexes = {size: build_index(folder, folders, size, count, options.resume) for size, count in fillers.items()}
    opened = {f"At {size:,}": Index(index) for size, index in indexes.items()}

    gc.disable()  # its passes over the peer's millions of objects would count against both
    signatures = {size: peer_signatures(real, count) for size, count in fillers.items()}
    if options.only != "duplicates":
        by_id = {name: partial(ours_by_id, index) for name, index in opened.items()}
        by_text = {name: partial(ours, index, nearest=NEAREST + 1) for name, index in opened.items()}
        forests = {f"Forest at {size:,}": forest(signatures[size]) for size in indexes}
        publish("nearest", nearest_pages(by_text | forests, by_id, sites, real))
        forests.clear()
    if options.only != "nearest":
        searchers = {"lshdedup": partial(ours, Index(indexes[pages])), "MinHashLSH": banded(signatures[pages])}
        print(near_duplicates(searchers), single_commands(folder / "page.txt", indexes), sep="\n\n", end="\n\n")


if __name__ == "__main__":
    main()
