"""How much of a page's own text another page lacks."""

import numpy as np

from libc.stdint cimport int64_t, uint64_t

from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of, slots_for
from lshdedup.sketches.evidence.page cimport (
    OWN, SHORTENED, Page, chained, checked_page, first_word, short_word
)


def count_lacking(
    const int64_t[::1] evidence, const int64_t[::1] offsets, const int64_t[::1] rows, const int64_t[::1] others, int run
):
    counts = np.full(len(rows), -1, np.int64)
    cdef int64_t[::1] counted = counts
    cdef uint64_t[::1] memory = np.empty(1, np.uint64)
    cdef Py_ssize_t at, row, other
    cdef Page page, holder
    if len(others) != len(rows) or run < 1:
        raise ValueError("Each row needs another, and a run needs a word.")
    for at in range(len(rows)):
        row, other = rows[at], others[at]
        if has_evidence(offsets, row) and has_evidence(offsets, other):
            page = checked_page(evidence, offsets[row], offsets[row + 1])
            holder = checked_page(evidence, offsets[other], offsets[other + 1])
            if len(memory) < slots_for(holder.word_count) + page.word_count + holder.word_count:
                memory = np.empty(slots_for(holder.word_count) + page.word_count + holder.word_count, np.uint64)
            with nogil:
                counted[at] = lacking_words(&page, &holder, run, &memory[0])
    return counts


cdef inline bint has_evidence(const int64_t[::1] offsets, Py_ssize_t row) noexcept nogil:
    return 0 <= row < offsets.shape[0] - 1 and offsets[row] < offsets[row + 1]


cdef Py_ssize_t lacking_words(const Page* page, const Page* holder, Py_ssize_t run, uint64_t* memory) noexcept nogil:
    """`memory` has room for a set of the holder's runs, and for the words of both pages."""
    cdef KeySet held = empty_set(memory, holder.word_count)
    cdef uint64_t* own = memory + held.size
    cdef uint64_t* shown = own + page.word_count
    cdef Py_ssize_t own_count = read_words(page, OWN, own), shown_count = read_words(holder, 0, shown)
    cdef Py_ssize_t at, lacking = own_count, covered_to = 0
    run = max(1, min(run, own_count))
    for at in range(shown_count - run + 1):
        add(held, run_key(shown + at, run), 1)
    for at in range(own_count - run + 1):
        if holders_of(held, run_key(own + at, run)):
            lacking -= at + run - max(at, covered_to)
            covered_to = at + run
    return lacking


cdef Py_ssize_t read_words(const Page* page, int role, uint64_t* words) noexcept nogil:
    """Write the short words of the blocks that have all the bits of a role, and count them."""
    cdef Py_ssize_t block, at, count = 0
    for block in range(page.block_count):
        if page.blocks[block].role & role == role:
            for at in range(first_word(page, block), page.ends[block].words):
                words[count] = page.words[at] if page.header.flags & SHORTENED else short_word(page.words[at])
                count += 1
    return count


cdef inline uint64_t run_key(const uint64_t* words, Py_ssize_t run) noexcept nogil:
    cdef uint64_t key = 0
    cdef Py_ssize_t at
    for at in range(run):
        key = chained(key, words[at])
    return key
