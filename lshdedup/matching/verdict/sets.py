"""Small hash sets for kernels, in which each key carries eight bits that say who holds it."""

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.sketches.evidence.page import Evidence

HOLDERS = 0xFF  # an entry is a well-mixed key with these bits replaced; an empty one is 0


@kernel
def new_set(keys: int) -> Evidence:
    size = 16
    while size < 2 * keys:
        size *= 2
    return np.zeros(size, np.int64)


@inlined
def slot_of(entries: Evidence, key: int) -> int:
    """Where the key is, or would be."""
    slot = key >> 8 & len(entries) - 1
    while entries[np.uint64(slot)] != 0 and (entries[np.uint64(slot)] ^ key) & ~HOLDERS != 0:
        slot = slot + 1 & len(entries) - 1
    return slot


@inlined
def add(entries: Evidence, key: int, holders: int) -> int:
    """Returns who held it before."""
    slot = np.uint64(slot_of(entries, key))
    before = entries[slot] & HOLDERS
    entries[slot] = key & ~HOLDERS | before | holders
    return before


@inlined
def holders_of(entries: Evidence, key: int) -> int:
    return entries[np.uint64(slot_of(entries, key))] & HOLDERS
