"""From a query's words or stored hashes to the passages and shingles that stored pages share with it."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free

from lshdedup.index.search.checks cimport resized
from lshdedup.index.search.passage_entries cimport (
    PassageRun, Range, agreeing, entry_at, find_shingle, is_live, page_at,
)
from lshdedup.index.search.passage_pages cimport NONE, Search, Window, search_run
from lshdedup.sketches.winnowing cimport CHOICES, HASH_BITS, HASH_BYTES, REACH, WINDOW, Pick, pick, possible_picks
from lshdedup.vectors cimport lowest_bit


cdef enum:
    COMMON = 1000  # a shingle with more entries in one run says little about any of their pages
    SHINGLES_OF_A_PICK = CHOICES // 2 + 1


cdef PassageRun open_run(
    const uint8_t[::1] data, const uint32_t[::1] directory, const int32_t[::1] serials, const uint8_t[::1] retired
) except *:
    cdef int bits = lowest_bit(len(directory) - 1)
    if len(directory) < 2 or bits > HASH_BITS - 2 * REACH or len(data) < 2:
        raise ValueError("This is not a run of passage hashes.")
    cdef Py_ssize_t entries = (len(data) - 2) // HASH_BYTES  # an entry is read as 8 bytes
    return PassageRun(&data[0], entries, &directory[0], bits, &serials[0], len(serials), &retired[0], len(retired))


def shared_shingles(const uint64_t[::1] words, runs, const uint8_t[::1] retired, Py_ssize_t most):
    """For the serial number of each page that has picked a shingle of these words, about how many shingles they share.

    A common shingle counts for only `most` pages of a run.
    """
    cdef Pick* picks = <Pick*>resized(NULL, len(words), sizeof(Pick))
    cdef Py_ssize_t count = possible_picks(&words[0], len(words), picks), at
    cdef dict shared = {}
    cdef PassageRun opened
    try:
        distinct = {picks[at].hash >> 2 * REACH: at for at in range(count)}
        for run in runs:
            opened = open_run(run.data, run.directory, run.serials, retired)
            for at in distinct.values():
                for serial, shingles in holders_of(&opened, picks[at], most).items():
                    shared[serial] = shared.get(serial, 0) + shingles
    finally:
        free(picks)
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
        page, other = page_at(run, at), entry_at(run, at) >> run.bits
        if is_live(run, page):
            shingles = agreeing(own.hash >> REACH, other >> REACH) + 1 + agreeing(own.hash, other)
            holders[run.serials[page]] = min(shingles, <Py_ssize_t>SHINGLES_OF_A_PICK)
    return holders


cdef class PassageQuery:
    """One query, for one call of `find`."""

    cdef Search search
    cdef Py_ssize_t window_count
    cdef readonly Py_ssize_t words

    def __dealloc__(self):
        free(self.search.picks)
        free(self.search.windows)
        free(self.search.passages)
        free(self.search.shingles)
        free(self.search.slots)
        free(self.search.chosen)

    @staticmethod
    def of_words(const uint64_t[::1] words):
        cdef PassageQuery query = PassageQuery()
        cdef Py_ssize_t at
        query._allocate(len(words), max(len(words) - WINDOW + 1, 0))
        query.words = len(words)
        with nogil:
            query.search.pick_count = pick(&words[0], len(words), query.search.picks)
            for at in range(query.window_count):
                query.search.windows[at] = Window(at, 0, 0, False)
        return query

    @staticmethod
    def of_hashes(const uint64_t[::1] hashes):
        """Stored hashes lack their places in the text, so they are taken as evenly spread: 2 in every 17 words."""
        cdef PassageQuery query = PassageQuery()
        cdef Py_ssize_t at, start, window
        query._allocate(len(hashes), len(hashes) * CHOICES)
        query.search.pick_count = len(hashes)
        for at in range(len(hashes)):
            query.search.picks[at] = Pick(hashes[at] & ((1LL << HASH_BITS) - 1), CHOICES - 1, CHOICES)
            start = at * (CHOICES + 1) // 2
            for window in range(CHOICES):
                query.search.windows[at * CHOICES + window] = Window(start + window, 0, 0, False)
            query.words = start + CHOICES - 1 + WINDOW
        return query

    cdef int _allocate(self, Py_ssize_t picks, Py_ssize_t windows) except -1:
        self.search.picks = <Pick*>resized(NULL, picks, sizeof(Pick))
        self.search.shingles = <Range*>resized(NULL, picks, sizeof(Range))
        self.search.windows, self.window_count = <Window*>resized(NULL, windows, sizeof(Window)), windows
        return 0

    def find(self, runs, const uint8_t[::1] retired, Py_ssize_t most):
        """For each page's serial number, the first word and the end of each of its passages, in order.

        One window of the query brings in at most `most` pages.
        """
        cdef Search* search = &self.search
        search.most = most
        for run in runs:
            search.run = open_run(run.data, run.directory, run.serials, retired)
            with nogil:
                search_run(search)
        cdef dict spans = {}
        for passage in search.passages[:search.passage_count]:
            if passage.serial != NONE:
                spans.setdefault(passage.serial, []).append((passage.start, passage.stop))
        return spans

    def cut_windows(self):
        """The first word of each window for which `find` left pages out, and the number of entries that hold it."""
        return [(window.start, window.holders) for window in self.search.windows[:self.window_count] if window.cut]
