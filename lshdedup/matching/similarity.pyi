import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.mains import Mains, Profiles

EXACT: int
CORRECTED: int

def estimate(
    values_a: NDArray[np.uint16], values_b: NDArray[np.uint16], key_a: int, key_b: int, words_a: int, words_b: int
) -> float: ...
def least_estimate(similarity: float, exact: bool) -> float: ...
def estimate_pairs(
    values: NDArray[np.uint16],
    keys: NDArray[np.uint64],
    words: NDArray[np.uint64],
    firsts: NDArray[np.int64],
    seconds: NDArray[np.int64],
) -> NDArray[np.float64]: ...
def own_words(mains: Mains, start: int, stop: int) -> tuple[NDArray[np.uint64], NDArray[np.int64]]: ...
def fill_band_keys(
    values: NDArray[np.uint16],
    profiles: Profiles,
    pages: NDArray[np.int64],
    rows: int,
    keys: NDArray[np.uint64],
    words_only: bool,
) -> None: ...
