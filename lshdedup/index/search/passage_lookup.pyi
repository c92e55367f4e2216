from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.passage_runs import PassageRun

def shared_shingles(
    words: NDArray[np.uint64], runs: Iterable[PassageRun], retired: NDArray[np.bool_], most: int
) -> dict[int, int]: ...
def find_passages(
    picks: list[dict[str, int]], starts: list[int], runs: Iterable[PassageRun], retired: NDArray[np.bool_], most: int
) -> tuple[dict[int, list[tuple[int, int]]], list[tuple[int, int, int, bool]]]:
    """`starts` has the word at which each pick's first window begins. One window brings in at most `most` pages.

    Returns the first word and the end of each passage, by the page's serial number. Then, for each stored hash that
    holds windows of the query: their range, how many pages have the hash, and whether any of those was left out.
    """
