"""Telling apart two pages whose mains are alike, by the rows that guards.py makes."""

from libc.stdint cimport int32_t, uint64_t

from lshdedup.matching.verdict.weights cimport CAPTION_WORDS, MOST_PICTURES, PICTURE_WORDS
from lshdedup.vectors cimport count_bits


cdef enum:  # as in settings.py and sketches/batch.py
    REGIONS = 5
    MAIN = 2
    NO_REGION = -1
    THIN_WORDS = 10


cdef struct Guards:
    uint64_t guard  # a hash of all that a thin or guessed page shows, or 0
    uint64_t title  # its hash, or 0
    uint64_t[2] pictures  # each picture of main sets one bit in both


cdef inline bint told_apart(
    const Guards* own,
    const Guards* other,
    uint64_t words,  # in the shorter main
    const int32_t* regions,  # the query's
    const double* scores,  # each region's similarity
) noexcept nogil:
    """Whether two pages with like mains are different pages.

    A page with a thin main matches only its equal. A main that is a guess or a caption may be text of the site's
    template, so within one frame it does not outweigh another title or other pictures.
    """
    cdef bint other_title = own.title != other.title, unequal = own.guard != other.guard
    cdef bint guarded = own.guard != 0 and other.guard != 0, same_words = True
    cdef int alike = 0, part
    if guarded and (own.guard ^ other.guard) & 1:  # only one is of format 1, so they do not compare
        unequal = other_title
    if unequal and words < THIN_WORDS:
        return True
    for part in range(REGIONS):
        same_words &= scores[part] == 1
        if part != MAIN and regions[part] != NO_REGION:
            alike += 1 if scores[part] >= 0.5 else -1
    if unequal and guarded and same_words:
        return True
    if alike < 0:
        return False
    if other_title and own.title != 0 and other.title != 0 and (unequal or words < CAPTION_WORDS):
        return True
    cdef uint64_t pictures = min(_pictures_beyond(own, other), _pictures_beyond(other, own), <int>MOST_PICTURES)
    return words <= PICTURE_WORDS * pictures


cdef inline int _pictures_beyond(const Guards* own, const Guards* other) noexcept nogil:
    """A page has at least so many pictures that the other lacks."""
    return max(count_bits(own.pictures[0] & ~other.pictures[0]), count_bits(own.pictures[1] & ~other.pictures[1]))
