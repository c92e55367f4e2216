from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE: Path
PAGE_OF: NDArray[np.uint16]
PAGES: NDArray[np.uint32]
EXPANSIONS: NDArray[np.uint32]
CLASSES: NDArray[np.uint8]

def __getattr__(name: str) -> int:
    """The constants of classes.pxd."""
