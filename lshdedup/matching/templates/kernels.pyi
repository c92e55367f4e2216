from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.mains import Mains
from lshdedup.scratch import Scratch

FRAME_VALUES: int

class Templates(NamedTuple):
    frames: NDArray[np.uint64]
    blocks: NDArray[np.uint64]

def sketch_frames(arrays: Mains, rows: NDArray[np.int64], scratch: Scratch) -> NDArray[np.uint32]: ...
def support(
    keys: NDArray[np.uint64], sketches: NDArray[np.uint32], orders: NDArray[np.uint64]
) -> NDArray[np.uint32]: ...
def learn(arrays: Mains, samples: NDArray[np.int64], frames: NDArray[np.uint64]) -> Templates: ...
def take_out(
    arrays: Mains, rows: NDArray[np.int64], frames: NDArray[np.uint64], blocks: NDArray[np.uint64]
) -> NDArray[np.bool_]: ...
