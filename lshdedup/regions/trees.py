"""The model's second stage: boosted oblivious trees, in which all nodes of a level ask the same question."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions.cues import Floats
from lshdedup.regions.features import belief

DEPTH = 6
LANES = 64  # blocks that go through a tree together


class Trees(NamedTuple):
    features: NDArray[np.uint8]  # [trees, DEPTH]
    thresholds: Floats  # [trees, DEPTH]: a feature above the threshold of level n sets bit n of the leaf's number
    leaves: Floats  # [trees, 2**DEPTH]


@kernel
def believe(rows: Floats, features: NDArray[np.uint8], thresholds: Floats, leaves: Floats, beliefs: Floats) -> None:
    """Fill beliefs [blocks] from rows [blocks, features]."""
    columns = np.zeros((rows.shape[1], LANES), np.float32)
    scores, leaf = np.empty(LANES, np.float32), np.empty(LANES, np.uint32)
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for lane in range(count):
            for feature in range(rows.shape[1]):
                columns[feature, lane] = rows[np.uintp(first + lane), feature]
        scores[:] = 0
        for tree in range(len(leaves)):
            for lane in range(LANES):
                leaf[lane] = 0
            for level in range(DEPTH):
                feature, threshold, bit = features[tree, level], thresholds[tree, level], np.uint32(1 << level)
                for lane in range(LANES):
                    leaf[lane] |= bit if columns[feature, lane] > threshold else np.uint32(0)
            for lane in range(count):
                scores[lane] += leaves[tree, leaf[lane]]
        for lane in range(count):
            beliefs[first + lane] = belief(scores[lane])
