"""The columns that the remaining numba kernels read. This file goes with the last of them."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import scanner
from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import Bytes, Table

ELEMENT_COLUMNS = 11
PARENT, TRAITS, WITHIN, SAYS, CHOSEN, NAMES_START, NAMES_STOP, IMAGES, TAG, KIND, NUMBER = range(ELEMENT_COLUMNS)
BLOCK_COLUMNS = 9
ELEMENT, START, STOP, WORDS, LINKED, STRONG, STOPS, COMMAS, DIGITS = range(BLOCK_COLUMNS)


@kernel
def gather(source: Bytes, blocks: Table, regions: NDArray[np.int8], bounds: NDArray[np.int64], out: Bytes) -> None:
    """Copy the text of each region's blocks in turn; region r ends up at out[bounds[r] : bounds[r + 1]]."""
    size = bounds[0] = 0
    for region in range(len(bounds) - 1):
        for row in range(len(blocks)):
            if regions[row] == region:
                piece, target = source[blocks[row, START] : blocks[row, STOP]], out[size:]
                for at in range(len(piece)):
                    target[at] = piece[at]
                size += len(piece)
        bounds[region + 1] = size


def in_columns(outline: Outline) -> Outline:
    """With numbered columns, for the remaining numba kernels."""
    return Outline(*[a.view(np.int32).reshape(len(a), len(a.dtype)) if a.dtype.names else a for a in outline])


def scan(markup: bytes) -> Outline:
    """For the remaining numba kernels. All else calls the one in scanner.pyx."""
    return in_columns(scanner.scan(markup))
