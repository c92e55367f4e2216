"""Score a result against a corpus's true main texts. It shares no code with lshdedup. In the corpus's folder:

    lshdedup dedup pages --json              | python -m benchmarks.score dedup truth.jsonl
    lshdedup fingerprint pages --text --json | python -m benchmarks.score regions truth.jsonl

Similarity is the exact Jaccard of the true texts' word 5-grams. For a run at threshold 0.8:

    precision = dropped pages at least 0.6 similar to a canonical that was kept / dropped pages
    recall    = 1 - (kept pages with an earlier kept twin at 0.9 or more) / (the same count before the run)

The margins keep honest estimation error out of both figures.
"""

import json
import re
import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(f"[{UNSPACED}]|[^\\W{UNSPACED}]+")
WRONG_BELOW, TWIN_FROM = 0.6, 0.9
BANDS, ROWS = 12, 4  # misses a pair at 0.9 three times in a million
MULTIPLIERS = np.random.default_rng(0).integers(0, 2**63, (BANDS * ROWS, 1), dtype=np.uint64) * 2 + 1


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    dropped: int
    wrong: int
    twins: int
    twins_left: int


def words(text: str) -> list[str]:
    return re.findall(r"\w+", text.lower())


def overlap(found: Counter[str], wanted: Counter[str]) -> float:
    """Word-level F1."""
    return 2 * (found & wanted).total() / max(1, found.total() + wanted.total())


def shingles(text: str) -> np.ndarray:
    tokens = np.array([zlib.crc32(token.encode()) for token in TOKEN.findall(text.lower())], dtype=np.uint64)
    count = max(1, len(tokens) - 4)
    hashes = np.zeros(count, dtype=np.uint64)
    for offset in range(min(5, len(tokens))):
        hashes = (hashes ^ tokens[offset : offset + count]) * np.uint64(0x9E3779B97F4A7C15)
        hashes ^= hashes >> np.uint64(29)
    return np.unique(hashes)


def jaccard(a: np.ndarray, b: np.ndarray) -> float:
    shared = len(np.intersect1d(a, b, assume_unique=True))
    return shared / (len(a) + len(b) - shared)


def read_rows(path: Path) -> list[dict[str, Any]]:
    with open(path, encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


class Truth:
    """A corpus's true main texts by page id. One instance scores many runs and shingles the texts once."""

    def __init__(self, texts: Mapping[str, str]) -> None:
        self.texts = dict(sorted(texts.items()))

    @classmethod
    def read(cls, path: Path) -> "Truth":
        return cls({row["id"]: row["text"] for row in read_rows(path)})

    @cached_property
    def sets(self) -> dict[str, np.ndarray]:
        return {name: shingles(text) for name, text in self.texts.items()}

    @cached_property
    def sketches(self) -> np.ndarray:
        return np.array([(MULTIPLIERS * hashes).min(axis=1) for hashes in self.sets.values()])

    @cached_property
    def twins(self) -> int:
        return self.count_twins(without={})

    def count_twins(self, without: Mapping[str, str]) -> int:
        """How many pages a greedy pass drops as twins of one that it kept. Sketches only nominate."""
        sets, twins = list(self.sets.values()), 0
        kept: dict[tuple[int, bytes], list[int]] = defaultdict(list)
        for row, (name, sketch) in enumerate(zip(self.texts, self.sketches, strict=True)):
            if name in without:
                continue
            keys = [(band, part.tobytes()) for band, part in enumerate(sketch.reshape(BANDS, ROWS))]
            near = np.array(sorted({other for key in keys for other in kept[key]}), dtype=int)
            near = near[(self.sketches[near] == sketch).mean(axis=1) >= 0.7]
            if any(jaccard(sets[row], sets[other]) >= TWIN_FROM for other in near):
                twins += 1
            else:
                for key in keys:
                    kept[key].append(row)
        return twins

    def score_dedup(self, rows: Iterable[Mapping[str, Any]]) -> Score:
        """Rows need `id`, `status` and, for a duplicate, `canonical`."""
        rows = list(rows)
        if sorted(row["id"] for row in rows) != list(self.texts):
            raise ValueError(f"Expected one row for each of the {len(self.texts):,} true ids; got {len(rows):,} rows.")
        dropped = {row["id"]: row["canonical"] for row in rows if row["status"] == "duplicate"}
        wrong = sum(
            keeper in dropped or jaccard(self.sets[name], self.sets[keeper]) < WRONG_BELOW
            for name, keeper in dropped.items()
        )
        left = self.count_twins(without=dropped)
        precision, recall = 1 - wrong / max(1, len(dropped)), 1 - left / max(1, self.twins)
        return Score(precision, recall, len(dropped), wrong, self.twins, left)

    def score_main(self, found: Mapping[str, str]) -> dict[str, float]:
        """Mean word-level F1 of the main texts by page id: overall as `f1`, and for each folder below pages/."""
        scores = defaultdict(list)
        for name, text in self.texts.items():
            f1 = overlap(Counter(words(found.get(name, ""))), Counter(words(text)))
            scores["f1"].append(f1)
            scores[name.split("/")[1]].append(f1)
        return {group: float(np.mean(values)) for group, values in scores.items()}


def main_texts(fingerprints: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """The main text of each row of `lshdedup fingerprint --text --json`."""
    return {row["id"]: (row.get("regions") or {}).get("main", {}).get("text") or "" for row in fingerprints}


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["dedup", truth]:
            print(json.dumps(asdict(Truth.read(Path(truth)).score_dedup(map(json.loads, sys.stdin)))))
        case ["regions", truth]:
            print(json.dumps(Truth.read(Path(truth)).score_main(main_texts(map(json.loads, sys.stdin)))))
        case _:
            sys.exit(__doc__)
