"""Jaccard similarity: estimated from signatures, or exact from shingles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.settings import SIGNATURE_LENGTH, Settings

SHINGLE_SIZE = Settings.shingle_size
NEARLY_ONE = 1 - 0.5 / SIGNATURE_LENGTH
MARGIN = 3.5  # standard deviations of the estimate: a pair at the threshold falls lower about once in 3,000


class Mains(NamedTuple):
    """The main regions of n pages, as the kernels read them."""

    values: NDArray[np.uint16]  # (n, 128)
    keys: NDArray[np.uint64]  # (n)
    words: NDArray[np.uint32]  # (n)
    guards: NDArray[np.uint64]  # (n)
    shingles: NDArray[np.uint64]
    offsets: NDArray[np.int64]  # (n + 1) into shingles; unused unless `exact`
    exact: bool


@inlined
def equal_values(values_a: NDArray[np.uint16], values_b: NDArray[np.uint16]) -> np.uint16:
    equal = np.uint16(0)
    for place in range(SIGNATURE_LENGTH):
        equal = np.uint16(equal + (values_a[place] == values_b[place]))
    return equal


@inlined
def estimate(
    values_a: NDArray[np.uint16], values_b: NDArray[np.uint16], key_a: int, key_b: int, words_a: int, words_b: int
) -> float:
    """The share of equal values. It is 1 only for the same words, since 128 values often miss a small edit."""
    if key_a == key_b:
        return 1.0
    if words_a <= SHINGLE_SIZE and words_b <= SHINGLE_SIZE:  # one shingle each, whose 32-bit hashes may collide
        return 0.0
    return min(float(equal_values(values_a, values_b)) / SIGNATURE_LENGTH, NEARLY_ONE)


@inlined
def least_estimate(similarity: float, exact: bool) -> float:
    """The lowest estimate that may hide this similarity. Without exact confirmation, estimates are taken as true."""
    if not exact:
        return similarity
    return similarity - MARGIN * (similarity * (1 - similarity) / SIGNATURE_LENGTH) ** 0.5 - 1 / SIGNATURE_LENGTH


@kernel
def exact_similarity(shingles_a: NDArray[np.uint64], shingles_b: NDArray[np.uint64]) -> float:
    """Jaccard similarity of two lists of shingle hashes, in any order and with repeats. It is 0 if both are empty."""
    size = 16
    while size < 2 * (len(shingles_a) + len(shingles_b)):
        size *= 2
    mask = np.uint64(size - 1)
    table, holders = np.empty(size, np.uint64), np.zeros(size, np.uint8)  # holders: 1 for a, 2 for b, 3 for both
    union = shared = 0
    for holder in (1, 2):
        for shingle in shingles_a if holder == 1 else shingles_b:
            slot = shingle & mask
            while holders[slot] != 0 and table[slot] != shingle:
                slot = (slot + np.uint64(1)) & mask
            before = holders[slot]
            union += before == 0
            shared += (before == 1) & (holder == 2)
            table[slot], holders[slot] = shingle, before | holder
    return shared / max(union, 1)


@inlined
def confirm(shingles: NDArray[np.uint64], offsets: NDArray[np.int64], a: int, b: int) -> float:
    """The exact similarity of two pages of a `Mains`."""
    return exact_similarity(shingles[offsets[a] : offsets[a + 1]], shingles[offsets[b] : offsets[b + 1]])


@kernel
def estimate_pairs(
    values: NDArray[np.uint16], sketches: NDArray[np.uint64], a: NDArray[np.int64], b: NDArray[np.int64]
) -> NDArray[np.float64]:
    similarities = np.empty(len(a), np.float64)
    for pair in range(len(a)):
        x, y = a[pair], b[pair]
        similarities[pair] = estimate(
            values[x], values[y], sketches[x, 0], sketches[y, 0], sketches[x, 1], sketches[y, 1]
        )
    return similarities
