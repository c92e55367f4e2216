"""From a query's words or stored hashes to the passages and shingles that stored pages share with it.

sketches/winnowing.pxd tells what a hash holds, and passage_runs.py how a run is laid out.
"""

import numpy as np

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from lshdedup.arrays cimport start_of
from lshdedup.index.search.runs cimport Range, Run, check_number, entry_at, seek
from lshdedup.sketches.winnowing cimport CHOICES, HASH_BITS, HASH_BYTES, REACH, WINDOW, Pick, possible_picks
from lshdedup.vectors cimport lowest_bit


cdef enum:
    COMMON = 1000  # a shingle with more entries in one run says little about any of their pages
    SHINGLES_OF_A_PICK = CHOICES // 2 + 1
    SIDE = (1 << REACH) - 1  # the bits of a hash for the words after its shingle


cdef struct PassageRun:
    Run entries
    const uint32_t* directory  # 2**bits + 1 places among the entries
    int bits  # of an entry, those that number its page
    const int32_t* serials  # by the pages' numbers
    Py_ssize_t pages
    const uint8_t* retired  # by serial number
    Py_ssize_t versions  # the length of `retired`


cdef PassageRun open_run(
    const uint8_t[::1] data, const uint32_t[::1] directory, const int32_t[::1] serials, const uint8_t[::1] retired
) except *:
    cdef int bits = lowest_bit(len(directory) - 1)
    if len(directory) < 2 or bits > HASH_BITS - 2 * REACH or len(data) < 2:
        raise ValueError("This is not a run of passage hashes.")
    cdef Run entries = Run(&data[0], (len(data) - 2) // HASH_BYTES, HASH_BYTES)
    return PassageRun(entries, &directory[0], bits, &serials[0], len(serials), &retired[0], len(retired))


def shared_shingles(const uint64_t[::1] words, runs, const uint8_t[::1] retired, Py_ssize_t most):
    """For the serial number of each page that has picked a shingle of these words, about how many shingles they share.

    A common shingle counts for only `most` pages of a run.
    """
    room = np.empty(len(words) * sizeof(Pick), np.uint8)
    cdef Pick* picks = <Pick*>start_of(room)
    cdef Py_ssize_t count = possible_picks(&words[0], len(words), picks), at
    cdef dict shared = {}, distinct = {picks[at].hash >> 2 * REACH: at for at in range(count)}
    cdef PassageRun opened
    for run in runs:
        opened = open_run(run.data, run.directory, run.serials, retired)
        for at in distinct.values():
            for serial, shingles in holders_of(&opened, picks[at], most).items():
                shared[serial] = shared.get(serial, 0) + shingles
    return shared


cdef dict holders_of(const PassageRun* run, Pick own, Py_ssize_t most):
    """A pick stands for the shingles around it, as far as its context agrees. So a chance hit counts for little."""
    cdef Range entries = find_shingle(run, own)
    cdef Py_ssize_t at, shingles
    cdef int64_t page, other
    cdef dict holders = {}
    for at in range(entries.start, entries.stop):
        if entries.stop - entries.start > COMMON and len(holders) >= most:
            break
        page, other = page_at(run, at), entry_at(run.entries, at) >> run.bits
        if is_live(run, page):
            shingles = agreeing(own.hash >> REACH, other >> REACH) + 1 + agreeing(own.hash, other)
            holders[run.serials[page]] = min(shingles, <Py_ssize_t>SHINGLES_OF_A_PICK)
    return holders


def find_passages(list picks, list starts, runs, const uint8_t[::1] retired, Py_ssize_t most):
    """Pages are chosen first, and then measured by all the windows.

    So a common sentence counts for every page that is listed, however few it brought in.
    """
    cdef int64_t[:, ::1] taken = np.zeros((len(picks), CHOICES), np.int64)  # the pages that each window brought in
    cdef dict spans = {}, chosen
    cdef list held = []
    cdef PassageRun opened
    cdef Py_ssize_t at
    for run in runs:
        opened, chosen = open_run(run.data, run.directory, run.serials, retired), {}
        groups = [find_groups(&opened, pick) for pick in picks]
        for at in range(len(picks)):
            choose_pages(&opened, groups[at], &taken[at, 0], most, chosen)
        for word, of_pick in zip(starts, groups, strict=True):
            for first, last, start, stop in of_pick:
                cut = measure_pages(&opened, Range(start, stop), (word + first, word + last + WINDOW), chosen)
                held.append((word + first, word + last + 1, stop - start, cut))
        for page, passages in chosen.items():
            spans[opened.serials[page]] = passages
    return spans, held


cdef choose_pages(const PassageRun* run, list groups, int64_t* taken, Py_ssize_t most, dict chosen):
    """For one pick, up to `most` for each of its windows. Those that hold more of the windows go first."""
    cdef Py_ssize_t first, last, start, stop, entry, window, room, before
    cdef set pages = set()
    for first, last, start, stop in sorted(groups, key=lambda group: group[0] - group[1]):
        room, before = most - min([taken[window] for window in range(first, last + 1)]), len(pages)
        for entry in range(start, stop):
            if len(pages) - before >= room:
                break
            if is_live(run, page_at(run, entry)):
                pages.add(page_at(run, entry))
        for window in range(first, last + 1):
            taken[window] += len(pages) - before
    for page in pages:
        chosen.setdefault(page, [])


cdef bint measure_pages(const PassageRun* run, Range entries, tuple words, dict chosen) except -1:
    """Add these words to each chosen page among the entries. Returns whether any other page is among them."""
    cdef Py_ssize_t entry, guess
    cdef uint64_t page, target
    cdef bint cut = False
    for entry in range(entries.start, entries.stop):
        if page_at(run, entry) in chosen:
            add_words(chosen[page_at(run, entry)], words)
        elif not cut:
            cut = is_live(run, page_at(run, entry))
        if cut and entries.stop - entry > 4 * len(chosen):  # looking up each chosen page is quicker than reading on
            for page, passages in chosen.items():
                target = entry_at(run.entries, entry) - page_at(run, entry) + page
                guess = entries.start + page * (entries.stop - entries.start) // run.pages
                guess = seek(run.entries, entries, target, guess)
                if guess < entries.stop and entry_at(run.entries, guess) == target:
                    add_words(passages, words)
            break
    return cut


cdef add_words(list passages, tuple words):
    """Join them to the page's passages that they touch, or start another."""
    while passages and passages[len(passages) - 1][1] >= words[0]:
        start, stop = passages.pop()
        words = min(start, words[0]), max(stop, words[1])
    passages.append(words)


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
