"""The columns that the remaining numba kernels read. This file goes with the last of them."""

import numpy as np

from lshdedup.html import scanner
from lshdedup.html.outline import Outline

ELEMENT_COLUMNS = 11
PARENT, TRAITS, WITHIN, SAYS, CHOSEN, NAMES_START, NAMES_STOP, IMAGES, TAG, KIND, NUMBER = range(ELEMENT_COLUMNS)
BLOCK_COLUMNS = 9
ELEMENT, START, STOP, WORDS, LINKED, STRONG, STOPS, COMMAS, DIGITS = range(BLOCK_COLUMNS)


def in_columns(outline: Outline) -> Outline:
    """With numbered columns, for the remaining numba kernels."""
    return Outline(*[a.view(np.int32).reshape(len(a), len(a.dtype)) if a.dtype.names else a for a in outline])


def scan(markup: bytes) -> Outline:
    """For the remaining numba kernels. All else calls the one in scanner.pyx."""
    return in_columns(scanner.scan(markup))
