"""Gradient boosting of oblivious trees, which ask one question at each level and so run on vectors of blocks.

See Prokhorenkova and others, "CatBoost: unbiased boosting with categorical features" (2018).
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html.vocabulary import Bytes
from lshdedup.regions.cues import Floats, belief
from lshdedup.regions.trees import DEPTH, Trees

TREES, RATE, BINS = 360, 0.12, 64
SHRINKAGE = 150.0  # a leaf with this much curvature moves half as far
ROW_PARTS, FEATURE_PARTS = 4, 3  # each question is chosen on one part of the rows, from one part of the features
EDGE_ROWS = 40_000  # the edges of the bins are quantiles of this many rows
TOGETHER = 4  # features summed in one pass, since additions to one histogram wait for each other
LOW_HALF = 2**32 - 1

Integers = NDArray[np.int64]


def boost(rows: Floats, labels: Floats, weights: Floats, random: np.random.Generator) -> Trees:
    """rows: [count, features]. A label is any share from 0 to 1."""
    order = random.permutation(len(rows))
    labels, weights = labels[order], weights[order]
    sample = np.sort(rows[order[:EDGE_ROWS]].T)
    edges = [np.unique(column[np.arange(BINS - 1) * len(column) // (BINS - 1)]) for column in sample]
    padded = np.array([np.pad(own, (0, BINS - len(own)), constant_values=np.inf) for own in edges])
    bins = _bins_of(rows, order, padded)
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
            sums = _histograms(bins, features, start, start + size, leaf, 1 << level, pulls)
            best, cut = _best_cut(sums, SHRINKAGE * unit / ROW_PARTS)
            trees.features[tree, level], trees.thresholds[tree, level] = features[best], padded[features[best], cut]
            leaf += (bins[features[best]] > cut) * np.uint8(1 << level)
        _fill_leaves(leaf, pulls, SHRINKAGE * unit, RATE, trees.leaves[tree], scores)
    return trees


@kernel
def _bins_of(rows: Floats, order: Integers, edges: Floats) -> Bytes:
    """uint8[features, count]: how many of a feature's edges lie below its value, for the rows in this order."""
    bins = np.empty((rows.shape[1], len(rows)), np.uint8)
    for place, row in enumerate(order):
        for feature in range(len(bins)):
            below = 0
            for edge in range(BINS):
                below += edges[feature, edge] < rows[row, feature]
            bins[feature, place] = below
    return bins


@kernel
def _pulls(scores: Floats, labels: Floats, weights: Floats, unit: np.float32) -> Integers:
    """Each row's slope in the high half of an integer and its curve in the low half, so that one addition sums both."""
    pulls = np.empty(len(scores), np.int64)
    for row in range(len(scores)):
        spread = 3 + scores[row] * scores[row]
        slope = labels[row] - belief(scores[row])
        curve = max(1.5 / (spread * np.sqrt(spread)), 0.01)  # the derivative of `belief`
        pulls[row] = (int(np.rint(slope * weights[row] * unit)) << 32) + int(curve * weights[row] * unit + 0.5)
    return pulls


@kernel
def _histograms(
    bins: Bytes, features: Integers, start: int, stop: int, leaf: Bytes, leaves: int, pulls: Integers
) -> Integers:
    """int64[features, leaves * BINS]: the pulls in each bin of each leaf, summed over the rows from start to stop."""
    sums = np.zeros((len(features), leaves * BINS), np.int64)
    for first in range(0, len(features), TOGETHER):
        one, two, three, four = features[first : first + TOGETHER]
        own = sums[first : first + TOGETHER]
        for row in range(np.uintp(start), np.uintp(stop)):
            cell, pull = np.uintp(leaf[row] * BINS), pulls[row]
            own[0, cell + bins[np.uintp(one), row]] += pull
            own[1, cell + bins[np.uintp(two), row]] += pull
            own[2, cell + bins[np.uintp(three), row]] += pull
            own[3, cell + bins[np.uintp(four), row]] += pull
    return sums


@kernel
def _best_cut(sums: Integers, shrinkage: float) -> tuple[int, int]:
    """The histogram and the bin that gain most, if every leaf is cut above that bin."""
    gains, below = np.zeros((len(sums), BINS)), np.empty(BINS, np.int64)
    for feature in range(len(sums)):
        for first in range(0, sums.shape[1], BINS):
            whole = 0
            for cut in range(BINS):
                below[cut] = whole = whole + sums[feature, first + cut]
            for cut in range(BINS):
                for side in (below[cut], whole - below[cut]):
                    gains[feature, cut] += float(side >> 32) ** 2 / ((side & LOW_HALF) + shrinkage)
    return divmod(gains.argmax(), BINS)


@kernel
def _fill_leaves(leaf: Bytes, pulls: Integers, shrinkage: float, rate: float, leaves: Floats, scores: Floats) -> None:
    """Set one tree's leaves, and add them to the rows' scores."""
    sums = np.zeros(len(leaves), np.int64)
    for row in range(len(leaf)):
        sums[leaf[row]] += pulls[row]
    for number, pull in enumerate(sums):
        leaves[number] = rate * (pull >> 32) / ((pull & LOW_HALF) + shrinkage)
    for row in range(len(leaf)):
        scores[row] += leaves[leaf[row]]
