"""Hashing the runs of words of excluded texts, and finding them in a page. exclusion.py tells how."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from lshdedup.tokens.mixing cimport mix, spread


cpdef enum:
    SHORTEST = 8  # a text with fewer words than a run counts as a whole, if it has this many
    NO_TEXT = -1


cdef struct Anchoring:
    Py_ssize_t size  # the words in an anchor
    Py_ssize_t step  # from one anchor to the next
    uint64_t factor  # rolls older words out of an anchor's hash


# The fields of `exclusion.Runs`, with their sizes.
cdef struct RunTable:
    Py_ssize_t length  # the words in a full run
    const int64_t* lengths
    const uint64_t* anchors
    uint64_t anchor_mask  # the size of `anchors`, a power of two, less 1
    const uint64_t* folded
    uint64_t folded_mask
    const uint64_t* entries
    Py_ssize_t entry_count
    const uint64_t* words
    Py_ssize_t word_count
    const int64_t* offsets
    Py_ssize_t text_count


cdef inline Anchoring anchoring_for(Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t size = min(length, <Py_ssize_t>SHORTEST)
    return Anchoring(size, min(length - size + 1, <Py_ssize_t>SHORTEST), 2ULL << (63 // size))


cdef inline void enter_anchors(
    const uint64_t* words, Py_ssize_t count, Anchoring anchoring, uint64_t* anchors, uint64_t mask
) noexcept nogil:
    """Add one text's anchors to the filter."""
    cdef uint64_t anchor = 0
    cdef Py_ssize_t due = anchoring.size - 1, at
    for at in range(count):
        anchor = anchor * anchoring.factor + mix(words[at])
        if at == due:
            anchors[mix(anchor) >> 32 & mask] |= _filter_bits(mix(anchor))
            due += anchoring.step


cdef inline Py_ssize_t write_entries(
    const uint64_t* words, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t length, uint64_t* entries
) noexcept nogil:
    """Write an entry for each run of the text from `start` to `stop`, or one for a shorter text, and count them."""
    cdef uint64_t run = 0, leaving_weight = 1
    cdef Py_ssize_t count = 1, at
    for at in range(start, min(start + length, stop)):
        run, leaving_weight = spread(run) + mix(words[at]), spread(leaving_weight)
    entries[0] = _key_of(run) | <uint64_t>start
    for at in range(start + length, stop):
        run = spread(run) + mix(words[at]) - mix(words[at - length]) * leaving_weight
        entries[count] = _key_of(run) | <uint64_t>(start + count)
        count += 1
    return count


cdef inline int64_t first_text(const RunTable* runs, const uint64_t* page, Py_ssize_t count) noexcept nogil:
    """The excluded text of the first run that a page holds, or NO_TEXT."""
    cdef Anchoring anchoring = anchoring_for(runs.length)
    cdef uint64_t anchor = 0, place, bits
    cdef Py_ssize_t at, last, start
    cdef int64_t text
    for at in range(count):
        anchor = anchor * anchoring.factor + mix(page[at])
        place, bits = mix(anchor) >> 32, _filter_bits(mix(anchor))
        if bits & ~runs.folded[place & runs.folded_mask] or bits & ~runs.anchors[place & runs.anchor_mask]:
            continue
        last = at - anchoring.size + 1
        for start in range(max(0, last - anchoring.step + 1), last + 1):
            text = _text_at(runs, page + start, min(runs.length, count - start), start == last)
            if text != NO_TEXT:
                return text
    return NO_TEXT


cdef inline int64_t _text_at(
    const RunTable* runs, const uint64_t* words, Py_ssize_t count, bint at_anchor
) noexcept nogil:
    """The text of a run that these words start with. A text shorter than a full run can only start at its anchor."""
    cdef uint64_t run = 0
    cdef Py_ssize_t length
    cdef int64_t text
    for length in range(1, count + 1):
        run = spread(run) + mix(words[length - 1])
        if runs.lengths[length] and (at_anchor or length == runs.length):
            text = _confirmed(runs, _key_of(run), words, length)
            if text != NO_TEXT:
                return text
    return NO_TEXT


cdef inline int64_t _confirmed(
    const RunTable* runs, uint64_t key, const uint64_t* words, Py_ssize_t length
) noexcept nogil:
    """The first text with a run of this key that consists of these words."""
    cdef Py_ssize_t at = _count_below(runs.entries, runs.entry_count, key), place, text
    while at < runs.entry_count and runs.entries[at] >> 32 == key >> 32:
        place = <uint32_t>runs.entries[at]
        text = _count_below(<const uint64_t*>runs.offsets + 1, runs.text_count - 1, place + 1)
        if min(runs.length, runs.offsets[text + 1] - place) == length and place + length <= runs.word_count:
            if memcmp(runs.words + place, words, length * sizeof(uint64_t)) == 0:
                return text
        at += 1
    return NO_TEXT


cdef inline Py_ssize_t _count_below(const uint64_t* ascending, Py_ssize_t count, uint64_t value) noexcept nogil:
    cdef Py_ssize_t low = 0, high = count, middle
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline uint64_t _key_of(uint64_t run) noexcept nogil:
    """The high half of its entry."""
    return mix(run) >> 32 << 32


cdef inline uint64_t _filter_bits(uint64_t hashed) noexcept nogil:
    """An anchor's three bits, from the low half of its hash. The high half gives their place in the filter."""
    return 1ULL << (hashed & 63) | 1ULL << (hashed >> 6 & 63) | 1ULL << (hashed >> 12 & 63)
