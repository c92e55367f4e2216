"""The scramble from which the hashes of words, shingles and keys are built."""

from libc.stdint cimport uint64_t


cdef inline uint64_t mix(uint64_t value) noexcept nogil:
    """The finaliser of SplitMix64: a one-to-one scramble of 64 bits that keeps 0 as 0."""
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9ULL
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBULL
    return value ^ (value >> 31)


cdef inline uint64_t spread(uint64_t value) noexcept nogil:
    """One step of a polynomial hash: the product with an odd number, 2**64 over the golden ratio."""
    return value * 0x9E3779B97F4A7C15ULL
