"""Word by word: cutting a text for a diff, and counting what of a page's own text another page lacks."""

import numpy as np

from libc.stdint cimport int64_t, uint32_t, uint64_t

from lshdedup.matching.estimates cimport MULTIPLIER, SHINGLE_SIZE
from lshdedup.matching.verdict.overlap cimport ANY_ROLE, read_text, write_shingles
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of
from lshdedup.matching.verdict.workspace cimport Workspace, close_workspace, make_room, new_workspace
from lshdedup.sketches.evidence.page cimport OWN, Page, checked_page


def cut_words(str text):
    cdef int64_t[::1] starts = np.empty(len(text) + 1, np.int64)
    cdef uint64_t[::1] hashes = np.empty(len(text), np.uint64)
    cdef Py_ssize_t at, count = 0
    cdef Py_UCS4 character
    cdef bint in_word = False
    for at, character in enumerate(text):
        if character.isspace():
            in_word = False
            continue
        if not in_word or is_unspaced(character):
            starts[count], hashes[count], count = at, MULTIPLIER, count + 1
        hashes[count - 1] = (hashes[count - 1] ^ hashes[count - 1] >> 29 ^ <uint32_t>character) * MULTIPLIER
        in_word = not is_unspaced(character)
    starts[count] = len(text)
    return starts.base[: count + 1], hashes.base[:count]


cdef inline bint is_unspaced(uint32_t c) noexcept:
    """A character of a script without spaces is a word by itself."""
    return 0x0E00 <= c <= 0x109F or 0x1780 <= c <= 0x17FF or 0x3000 <= c <= 0x30FF or 0x3400 <= c <= 0x9FFF


def count_lacking(
    const int64_t[::1] evidence, const int64_t[::1] offsets, const int64_t[::1] rows, const int64_t[::1] others, int run
):
    counts = np.full(len(rows), -1, np.int64)
    cdef int64_t[::1] counted = counts
    cdef Workspace space = new_workspace()
    cdef Py_ssize_t at, row, other
    cdef Page page, holder
    if len(others) != len(rows) or run < 1:
        raise ValueError("Each row needs another, and a run needs a word.")
    try:
        for at in range(len(rows)):
            row, other = rows[at], others[at]
            if has_evidence(offsets, row) and has_evidence(offsets, other):
                page = checked_page(evidence, offsets[row], offsets[row + 1])
                holder = checked_page(evidence, offsets[other], offsets[other + 1])
                if make_room(&space, &page, &holder):
                    counted[at] = lacking_words(&space, &page, &holder, run)
    finally:
        close_workspace(&space)
    return counts


cdef inline bint has_evidence(const int64_t[::1] offsets, Py_ssize_t row) noexcept nogil:
    return 0 <= row < offsets.shape[0] - 1 and offsets[row] < offsets[row + 1]


cdef Py_ssize_t lacking_words(Workspace* space, const Page* page, const Page* holder, Py_ssize_t run) noexcept nogil:
    read_text(page, OWN, SHINGLE_SIZE, &space.first)
    read_text(holder, ANY_ROLE, SHINGLE_SIZE, &space.second)
    cdef KeySet held = empty_set(space.shingle_slots, space.second.words)
    cdef Py_ssize_t at, lacking = space.first.words, covered_to = 0
    run = max(1, min(run, space.first.words))
    for at in range(write_shingles(space.second.hashes, space.second.shingles, space.second.words, run)):
        add(held, space.second.shingles[at], 1)
    for at in range(write_shingles(space.first.hashes, space.first.shingles, space.first.words, run)):
        if holders_of(held, space.first.shingles[at]):
            lacking -= at + run - max(at, covered_to)
            covered_to = at + run
    return lacking
