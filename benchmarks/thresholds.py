"""`evaluate`: accuracy on records that people labelled, the cost of a sweep, and growth at the loosest setting."""

import gzip
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import orjson
from datasketch import MinHash
from rensa import RMinHash
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks import corpora, synthetic
from benchmarks.manual import publish
from benchmarks.measure import LSHDEDUP, print_table, table, work_folder
from benchmarks.runs import best_of, forget, run_parser
from benchmarks.score import read_rows, words
from lshdedup import evaluate
from lshdedup.api.evaluate import Score, clusters_of, score

SHINGLES, THRESHOLDS = (1, 2, 3, 5), [step / 20 for step in range(6, 19)]
PAPER = {"shingle": 1, "threshold": 0.6}
VALUES = 128
VOCABULARY, TEXT_WORDS, MOST_TEXTS = 50_000, 30, 80_000

Similarities = Callable[[list[list[str]]], np.ndarray]  # from each text's shingles to the (n, n) matrix


def shingles_of(text: str, size: int) -> list[str]:
    found = words(text)
    return [" ".join(found[start : start + size]) for start in range(max(1, len(found) - size + 1))]


def exact(texts: list[list[str]]) -> np.ndarray:
    holds = CountVectorizer(analyzer=list, binary=True).fit_transform(texts)
    shared = (holds @ holds.T).toarray()
    return shared / (shared.diagonal()[:, None] + shared.diagonal() - shared)


def estimated(signatures: list) -> np.ndarray:
    """Of every pair, so a peer loses none to its bands."""
    values = np.array(signatures, np.uint32)
    return np.array([(values == row).mean(axis=1) for row in values])


def datasketch(texts: list[list[str]]) -> np.ndarray:
    encoded = ([shingle.encode() for shingle in text] for text in texts)
    return estimated([signature.hashvalues for signature in MinHash.bulk(encoded, num_perm=VALUES)])


def rensa(texts: list[list[str]]) -> np.ndarray:
    signatures = [RMinHash(VALUES, 1) for _ in texts]
    for signature, text in zip(signatures, texts, strict=True):
        signature.update(text)
    return estimated([signature.digest() for signature in signatures])


def longest_first(similarities: np.ndarray, threshold: float, lengths: np.ndarray) -> np.ndarray:
    """lshdedup's rule: each text joins the most similar one that was kept before it."""
    kept_as, is_kept = np.arange(len(lengths)), np.zeros(len(lengths), np.bool_)
    for row in np.argsort(-lengths, kind="stable"):
        best = (similarities[row] * is_kept).argmax()
        if is_kept[best] and similarities[row, best] >= threshold:
            kept_as[row] = best
        else:
            is_kept[row] = True
    return kept_as


def chained(similarities: np.ndarray, threshold: float, lengths: np.ndarray) -> np.ndarray:
    """The rule of most pipelines: connected components."""
    components = connected_components(similarities >= threshold, directed=False)[1]
    return np.unique(components, return_index=True)[1][components]


def peer_scores(
    rows: list[dict], similarities: Similarities, rule: Callable[..., np.ndarray], sizes=SHINGLES
) -> Iterator[Score]:
    """By the scorer of `evaluate`, which the tests hold against scikit-learn."""
    labels = clusters_of({place: row["cluster"] for place, row in enumerate(rows)})
    lengths = np.array([len(words(row["text"])) for row in rows])
    for size in sizes:
        matrix = similarities([shingles_of(row["text"], size) for row in rows])
        yield from (score(size, least, labels, rule(matrix, least, lengths)) for least in THRESHOLDS)


