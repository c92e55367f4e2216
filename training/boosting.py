"""Gradient boosting of oblivious trees, which ask one question at each level and so run on vectors of blocks.

See Prokhorenkova and others, "CatBoost: unbiased boosting with categorical features" (2018).
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions.cues import Floats
from lshdedup.regions.features import belief
from lshdedup.regions.trees import DEPTH, Trees

TREES, RATE, BINS = 360, 0.12, 64
SHRINKAGE = 150.0  # a leaf with this much curvature moves half as far
ROW_PARTS, FEATURE_PARTS = 4, 3  # each question is chosen on one part of the rows, from one part of the features


def boost(rows: Floats, labels: Floats, weights: Floats, random: np.random.Generator) -> Trees:
    """rows: [count, features]. A label is any share from 0 to 1."""
    order = random.permutation(len(rows))
    labels, weights = labels[order], weights[order]
    edges = [np.unique(np.quantile(column[::5], np.arange(BINS - 1) / (BINS - 1), method="lower")) for column in rows.T]
    bins = np.stack(
        [np.searchsorted(own, column).astype(np.uint8)[order] for own, column in zip(edges, rows.T, strict=True)]
    )
    trees = Trees(
        np.zeros((TREES, DEPTH), np.uint8),
        np.zeros((TREES, DEPTH), np.float32),
        np.zeros((TREES, 1 << DEPTH), np.float32),
    )
    scores, size = np.zeros(len(rows), np.float32), len(rows) // ROW_PARTS
    for tree in range(TREES):
        slopes = (labels - belief.py_func(scores)) * weights
        curves = np.maximum(1.5 / (3 + scores * scores) ** 1.5, 0.01) * weights  # the derivative of `belief`
        leaf = np.zeros(len(rows), np.uint8)
        for level in range(DEPTH):
            start = random.integers(len(rows) - size)
            part, features = slice(start, start + size), random.permutation(len(bins))[::FEATURE_PARTS]
            questions = [
                (*_best_cut(bins[feature, part], leaf[part], 1 << level, slopes[part], curves[part]), feature)
                for feature in features
            ]
            _, cut, feature = max(questions)
            trees.features[tree, level], trees.thresholds[tree, level] = feature, edges[feature][cut]
            leaf += (bins[feature] > cut) * np.uint8(1 << level)
        slope, curve = (np.bincount(leaf, values, 1 << DEPTH) for values in (slopes, curves))
        trees.leaves[tree] = RATE * slope / (curve + SHRINKAGE)
        scores += trees.leaves[tree][leaf]
    return trees


@kernel
def _best_cut(
    bins: NDArray[np.uint8], leaf: NDArray[np.uint8], leaves: int, slopes: Floats, curves: Floats
) -> tuple[float, int]:
    """The greatest gain from cutting every leaf above one bin of a feature, and that bin."""
    sums = np.zeros((leaves * BINS, 2), np.float32)
    for row in range(len(bins)):
        cell = np.uintp(leaf[row] * BINS + bins[row])
        sums[cell, 0] += slopes[row]
        sums[cell, 1] += curves[row]
    gains, shrinkage = np.zeros(max(1, bins.max())), SHRINKAGE / ROW_PARTS
    for first in range(0, len(sums), BINS):
        all_slope, all_curve = sums[first : first + BINS, 0].sum(), sums[first : first + BINS, 1].sum()
        slope = curve = 0.0
        for cut in range(len(gains)):
            slope, curve = slope + sums[first + cut, 0], curve + sums[first + cut, 1]
            gains[cut] += slope**2 / (curve + shrinkage) + (all_slope - slope) ** 2 / (all_curve - curve + shrinkage)
    return gains.max(), gains.argmax()
