import numpy as np
from numpy.typing import NDArray

def winnow(words: NDArray[np.uint64]) -> bytes:
    """One text's hashes in text order, as 6 little-endian bytes each."""

def winnow_texts(texts: list[bytes]) -> list[bytes]: ...
def list_picks(words: NDArray[np.uint64]) -> list[dict[str, int]]:
    """The fields of each `Pick` of one text."""

def __getattr__(name: str) -> int:
    """The constants of winnowing.pxd."""
