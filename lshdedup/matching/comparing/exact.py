"""The exact similarity of two texts, and how much of each the other holds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import DEFAULT_SHINGLE, Settings
from lshdedup.sketches.minhash import sketch_texts


class Overlap(NamedTuple):
    similarity: float  # Jaccard
    a_in_b: float  # the share of the first text's distinct shingles that the second has; 0 if it has none
    b_in_a: float


def text_overlap(a: str, b: str, region: str = "main", shingle: int = DEFAULT_SHINGLE) -> Overlap:
    """What the shingles of one region of two pages have in common."""
    first, second = _distinct_shingles(a, shingle), _distinct_shingles(b, shingle)
    if not len(first) or not len(second):
        return Overlap(wordless_similarity(len(first) + len(second) > 0, region), 0.0, 0.0)
    shared = len(np.intersect1d(first, second, assume_unique=True))
    return Overlap(shared / (len(first) + len(second) - shared), shared / len(first), shared / len(second))


def wordless_similarity(one_has_words: bool, region: str) -> float:
    """A part of the frame that both pages lack is alike, but pages without words match nothing."""
    return float(not one_has_words and region != "main")


def _distinct_shingles(text: str, shingle: int) -> NDArray[np.uint64]:
    """Sorting takes a small part of the time and memory that `np.unique` gives to its hash table."""
    if not text:  # as most regions of a plain text are
        return np.empty(0, np.uint64)
    shingles = np.sort(sketch_texts([text.encode()], Settings(shingle))[3])
    return np.delete(shingles, np.flatnonzero(shingles[1:] == shingles[:-1]))
