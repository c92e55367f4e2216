"""The keys that bring candidates together. A page's guard is part of each, so only equal guards meet."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.similarity import GUARD
from lshdedup.tokens import mix

MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def band_key(values: NDArray[np.uint16], band: int, rows: int, guard: np.uint64) -> np.uint64:
    """A hash of one band of a signature. The search tables store its high half, so it is part of their layout."""
    key = np.uint64(band + 1) * MULTIPLIER + guard
    for place in range(band * rows, (band + 1) * rows):
        key = (key ^ (key >> np.uint64(32)) ^ np.uint64(values[place])) * MULTIPLIER
    return key


@kernel
def fill_band_keys(
    values: NDArray[np.uint16],  # (n, 128)
    numbers: NDArray[np.uint64],  # (n, NUMBERS)
    pages: NDArray[np.int64],  # (k)
    rows: int,
    keys: NDArray[np.uint64],  # out (bands, k)
) -> None:
    for place in range(len(pages)):
        page = pages[place]
        for band in range(len(keys)):
            keys[band, place] = mix(band_key(values[page], band, rows, numbers[page, GUARD]))
