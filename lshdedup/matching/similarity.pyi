import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.mains import Mains, Profiles

EXACT: int
CORRECTED: int

def least_estimate(similarity: float, exact: bool) -> float: ...
def own_words(mains: Mains, rows: NDArray[np.int64]) -> tuple[NDArray[np.uint64], NDArray[np.int64]]: ...
def fill_band_keys(
    values: NDArray[np.uint16],
    profiles: Profiles,
    pages: NDArray[np.int64],
    rows: int,
    keys: NDArray[np.uint64],
    words_only: bool,
) -> None: ...
