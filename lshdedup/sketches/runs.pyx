"""Hashing the runs of words of excluded texts, and finding them in pages. exclusion.py tells how."""

cimport cython
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from lshdedup.arrays cimport check_offsets
from lshdedup.tokens.mixing cimport mix, spread

import numpy as np

from lshdedup.errors import LshdedupError

cpdef enum:
    SHORTEST = 8  # a text with fewer words than a run counts as a whole, if it has this many
    NO_TEXT = -1


cdef struct Anchoring:
    Py_ssize_t size  # the words in an anchor
    Py_ssize_t step  # from one anchor to the next
    uint64_t factor  # rolls older words out of an anchor's hash


cdef inline Anchoring anchoring_for(Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t size = min(length, <Py_ssize_t>SHORTEST)
    return Anchoring(size, min(length - size + 1, <Py_ssize_t>SHORTEST), 2ULL << (63 // size))


def enter_runs(const uint64_t[::1] words, const int64_t[::1] offsets, Py_ssize_t length, uint64_t[::1] anchors):
    check_offsets(offsets, words.shape[0])
    if length < 1 or anchors.shape[0] < 1:
        raise ValueError("A run needs a word, and the filter needs room.")
    cdef Anchoring anchoring = anchoring_for(length)
    cdef uint64_t[::1] entries = np.empty(words.shape[0], np.uint64)
    cdef uint64_t anchor, run, leaving_weight = 1
    cdef Py_ssize_t count = 0, text, start, stop, due, at
    for _ in range(length):
        leaving_weight = spread(leaving_weight)
    for text in range(offsets.shape[0] - 1):
        start, stop = offsets[text], offsets[text + 1]
        anchor, run, due = 0, 0, start + anchoring.size - 1
        if due >= stop:
            continue
        for at in range(start, stop):
            anchor, run = anchor * anchoring.factor + mix(words[at]), spread(run) + mix(words[at])
            if at == due:
                anchors[mix(anchor) >> 32 & (anchors.shape[0] - 1)] |= filter_bits(mix(anchor))
                due += anchoring.step
            if at - length >= start:
                run -= mix(words[at - length]) * leaving_weight
            if at + 1 >= min(start + length, stop):
                entries[count] = key_of(run) | <uint64_t>max(start, at + 1 - length)
                count += 1
    return entries.base[:count]


@cython.final
@cython.initializedcheck(False)
cdef class Finder:
    cdef const int64_t[::1] lengths, offsets
    cdef const uint64_t[::1] anchors, folded, entries, words
    cdef Py_ssize_t length  # the words in a full run

    def __cinit__(self, runs):
        self.lengths, self.anchors, self.folded, self.entries, self.words, self.offsets = runs[:6]
        self.length = len(self.lengths) - 1
        has_filter = len(self.anchors) > 0 and len(self.folded) > 0
        if self.length < 1 or not has_filter or (len(self.entries) > 0 and len(self.offsets) < 2):
            raise LshdedupError("The scratch file of the excluded texts is damaged.")

    def first_texts(self, const uint64_t[::1] words, const int64_t[::1] offsets, wanted):
        check_offsets(offsets, words.shape[0])
        cdef Py_ssize_t page
        found = {}
        for page in wanted:
            if not 0 <= page < offsets.shape[0] - 1:
                raise IndexError("A wanted text is not in the batch.")
            text = self.first_text(&words[offsets[page]], offsets[page + 1] - offsets[page])
            if text != NO_TEXT:
                found[page] = text
        return found

    cdef int64_t first_text(self, const uint64_t* page, Py_ssize_t count) noexcept:
        """The excluded text of the first run that a page holds, or NO_TEXT."""
        cdef Anchoring anchoring = anchoring_for(self.length)
        cdef uint64_t anchor = 0, anchor_mask = self.anchors.shape[0] - 1, folded_mask = self.folded.shape[0] - 1
        cdef Py_ssize_t at, last, start, place
        for at in range(count):
            anchor = anchor * anchoring.factor + mix(page[at])
            place, bits = mix(anchor) >> 32, filter_bits(mix(anchor))
            if bits & self.folded[place & folded_mask] != bits or bits & self.anchors[place & anchor_mask] != bits:
                continue
            last = at - anchoring.size + 1
            for start in range(max(0, last - anchoring.step + 1), last + 1):
                text = self.text_at(page + start, min(self.length, count - start), start == last)
                if text != NO_TEXT:
                    return text
        return NO_TEXT

    cdef int64_t text_at(self, const uint64_t* words, Py_ssize_t count, bint at_anchor) noexcept:
        """The text of a run that these words start with. One shorter than a full run can only start at its anchor."""
        cdef uint64_t run = 0
        cdef Py_ssize_t length
        for length in range(1, count + 1):
            run = spread(run) + mix(words[length - 1])
            if self.lengths[length] and (at_anchor or length == self.length):
                text = self.confirmed(key_of(run), words, length)
                if text != NO_TEXT:
                    return text
        return NO_TEXT

    cdef int64_t confirmed(self, uint64_t key, const uint64_t* words, Py_ssize_t length) noexcept:
        """The first text with a run of this key that consists of these words."""
        cdef Py_ssize_t at = count_below(&self.entries[0], len(self.entries), key), place, text
        while at < len(self.entries) and self.entries[at] >> 32 == key >> 32:
            place = <uint32_t>self.entries[at]
            text = count_below(<const uint64_t*>&self.offsets[1], len(self.offsets) - 2, place + 1)
            if min(self.length, self.offsets[text + 1] - place) == length and place + length <= len(self.words):
                if memcmp(&self.words[place], words, length * sizeof(uint64_t)) == 0:
                    return text
            at += 1
        return NO_TEXT


cdef inline Py_ssize_t count_below(const uint64_t* ascending, Py_ssize_t count, uint64_t value) noexcept nogil:
    cdef Py_ssize_t low = 0, high = count, middle
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline uint64_t key_of(uint64_t run) noexcept nogil:
    """The high half of its entry."""
    return mix(run) >> 32 << 32


cdef inline uint64_t filter_bits(uint64_t hashed) noexcept nogil:
    """An anchor's three bits, from the low half of its hash. The high half gives their place in the filter."""
    return 1ULL << (hashed & 63) | 1ULL << (hashed >> 6 & 63) | 1ULL << (hashed >> 12 & 63)
