import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.mains import Mains

def written_blocks(
    mains: Mains, rows: NDArray[np.int64], /
) -> tuple[NDArray[np.int64], NDArray[np.bool_], NDArray[np.int64]]:
    """Those of some HTML pages whose written text is not just main, whether each block is written, and the offsets."""
