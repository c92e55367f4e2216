"""A scanned page, as Python sees it. outline.pxd names and explains the fields of each table's rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Outline(NamedTuple):
    elements: NDArray[np.void]
    blocks: NDArray[np.void]
    names: NDArray[np.uint16]
    text: NDArray[np.uint8]
    notes: NDArray[np.void]  # metadata, as spans of the markup
    targets: NDArray[np.void]  # what the visible content points to
    styles: NDArray[np.uint8]  # for each byte of the text: bold, emphasis, code, formula, or added by us
    facts: NDArray[np.void]  # watched elements and those that may give a price, as spans of the markup
