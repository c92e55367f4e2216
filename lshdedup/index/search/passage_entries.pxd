"""Finding the entries of a passage run that hold the windows of one pick.

sketches/winnowing.pxd tells what a hash holds, and passage_runs.py how a run is laid out.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

from lshdedup.index.search.runs cimport Range, Run, check_number, entry_at, seek
from lshdedup.sketches.winnowing cimport CHOICES, HASH_BITS, REACH, Pick


cdef enum:
    SIDE = (1 << REACH) - 1  # the bits of a hash for the words after its shingle


cdef struct PassageRun:
    Run entries
    const uint32_t* directory  # 2**bits + 1 places among the entries
    int bits  # of an entry, those that number its page
    const int32_t* serials  # by the pages' numbers
    Py_ssize_t pages
    const uint8_t* retired  # by serial number
    Py_ssize_t versions  # the length of `retired`


cdef inline int64_t page_at(const PassageRun* run, Py_ssize_t at) noexcept nogil:
    return entry_at(run.entries, at) & ((1LL << run.bits) - 1)


cdef inline bint is_live(const PassageRun* run, int64_t page) except -1 nogil:
    check_number(page, run.pages)
    check_number(run.serials[page], run.versions)
    return not run.retired[run.serials[page]]


cdef inline Range find_shingle(const PassageRun* run, Pick pick) noexcept nogil:
    """The entries of the pick's shingle, in any context."""
    cdef int64_t shingle = pick.hash >> 2 * REACH << 2 * REACH
    cdef int64_t bucket = shingle >> (HASH_BITS - run.bits), target = shingle << run.bits & ((1LL << HASH_BITS) - 1)
    cdef Py_ssize_t stop = min(<Py_ssize_t>run.directory[bucket + 1], run.entries.size)
    cdef Py_ssize_t start = min(<Py_ssize_t>run.directory[bucket], stop)
    cdef double share = <double>target / (1LL << HASH_BITS)
    start = seek(run.entries, Range(start, stop), target, start + <Py_ssize_t>(share * (stop - start)))
    return Range(start, seek(run.entries, Range(start, stop), target + (1LL << (2 * REACH + run.bits)), start))


cdef inline list find_groups(const PassageRun* run, Pick pick):
    """For each hash that holds windows of the pick: the first and last of those, and the range of its entries."""
    cdef Range shingle = find_shingle(run, pick)
    cdef int64_t own = pick.hash, other, following
    cdef Py_ssize_t at = shingle.start, end
    cdef int first, last, free_bits
    cdef list groups = []
    while at < shingle.stop:
        other = entry_at(run.entries, at) >> run.bits
        first = max(0, pick.place - agreeing(own >> REACH, other >> REACH))
        last = min(pick.windows - 1, pick.place - (CHOICES - 1) + agreeing(own, other))
        if first <= last:
            following = other + 1
        else:  # skip to the hashes that go on alike for long enough after the shingle, or else to the next left side
            free_bits = max(0, REACH - (CHOICES - 1 - pick.place + first))
            following = other & ~SIDE | (own & SIDE) >> free_bits << free_bits
            if following <= other or first >= pick.windows:
                following = (other | SIDE) + 1
        end = seek(run.entries, Range(at + 1, shingle.stop), following << run.bits, at + 1)
        if first <= last:
            groups.append((first, last, at, end))
        at = end
    return groups


cdef inline int agreeing(int64_t a, int64_t b) noexcept nogil:
    """The words of context on which one side of two hashes agrees. A hash cannot tell its reach from more."""
    cdef int words = REACH, differing = (a ^ b) & SIDE
    while differing:
        words, differing = words - 1, differing >> 1
    return CHOICES - 1 if words == REACH else words
