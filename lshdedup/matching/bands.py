"""Banded LSH: pages that agree on every value of one band share a bucket."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import SIGNATURE_LENGTH

RECALL = 0.995  # of pairs exactly at the threshold; verification removes the false candidates that this lets in


@cache
def choose_bands(threshold: float) -> tuple[int, int]:
    """The number of bands, and of values in each: the widest bands that still reach RECALL."""
    shapes = ((SIGNATURE_LENGTH // rows, rows) for rows in range(SIGNATURE_LENGTH, 0, -1))
    return next((bands, rows) for bands, rows in shapes if 1 - (1 - threshold**rows) ** bands >= RECALL)


def find_buckets(keys: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places of keys that repeat, bucket by bucket and ascending in each, and the buckets' offsets."""
    # Sorting plain integers is several times as fast as argsort, so each key gives its low bits to its place.
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys & ~low
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    places = (packed[_beside_a_match((packed[1:] ^ packed[:-1]) <= low, len(keys))] & low).astype(np.int64)
    del packed
    places = places[np.argsort(keys[places], kind="stable")]  # the whole keys decide
    whole = keys[places]
    repeated = _beside_a_match(whole[1:] == whole[:-1], len(whole))
    places, whole = places[repeated], whole[repeated]
    starts = np.flatnonzero(whole[1:] != whole[:-1]) + 1
    return places, np.concatenate([[0], starts, [len(places)]]) if len(places) else np.zeros(1, np.int64)


def _beside_a_match(same_as_next: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    marked = np.zeros(length, np.bool_)
    marked[1:] = same_as_next
    marked[:-1] |= same_as_next
    return marked
