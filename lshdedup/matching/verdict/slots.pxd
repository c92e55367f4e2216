"""The one place where two texts differ, if there is such a place. A template has a slot, while edits are scattered."""

from libc.stdlib cimport labs

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.differences cimport ONE_SLOT
from lshdedup.matching.verdict.overlap cimport BOTH
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of
from lshdedup.matching.verdict.workspace cimport Text, Workspace
from lshdedup.sketches.evidence.page cimport PROSE_WORDS
from lshdedup.tokens.mixing cimport mix


cdef struct Slot:  # all zeros if there is none
    Py_ssize_t start  # in the words of the first text
    Py_ssize_t stop
    Py_ssize_t new_words  # that each text has there at least, and the other has not


cdef inline Slot find_slot(Workspace* space, KeySet shingles) noexcept nogil:
    """From the texts and the set that `find_overlap` made."""
    cdef Slot one = main_difference(space.first, shingles), other
    if one.stop == 0:
        return one
    other = main_difference(space.second, shingles)
    cdef Py_ssize_t after = space.first.words - one.stop, other_after = space.second.words - other.stop
    if other.stop == 0 or min(labs(one.start - other.start), labs(after - other_after)) >= PROSE_WORDS:
        return Slot(0, 0, 0)
    one.new_words = count_lacking(space, space.first, one, space.second, other)
    one.new_words = min(one.new_words, count_lacking(space, space.second, other, space.first, one))
    return one


cdef inline Slot main_difference(Text text, KeySet shingles) noexcept nogil:
    """The stretch that holds most of the words which no shared shingle covers, with under PROSE_WORDS between two."""
    cdef Slot stretch = Slot(0, 0, 0), longest = stretch
    cdef Py_ssize_t place, covered = 0, changed = 0
    for place in range(text.words):
        if place < text.shingle_count and holders_of(shingles, text.shingles[place]) == BOTH:
            covered = place + SHINGLE_SIZE
        if place < covered:
            continue
        if changed == 0 or place - stretch.stop >= PROSE_WORDS:
            stretch = Slot(start=place, stop=place, new_words=0)
        stretch.stop = place + 1
        stretch.new_words += 1
        changed += 1
        if stretch.new_words > longest.new_words:
            longest = stretch
    return longest if longest.new_words >= ONE_SLOT * changed else Slot(0, 0, 0)


cdef inline Py_ssize_t count_lacking(Workspace* space, Text text, Slot slot, Text other, Slot its) noexcept nogil:
    """How many words in the slot of one text are nowhere in that of the other."""
    cdef KeySet theirs = empty_set(space.spare_slots, its.stop - its.start)
    cdef Py_ssize_t place, lacking = 0
    for place in range(its.start, its.stop):
        add(theirs, mix(other.hashes[place]), 1)
    for place in range(slot.start, slot.stop):
        lacking += not holders_of(theirs, mix(text.hashes[place]))
    return lacking
