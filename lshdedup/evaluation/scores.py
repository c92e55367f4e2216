"""How well one run's clusters agree with the labels."""

from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.evaluation.labels import Clusters, Pairs
from lshdedup.results import Failure, Rows, schema_of


@dataclass(frozen=True, slots=True)
class Score:
    """Precision, recall and F1 are over pairs of labelled pages. A pair is found if its pages end in one cluster."""

    shingle: int
    threshold: float
    precision: float  # 0 if no pair is found
    recall: float
    f1: float
    ari: float | None  # the adjusted Rand index; None for judged pairs
    wrong_drops: int  # pages whose canonical the labels call different
    twins_left: int  # kept pages that the labels call the same as an earlier kept page


class Scores(Rows[Score]):
    """A row for each setting, by shingle and then by threshold."""

    def __init__(self, scores: list[Score], pages: int, labelled: int, failures: list[Failure], partial: int) -> None:
        super().__init__(Score, pa.Table.from_pylist(list(map(asdict, scores)), schema_of(Score)))
        self.pages, self.labelled, self.failures = pages, labelled, failures
        self.partial = partial  # settings at which a cap cut the search for some kept page short


def score(shingle: int, threshold: float, labels: Clusters | Pairs, kept_as: NDArray[np.int64]) -> Score:
    """`kept_as` (n) has each duplicate's canonical, and each other page's own row."""
    if isinstance(labels, Pairs):
        a, b, same = labels
        together, ari = kept_as[a] == kept_as[b], None
        right, found, true = int((together & same).sum()), int(together.sum()), int(same.sum())
        wrong = len(np.union1d(a[~same & (kept_as[a] == b)], b[~same & (kept_as[b] == a)]))
        left = len(np.unique(np.maximum(a, b)[same & (kept_as[a] == a) & (kept_as[b] == b)]))
    else:
        rows, clusters = labels
        canonicals = kept_as[rows]
        right, found, true = map(_count_pairs, (canonicals * len(kept_as) + clusters, canonicals, clusters))
        ari = _adjusted_rand_index(right, found, true, len(rows) * (len(rows) - 1) // 2)
        cluster_of = np.full(len(kept_as), -1)
        cluster_of[rows] = clusters
        wrong = int(((cluster_of[canonicals] >= 0) & (cluster_of[canonicals] != clusters)).sum())
        kept = clusters[canonicals == rows]
        left = len(kept) - len(np.unique(kept))
    return Score(shingle, threshold, right / max(found, 1), right / true, 2 * right / (found + true), ari, wrong, left)


def _count_pairs(groups: NDArray[np.int64]) -> int:
    sizes = np.unique(groups, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def _adjusted_rand_index(right: int, found: int, true: int, pairs: int) -> float:
    """Hubert and Arabie, 1985: the right pairs beyond those that chance would give, as a share of the most."""
    if right == found == true:
        return 1.0
    by_chance = found * true / pairs
    return (right - by_chance) / ((found + true) / 2 - by_chance)
