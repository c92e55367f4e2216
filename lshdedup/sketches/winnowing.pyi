import numpy as np
from numpy.typing import NDArray

WINDOW: int
SHINGLE: int
CHOICES: int
REACH: int
HASH_BYTES: int
HASH_BITS: int

def winnow_texts(texts: list[bytes]) -> list[bytes]:
    """The stored form of each UTF-8 text's hashes."""

def winnow(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], wanted: NDArray[np.bool_]
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The wanted texts' hashes in text order, as 6 little-endian bytes each, and (m + 1) offsets into those bytes."""

def list_picks(words: NDArray[np.uint64]) -> list[dict[str, int]]:
    """The fields of each `Pick` of one text."""
