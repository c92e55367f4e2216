from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.passage_runs import PassageRun

def shared_shingles(
    words: NDArray[np.uint64], runs: Iterable[PassageRun], retired: NDArray[np.bool_], most: int
) -> dict[int, int]: ...

class PassageQuery:
    words: int
    @staticmethod
    def of_words(words: NDArray[np.uint64]) -> PassageQuery: ...
    @staticmethod
    def of_hashes(hashes: NDArray[np.uint64]) -> PassageQuery: ...
    def find(
        self, runs: Iterable[PassageRun], retired: NDArray[np.bool_], most: int
    ) -> dict[int, list[tuple[int, int]]]: ...
    def cut_windows(self) -> list[tuple[int, int]]: ...
