import numpy as np
from numpy.typing import NDArray

from lshdedup.sketches.evidence import Evidence

def read_headers(evidence: Evidence, lengths: NDArray[np.int64]) -> NDArray[np.void]: ...
def roles_of(evidence: Evidence) -> NDArray[np.uint16]: ...
def blocks_of(evidence: Evidence, first: int = 1) -> list[tuple[int, int, list[int]]]: ...
def __getattr__(name: str) -> int:
    """The constants of page.pxd."""
