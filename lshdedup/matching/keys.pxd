"""The keys that bring candidates together. A page's guard is part of each, so only equal guards meet."""

from libc.stdint cimport uint16_t, uint64_t


cdef extern from *:
    const uint64_t MULTIPLIER "0x9E3779B97F4A7C15ULL"


cdef inline uint64_t band_key(const uint16_t* values, Py_ssize_t band, Py_ssize_t rows, uint64_t guard) noexcept nogil:
    """A hash of one band of a signature. The search tables store its high half, so it is part of their layout."""
    cdef uint64_t key = <uint64_t>(band + 1) * MULTIPLIER + guard
    cdef Py_ssize_t place
    for place in range(band * rows, (band + 1) * rows):
        key = (key ^ (key >> 32) ^ values[place]) * MULTIPLIER
    return key
