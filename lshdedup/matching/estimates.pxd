"""What signatures tell: an estimate of Jaccard similarity, and the keys that bring candidates together."""

from libc.math cimport sqrt
from libc.stdint cimport uint16_t, uint64_t


# As in `Settings`, which an index must agree with before it opens.
cdef enum:
    SIGNATURE_LENGTH = 128
    SHINGLE_SIZE = 5

cdef extern from *:
    # In standard deviations of the estimate: a pair at the threshold falls lower about once in 3,000.
    const double MARGIN "3.5"
    const uint64_t MULTIPLIER "0x9E3779B97F4A7C15ULL"


cdef extern from "matching/estimates.h" nogil:
    int equal_values(const uint16_t* first, const uint16_t* second)


cdef inline double estimate(
    const uint16_t* values_a, const uint16_t* values_b, bint same_words, bint one_shingle_each
) noexcept nogil:
    """The share of equal values. It is 1 only for the same words, since 128 values often miss a small edit."""
    if same_words:
        return 1.0
    if one_shingle_each:  # their 32-bit hashes may collide
        return 0.0
    return min(<double>equal_values(values_a, values_b), <double>SIGNATURE_LENGTH - 0.5) / <double>SIGNATURE_LENGTH


cdef inline double least_estimate(double similarity, bint exact) noexcept nogil:
    """The lowest estimate that may hide this similarity. Without exact confirmation, estimates are taken as true."""
    cdef double length = SIGNATURE_LENGTH
    if not exact:
        return similarity
    return similarity - MARGIN * sqrt(similarity * (1 - similarity) / length) - 1 / length


cdef inline uint64_t band_key(const uint16_t* values, Py_ssize_t band, Py_ssize_t rows, uint64_t guard) noexcept nogil:
    """A hash of one band of a signature. The search tables store its high half, so it is part of their layout.

    A page's guard is part of it, so only equal guards meet.
    """
    cdef uint64_t key = <uint64_t>(band + 1) * MULTIPLIER + guard
    cdef Py_ssize_t place
    for place in range(band * rows, (band + 1) * rows):
        key = (key ^ (key >> 32) ^ values[place]) * MULTIPLIER
    return key