def accuracy(path: Path) -> dict[str, Score]:
    def best(scores) -> Score:
        return max(scores, key=lambda each: each.f1)

    rows = [orjson.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    brute_force = peer_scores(rows, exact, longest_first, [PAPER["shingle"]])
    ours = {"label_field": "cluster", "words_only": True}
    found = {
        "lshdedup, defaults": evaluate(path, label_field="cluster", threshold=0.8)[0],
        "lshdedup `--words-only`": evaluate(path, **ours, **PAPER)[0],
        "brute force": next(each for each in brute_force if each.threshold == PAPER["threshold"]),
        "lshdedup `--words-only`, best": best(evaluate(path, **ours, shingle=SHINGLES, threshold=THRESHOLDS)),
    }
    for peer in (datasketch, rensa):
        found[f"{peer.__name__}, best"] = best(peer_scores(rows, peer, longest_first))
        found[f"{peer.__name__} with chaining, best"] = best(peer_scores(rows, peer, chained))
    return found


def publish_accuracy(citations: Path) -> None:
    sets = {path.name.split(".")[0]: accuracy(path) for path in sorted(citations.glob("*.jsonl.gz"))}
    rows = [
        [tool, *(f"{found[tool].f1:.3f} ({found[tool].shingle}, {found[tool].threshold})" for found in sets.values())]
        for tool in next(iter(sets.values()))
    ]
    publish("labels", table(["F1 of pairs (shingle, threshold)", *sets], rows))


def print_sweep(corpus: Path, rounds: int) -> None:
    """Pages with the same true text are one cluster."""
    truth, labels = read_rows(corpus / "truth.jsonl"), work_folder("thresholds") / "labels.jsonl"
    rows = ({"id": str(corpus / row["id"]), "cluster": zlib.crc32(row["text"].encode())} for row in truth)
    labels.write_bytes(b"\n".join(map(orjson.dumps, rows)))
    common, sizes = [corpus / "pages", "--json", "--workers=1"], ["--shingle=1", "--shingle=2", "--shingle=5"]
    commands = {
        "dedup": [*LSHDEDUP, "dedup", *common],
        "sweep": [*LSHDEDUP, "evaluate", *common, *sizes, "--labels", labels],
    }
    one, sweep = (run.cost.cpu for run in best_of(labels.parent, rounds, commands).values())
    print(
        f"On {corpus.name}, a sweep of 1, 2 and 5 words at five thresholds takes {sweep:.1f} s of CPU, which is"
        f" {sweep / one:.1f} times one `dedup`.\n"
    )


def print_growth(rounds: int) -> None:
    """Words follow Zipf's law, so the common ones fill large buckets."""
    folder, draw, rows = work_folder("thresholds"), np.random.default_rng(0), []
    vocabulary, weights = np.array(synthetic.text_of(0, words=VOCABULARY).split()), 1 / np.arange(1, VOCABULARY + 1)
    texts = draw.choice(vocabulary, (MOST_TEXTS, TEXT_WORDS), p=weights / weights.sum())
    command = [*LSHDEDUP, "dedup", "texts.jsonl", "--json", "--workers=1", "--shingle=1", "--threshold=0.3"]
    for count in (MOST_TEXTS // 4, MOST_TEXTS // 2, MOST_TEXTS):
        (folder / "texts.jsonl").write_bytes(b"\n".join(orjson.dumps({"text": " ".join(row)}) for row in texts[:count]))
        [run] = best_of(folder, rounds, {f"{count} texts": command}).values()
        rows.append([f"{count:,}", f"{run.cost.cpu:.1f} s", f"{run.cost.cpu / count * 1e6:.0f} µs"])
    print_table(["Texts at `--shingle 1 --threshold 0.3`", "CPU", "Each"], rows)


def main(citations: Path | None, rounds: int, resume: bool) -> None:
    if not resume:
        forget(work_folder("thresholds"))
    if citations:
        publish_accuracy(citations)
    print_sweep(corpora.debian(), rounds)
    print_growth(rounds)


if __name__ == "__main__":
    parser = run_parser(__doc__)
    parser.add_argument("--citations", type=Path, metavar="PATH", help="a folder of .jsonl.gz with text and cluster")
    main(**vars(parser.parse_args()))
