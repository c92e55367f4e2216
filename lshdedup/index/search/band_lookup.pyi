from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

class Signatures:
    values: NDArray[np.uint16]
    keys: NDArray[np.uint64]
    words: NDArray[np.uint64]
    def __init__(self, values: NDArray[np.uint16], keys: NDArray[np.uint64], words: ArrayLike) -> None: ...
    def band_keys(self, regions: ArrayLike, bands: int, rows: int) -> NDArray[np.uint64]: ...
    def kept_keys(
        self, regions: ArrayLike, guards: ArrayLike, labels: ArrayLike, bands: int, rows: int
    ) -> NDArray[np.uint64]: ...
    def estimate(self, region: int, others: Signatures, other_region: int) -> float: ...
    def estimates(self, regions: ArrayLike, others: Signatures, other_regions: ArrayLike) -> NDArray[np.float64]: ...

class Runs:
    arrays: tuple[NDArray[np.uint64], ...]
    def __init__(self, arrays: Iterable[NDArray[np.uint64]], pages: int, low_halves: bool = False) -> None: ...
    def members(
        self, keys: NDArray[np.uint64], most: int
    ) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...
    def pages_under(self, keys: NDArray[np.uint64], most: int) -> set[int]: ...

class Versions:
    def __init__(
        self, regions: NDArray[np.int32], retired: NDArray[np.bool_], guards: NDArray[np.uint64], signatures: Signatures
    ) -> None: ...
    def similar(
        self,
        signatures: Signatures,
        regions: NDArray[np.int32],
        guards: NDArray[np.uint64],
        part: int,
        threshold: float,
        runs: Runs,
        bands: int,
        rows: int,
        scan_from: int,
        top: int,
    ) -> list[tuple[int, list[float]]]: ...
