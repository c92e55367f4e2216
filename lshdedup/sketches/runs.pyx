"""Listing the runs of words of excluded texts, and testing a batch of pages against them."""

from libc.stdint cimport int64_t, uint64_t

from lshdedup.arrays cimport check_offsets

import numpy as np

from lshdedup.errors import LshdedupError


def enter_runs(const uint64_t[::1] words, const int64_t[::1] offsets, Py_ssize_t length, uint64_t[::1] anchors):
    check_offsets(offsets, words.shape[0])
    if length < 1 or anchors.shape[0] < 1:
        raise ValueError("A run needs a word, and the filter needs room.")
    cdef Anchoring anchoring = anchoring_for(length)
    cdef uint64_t[::1] entries = np.empty(words.shape[0], np.uint64)
    cdef Py_ssize_t count = 0, text, start, stop
    with nogil:
        for text in range(offsets.shape[0] - 1):
            start, stop = offsets[text], offsets[text + 1]
            if stop - start >= anchoring.size:
                enter_anchors(&words[start], stop - start, anchoring, &anchors[0], anchors.shape[0] - 1)
                count += write_entries(&words[0], start, stop, length, &entries[count])
    return entries.base[:count]


def first_texts(const uint64_t[::1] words, const int64_t[::1] offsets, const int64_t[::1] wanted, runs):
    check_offsets(offsets, words.shape[0])
    cdef RunTable table = table_of(runs.lengths, runs.anchors, runs.folded, runs.entries, runs.words, runs.offsets)
    cdef int64_t[::1] found = np.full(offsets.shape[0] - 1, NO_TEXT, np.int64)
    cdef Py_ssize_t at, page
    with nogil:
        for at in range(wanted.shape[0]):
            page = wanted[at]
            if not 0 <= page < found.shape[0]:
                raise IndexError("A wanted text is not in the batch.")
            found[page] = first_text(&table, &words[offsets[page]], offsets[page + 1] - offsets[page])
    return found.base


cdef RunTable table_of(
    const int64_t[::1] lengths,
    const uint64_t[::1] anchors,
    const uint64_t[::1] folded,
    const uint64_t[::1] entries,
    const uint64_t[::1] words,
    const int64_t[::1] offsets,
) except *:
    cdef bint has_filter = anchors.shape[0] > 0 and folded.shape[0] > 0
    if lengths.shape[0] < 2 or not has_filter or (entries.shape[0] > 0 and offsets.shape[0] < 2):
        raise LshdedupError("The scratch file of the excluded texts is damaged.")
    return RunTable(
        length=lengths.shape[0] - 1,
        lengths=&lengths[0],
        anchors=&anchors[0],
        anchor_mask=anchors.shape[0] - 1,
        folded=&folded[0],
        folded_mask=folded.shape[0] - 1,
        entries=&entries[0],
        entry_count=entries.shape[0],
        words=&words[0],
        word_count=words.shape[0],
        offsets=&offsets[0],
        text_count=offsets.shape[0] - 1,
    )
