"""Read the evidence of pages, and check it."""

import numpy as np

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from lshdedup.arrays cimport start_of

HEADER = np.dtype([(name, np.uint64) for name in ("flags", "digest", "title", "title_letters")])


def read_headers(const int64_t[::1] evidence, const int64_t[:] lengths):
    """The header of each of some pages that lie end to end, or zeros where one has no evidence. It checks them all."""
    headers = np.zeros(len(lengths), HEADER)
    cdef uint8_t* out = <uint8_t*>start_of(headers)
    cdef Py_ssize_t number, start = 0, size = HEADER.itemsize
    for number in range(len(lengths)):
        if lengths[number]:
            checked_page(evidence, start, start + lengths[number])
            memcpy(&out[number * size], &evidence[start], size)
            start += lengths[number]
    if start != len(evidence):
        raise damage_error()
    return headers


def roles_of(const int64_t[::1] evidence):
    """Of the blocks that a page shows, which are those after its title."""
    cdef Page page = checked_page(evidence, 0, len(evidence))
    return np.array([page.blocks[block].role for block in range(1, page.block_count)], np.uint16)
