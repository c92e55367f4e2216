"""What the greedy pass (greedy.pxd) finds for each page."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.scratch import Scratch

NO_PAGE = -1


class Matches(NamedTuple):
    """A duplicate's partner is its canonical. A kept page's is the closest lookalike that a rule kept it apart from."""

    partner: NDArray[np.int64]  # (n) or NO_PAGE
    similarity: NDArray[np.float64]  # (n) to that partner
    how: NDArray[np.uint8]  # (n) that was found: EXACT and CORRECTED
    rule: NDArray[np.uint8]  # (n) that keeps them apart, or 0
    runner_up: NDArray[np.int64]  # (n) a canonical's best-ranked duplicate, or NO_PAGE
    partial: NDArray[np.bool_]  # (n) a cap cut its search short

    @classmethod
    def none(cls, pages: int, scratch: Scratch | None = None) -> Self:
        types = (np.int64, np.float64, np.uint8, np.uint8, np.int64, np.bool_)
        matches = cls(*((scratch.array if scratch else np.zeros)(pages, each) for each in types))
        matches.partner[:] = matches.runner_up[:] = NO_PAGE
        return matches

    @property
    def has_twin(self) -> NDArray[np.bool_]:
        return (self.similarity > 0) & (self.rule == 0)
