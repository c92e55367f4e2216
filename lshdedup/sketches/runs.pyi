from typing import Any

import numpy as np
from numpy.typing import NDArray

SHORTEST: int

def enter_runs(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], length: int, anchors: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """Fill the filter, and return the unsorted entries."""

class Finder:
    def __init__(self, runs: tuple[NDArray[Any], ...]) -> None: ...
    def first_texts(self, words: NDArray[np.uint64], offsets: NDArray[np.int64], wanted: list[int]) -> dict[int, int]:
        """For each wanted text that shares a run with a text of the `exclusion.Runs`, the first such text."""
