"""Small hash sets, in which each key carries eight bits that say who holds it."""

from libc.stdint cimport uint64_t
from libc.string cimport memset


cdef enum:
    HOLDER_BITS = 8
    HOLDERS = 0xFF


cdef struct KeySet:
    uint64_t* entries  # each is a well-mixed key whose lowest bits are replaced by its holders. An empty one is 0
    Py_ssize_t size  # a power of two


cdef inline Py_ssize_t slots_for(Py_ssize_t keys) noexcept nogil:
    cdef Py_ssize_t size = 16
    while size < 2 * keys:
        size *= 2
    return size


cdef inline KeySet empty_set(uint64_t* memory, Py_ssize_t keys) noexcept nogil:
    """A set for up to so many keys, in memory for `slots_for(keys)` entries."""
    cdef Py_ssize_t size = slots_for(keys)
    memset(memory, 0, size * sizeof(uint64_t))
    return KeySet(memory, size)


cdef inline Py_ssize_t slot_of(KeySet keys, uint64_t key) noexcept nogil:
    """Where the key is, or would be."""
    cdef Py_ssize_t slot = (key >> HOLDER_BITS) & (keys.size - 1)
    while keys.entries[slot] != 0 and (keys.entries[slot] ^ key) >> HOLDER_BITS != 0:
        slot = (slot + 1) & (keys.size - 1)
    return slot


cdef inline int add(KeySet keys, uint64_t key, int holders) noexcept nogil:
    """Returns who held it before."""
    return hold(keys.entries + slot_of(keys, key), key, holders)


cdef inline int hold(uint64_t* entry, uint64_t key, int holders) noexcept nogil:
    """The same, at the key's slot."""
    cdef int before = entry[0] & HOLDERS
    entry[0] = key >> HOLDER_BITS << HOLDER_BITS | before | holders
    return before


cdef inline int holders_of(KeySet keys, uint64_t key) noexcept nogil:
    return keys.entries[slot_of(keys, key)] & HOLDERS
