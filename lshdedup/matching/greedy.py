"""What the greedy pass (greedy.pxd) finds for each page."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.scratch import Scratch

KEPT = -1


class Matches(NamedTuple):
    canonical: NDArray[np.int64]  # (n) a duplicate's canonical, or KEPT
    similarity: NDArray[np.float64]  # (n) to that canonical
    how: NDArray[np.uint8]  # (n) that was found: EXACT and CORRECTED
    runner_up: NDArray[np.int64]  # (n) a canonical's best-ranked duplicate, or -1
    partial: NDArray[np.bool_]  # (n) a cap cut its search short

    @classmethod
    def none(cls, pages: int, scratch: Scratch) -> Self:
        canonical, runner_up = scratch.array(pages, np.int64), scratch.array(pages, np.int64)
        canonical[:] = runner_up[:] = KEPT
        similarity, how = scratch.array(pages, np.float64), scratch.array(pages, np.uint8)
        return cls(canonical, similarity, how, runner_up, scratch.array(pages, np.bool_))
