"""Many bytes at a time. Nothing here checks bounds: the caller makes sure that the bytes it names exist."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memcpy


cdef enum:
    WIDTH = 64  # the bytes that one mask stands for
    SHORT_WIDTH = 16  # the same for `short_among`, which suits text that is mostly in short runs


cdef extern from "vectors.h" nogil:
    uint64_t bytes_between(const uint8_t* data, uint8_t low, uint8_t high)
    uint64_t short_among(const uint8_t* data, const char* wanted)
    uint64_t bytes_among(const uint8_t* data, const char* wanted)
    int count_bits(uint64_t bits)
    int trailing_zeros "__builtin_ctzll" (uint64_t bits)  # undefined for 0


cdef inline int lowest_bit(uint64_t bits) noexcept nogil:
    """The place of the lowest set bit, or 64."""
    return trailing_zeros(bits) if bits else WIDTH


cdef inline uint64_t eight_bytes(const uint8_t* data) noexcept nogil:
    """Eight bytes as one number, on a little-endian processor."""
    cdef uint64_t number = 0
    memcpy(&number, data, 8)
    return number
