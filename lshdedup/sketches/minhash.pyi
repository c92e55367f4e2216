from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import Settings

_Sketch: TypeAlias = tuple[
    NDArray[np.uint32], NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint64], NDArray[np.int64]
]

def permutations(seed: int) -> NDArray[np.uint32]:
    """(2, 128) multipliers and addends: those that datasketch draws for the same seed."""

def sketch_texts(texts: list[bytes], settings: Settings) -> _Sketch:
    """For m UTF-8 texts: word counts (m), keys (m), signatures (m, 128), all shingles, and their offsets (m + 1)."""

def sketch_words(words: NDArray[np.uint64], offsets: NDArray[np.int64], settings: Settings) -> _Sketch:
    """The same from the result of `hash_texts`, which it overwrites."""

def shorten(signatures: NDArray[np.uint32]) -> NDArray[np.uint16]:
    """16 bits of each value (b-bit MinHash; Li and König, 2010), on which estimates and bands work."""
