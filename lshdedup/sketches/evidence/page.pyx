"""Read the evidence of pages, and check it."""

import numpy as np

from lshdedup.arrays cimport start_of
from lshdedup.regions.roles cimport COMMENTS, LINKS, ZONE

HEADER = np.dtype([(name, np.uint64) for name in ("flags", "digest", "title", "replies")])


def read_headers(const int64_t[::1] evidence, const int64_t[:] lengths):
    """The header of each of some pages that lie end to end, or zeros where one has no evidence. It checks them all."""
    headers = np.zeros(len(lengths), HEADER)
    cdef uint64_t* out = <uint64_t*>start_of(headers)
    cdef Py_ssize_t number, start = 0
    for number in range(len(lengths)):
        if lengths[number]:
            page = checked_page(evidence, start, start + lengths[number])
            out[0], out[1], out[2] = page.header.flags, page.header.digest, page.header.title
            out[3] = count_replies(&page)
            start += lengths[number]
        out += 4
    if start != len(evidence):
        raise damage_error()
    return headers


cdef Py_ssize_t count_replies(const Page* page) noexcept:
    """The words of prose in its comments."""
    cdef Py_ssize_t block, words = 0
    for block in range(page.block_count):
        if page.blocks[block].role & (ZONE | LINKS) == COMMENTS and words_in(page, block) >= PROSE_WORDS:
            words += words_in(page, block)
    return words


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
