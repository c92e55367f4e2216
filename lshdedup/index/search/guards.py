"""What tells two pages apart when their main text is too little to go by, as with two galleries.

`dedup` judges such a pair on all that both show. A search has only a row of four numbers for each page: its guard, a
hash of its title, and two masks in which each picture of main sets one bit.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.files import lookup_of

GUARD, TITLE, PICTURES, NUMBERS = 0, 1, 2, 4  # as in refusal.pxd
NO_GUARD = np.zeros(NUMBERS, np.uint64)


def guard_rows(guards: NDArray[np.uint64], titles: Sequence[str | None], details: Sequence[str]) -> NDArray[np.uint64]:
    rows = np.zeros((len(guards), NUMBERS), np.uint64)
    rows[:, GUARD], rows[:, TITLE] = guards, np.array([lookup_of(title) if title else 0 for title in titles], np.uint64)
    for row, lines in enumerate(details):
        if "image\t" in lines:
            hashes = [lookup_of(line) for line in lines.split("\n") if line.startswith("image\t")]
            masks = [sum({1 << (hash >> shift & 63) for hash in hashes}) for shift in (0, 6)]
            rows[row, PICTURES:] = np.array(masks, np.uint64)
    return rows
