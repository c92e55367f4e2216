"""Gradient boosting of oblivious trees, which ask one question at each level and so run on vectors of blocks.

See Prokhorenkova and others, "CatBoost: unbiased boosting with categorical features" (2018).
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.regions.model import Floats, Trees
from training.building import compiled

DEPTH = 6  # as in trees.h
TREES, RATE, BINS = 360, 0.12, 64
SHRINKAGE = 150.0  # a leaf with this much curvature moves half as far
ROW_PARTS, FEATURE_PARTS = 4, 3  # each question is chosen on one part of the rows, from one part of the features
EDGE_ROWS = 40_000  # the edges of the bins are quantiles of this many rows
TOGETHER = 4  # the features that `histograms` sums in one pass
LOW_HALF = 2**32 - 1

Integers = NDArray[np.int64]


def boost(rows: Floats, labels: Floats, weights: Floats, random: np.random.Generator) -> Trees:
    """rows: [count, features]. A label is any share from 0 to 1."""
    order = random.permutation(len(rows))
    labels, weights = labels[order], weights[order]
    sample = np.sort(rows[order[:EDGE_ROWS]].T)
    edges = [np.unique(column[np.arange(BINS - 1) * len(column) // (BINS - 1)]) for column in sample]
    padded = np.array([np.pad(own, (0, BINS - len(own)), constant_values=np.inf) for own in edges])
    bins = np.array([np.searchsorted(own, rows[:, at]).astype(np.uint8)[order] for at, own in enumerate(edges)])
    trees = Trees(
        np.zeros((TREES, DEPTH), np.uint8),
        np.zeros((TREES, DEPTH), np.float32),
        np.zeros((TREES, 1 << DEPTH), np.float32),
    )
    scores, size = np.zeros(len(rows), np.float32), len(rows) // ROW_PARTS
    unit = 2**30 / float(weights.sum())  # so that no sum of slopes or of curves overflows its 32 bits
    asked = -(-len(bins) // (FEATURE_PARTS * TOGETHER)) * TOGETHER
    for tree in range(TREES):
        pulls = _pulls(scores, labels, weights, np.float32(unit))
        leaf = np.zeros(len(rows), np.uint8)
        for level in range(DEPTH):
            start, features = random.integers(len(rows) - size), np.resize(random.permutation(len(bins)), asked)
            sums = np.zeros((asked, 1 << level, BINS), np.int64)
            compiled("loops").histograms(bins, features, range(start, start + size), leaf, pulls, sums)
            best, cut = _best_cut(sums, SHRINKAGE * unit / ROW_PARTS)
            trees.features[tree, level], trees.thresholds[tree, level] = features[best], padded[features[best], cut]
            leaf += (bins[features[best]] > cut) * np.uint8(1 << level)
        trees.leaves[tree] = _leaf_values(leaf, pulls, SHRINKAGE * unit)
        scores += trees.leaves[tree][leaf]
    return trees


def _pulls(scores: Floats, labels: Floats, weights: Floats, unit: np.float32) -> Integers:
    """Each row's slope in the high half of an integer and its curve in the low half, so that one addition sums both."""
    spread = 3 + (scores * scores).astype(np.float64)
    root = np.sqrt(spread)
    slopes = labels - (0.5 + 0.5 * scores / root)  # the label less the belief
    curves = np.maximum(1.5 / (spread * root), 0.01)  # the belief's derivative
    return (np.rint(slopes * weights * unit).astype(np.int64) << 32) + (curves * weights * unit + 0.5).astype(np.int64)


def _best_cut(sums: Integers, shrinkage: float) -> tuple[int, int]:
    """Of sums [features, leaves, BINS]: the feature and the bin that gain most, if every leaf is cut above that bin."""
    below = sums.cumsum(axis=2)
    sides = np.stack([below, below[:, :, -1:] - below], axis=2).reshape(len(sums), -1, BINS)
    gains = (sides >> 32).astype(np.float64) ** 2 / ((sides & LOW_HALF) + shrinkage)
    return divmod(int(gains.sum(axis=1).argmax()), BINS)


def _leaf_values(leaf: NDArray[np.uint8], pulls: Integers, shrinkage: float) -> NDArray[np.float64]:
    sums = np.zeros(1 << DEPTH, np.int64)
    np.add.at(sums, leaf, pulls)
    return RATE * (sums >> 32) / ((sums & LOW_HALF) + shrinkage)
