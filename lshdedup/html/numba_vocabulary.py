"""What the remaining numba kernels take from the vocabulary. It goes with the last of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined

SLOTS, BUCKET_BITS = 2048, 16


@inlined
def mix(hashed: int, byte: int) -> int:
    """One step of 32-bit FNV-1a, blind to the case of ASCII letters."""
    return ((hashed ^ (byte | 32)) * 0x01000193) & 0xFFFFFFFF


@inlined
def start_hash(seed: int) -> int:
    return (seed * 0x9E3779B1) & 0xFFFFFFFF


@inlined
def bucket_of(hashed: int) -> int:
    """The word's row in the model's weights."""
    return (hashed ^ (hashed >> BUCKET_BITS)) & ((1 << BUCKET_BITS) - 1)


@inlined
def slot_of(meanings: NDArray[np.int64], hashed: int) -> int:
    slot = (hashed >> 8) & (SLOTS - 1)
    while meanings[slot] != 0 and (meanings[slot] & 0xFFFFFFFF) != hashed:
        slot = (slot + 1) & (SLOTS - 1)
    return slot


@inlined
def meaning_of(meanings: NDArray[np.int64], hashed: int) -> int:
    """What MEANINGS holds for a word, or 0."""
    return meanings[slot_of(meanings, hashed)] >> 32


def names(meanings: list[int]) -> dict[str, Any]:
    types = {"Bytes": NDArray[np.uint8], "Table": NDArray[np.int32], "signed": np.intp, "unsigned": np.uintp}
    kernels = {"mix": mix, "start_hash": start_hash, "bucket_of": bucket_of, "meaning_of": meaning_of}
    return {**types, **kernels, "MEANINGS": np.array(meanings, np.int64)}
