import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.mains import Mains, Matches
from lshdedup.scratch import Scratch

CROWD: int
LEADERS: int
WINDOW: int
TURNS: int
MOST_CONFIRMED: int

def linked_roots(
    mains: Mains,
    members: NDArray[np.int64],
    offsets: NDArray[np.int64],
    threshold: float,
    tried: NDArray[np.int64] | None,
) -> NDArray[np.int64]: ...
def join_groups(members: NDArray[np.int64], offsets: NDArray[np.int64], roots: NDArray[np.int64]) -> None: ...
def flatten(roots: NDArray[np.int64]) -> None: ...
def keep_or_drop(
    mains: Mains,
    order: NDArray[np.int64],
    originals: NDArray[np.int64],
    groups: tuple[NDArray[np.int64], NDArray[np.int64]],  # members and offsets
    threshold: float,
    matches: Matches,
    scratch: Scratch,
    pinned: int = 0,
) -> None: ...
def best_twins(
    mains: Mains,
    ranks: NDArray[np.int64],
    queries: NDArray[np.int64],
    rivals: NDArray[np.int64],
    estimates: NDArray[np.float64],
    threshold: float,
    matches: Matches,
) -> None: ...
