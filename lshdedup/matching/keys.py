"""The keys that bring candidates together. A page's guard is part of each, so only equal guards meet."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.tokens import mix


def copy_keys(keys: NDArray[np.uint64], guards: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Equal for pages with the same words."""
    return keys ^ guards


@kernel
def fill_band_keys(
    values: NDArray[np.uint16],  # (n, 128)
    guards: NDArray[np.uint64],  # (n)
    pages: NDArray[np.int64],  # (k)
    rows: int,
    keys: NDArray[np.uint64],  # out (bands, k)
) -> None:
    for place in range(len(pages)):
        page = pages[place]
        for band in range(len(keys)):
            key = guards[page] + np.uint64(band)
            for column in range(band * rows, (band + 1) * rows):
                key = (key ^ key >> np.uint64(32)) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(values[page, column])
                key *= np.uint64(0xD6E8FEB86659FD93)
            keys[band, place] = mix(key)
