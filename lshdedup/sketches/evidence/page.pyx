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


def blocks_of(const int64_t[::1] evidence, Py_ssize_t first=1):
    """The role, hash and words of each block, by default after the title.

    The words are as an index stores them. Each gap with symbols stands among them as a negative number.
    """
    cdef Page page = checked_page(evidence, 0, len(evidence))
    cdef Py_ssize_t block, at, symbol
    blocks = []
    for block in range(max(first, 0), page.block_count):
        symbol, words = first_symbol(&page, block), []
        for at in range(first_word(&page, block), page.ends[block].words + <Py_ssize_t>1):
            while symbol < page.ends[block].symbols and page.symbols[symbol].place <= at:
                words.append(-1 - <int64_t>page.symbols[symbol].code)
                symbol += 1
            if at < page.ends[block].words:
                words.append(page.words[at] if page.header.flags & SHORTENED else short_word(page.words[at]))
        blocks.append((page.blocks[block].role, page.blocks[block].hash, words))
    return blocks
