"""The weights of the model that chooses a page's main blocks. choosing.pxd applies them."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("model.npz")

Floats = NDArray[np.float32]


class Trees(NamedTuple):
    """See Forest in trees.pxd."""

    features: NDArray[np.uint8]  # [trees, DEPTH]
    thresholds: Floats  # [trees, DEPTH]
    leaves: Floats  # [trees, 2 ** DEPTH]


class Model(NamedTuple):
    cues: Floats  # [65536, 3]: each row is a Weight of cues.pxd
    trees: Trees

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["cues"], Trees(*(arrays[name] for name in Trees._fields)))


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)
