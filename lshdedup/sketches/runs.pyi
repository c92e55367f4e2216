from typing import Any

import numpy as np
from numpy.typing import NDArray

SHORTEST: int
NO_TEXT: int

def enter_runs(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], length: int, anchors: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Fill the filter, and return the unsorted entries."""

def first_texts(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], wanted: NDArray[np.int64], runs: tuple[NDArray[Any], ...]
) -> NDArray[np.int64]:
    """For each of m texts: the text of an `exclusion.Runs` that it shares a run with, if it is wanted, or NO_TEXT."""
