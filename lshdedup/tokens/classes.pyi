from pathlib import Path

import numpy as np
from numpy.typing import NDArray

SEPARATOR: int
LETTER: int
UNSPACED: int
IGNORED: int
CODE_POINTS: int
PAGE_POINTS: int
POINT_MASK: int
CLASS_SHIFT: int
EXPANDS: int
CONTINUES: int
COMPOSES: int
FILE: Path
PAGE_OF: NDArray[np.uint16]
PAGES: NDArray[np.uint32]
EXPANSIONS: NDArray[np.uint32]
CLASSES: NDArray[np.uint8]
