"""From signatures to their estimates and keys, and from keys to the pages in runs.

The arrays may be mapped files, so each number that is read from them is checked before it names a row.
"""

import numpy as np

from cython cimport final
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t

from lshdedup.index.search.runs cimport Range, Run, check_number, entry_at, seek
from lshdedup.matching.estimates cimport MULTIPLIER, SHINGLE_SIZE, SIGNATURE_LENGTH, band_key, estimate as estimate_pair

# Clear in each kept page's key, so that adding the page's number leaves the high half alone.
cdef uint64_t CARRY = 1ULL << 31


cdef enum:
    NO_REGION = -1  # as in sketches/batch.py


cdef inline uint64_t high_half(uint64_t key) noexcept nogil:
    return key >> 32 << 32


cdef int require(bint fitting) except -1:
    if not fitting:
        raise ValueError("The sizes of the arguments do not fit together.")
    return 0


@final
cdef class Signatures:
    """The short signatures of some regions, each with the key and the count of its words."""

    cdef readonly object values, keys, words
    cdef const uint16_t[:, ::1] value_rows
    cdef const uint64_t[:] key_rows, word_rows
    cdef Py_ssize_t size

    def __init__(self, values, keys, words):
        self.values, self.keys, self.words = values, keys, np.asarray(words, np.uint64)
        self.value_rows, self.key_rows, self.word_rows = self.values, self.keys, self.words
        require(self.value_rows.shape[1] == SIGNATURE_LENGTH and len(values) == len(keys) == len(self.words))
        self.size = len(values)

    def band_keys(self, regions, bands, rows):
        """A row of keys for each region. Their low halves are 0."""
        return self._keys(regions, np.zeros(len(regions), np.uint64), bands, rows, 0, high_half(~0ULL)).base

    def kept_keys(self, regions, pages, Py_ssize_t bands, rows):
        """A row of keys for each region that is a kept page's main: its bands, its words with its label, and its bytes.

        By the last two, a copy is found even if all its buckets are crowds, or if another model has read it.
        """
        cdef const int64_t[:] places = np.asarray(regions, np.int64)
        cdef const uint64_t[:] guard = pages["guard"], label = pages["label"], content = pages["content"]
        cdef uint64_t[:, ::1] keys = self._keys(regions, guard, bands, rows, 2, ~CARRY)
        for at in range(len(places)):
            keys[at, bands] = ((self.key_rows[places[at]] + guard[at]) * MULTIPLIER + label[at]) * MULTIPLIER & ~CARRY
            keys[at, bands + 1] = content[at] & ~CARRY
        return keys.base

    cdef uint64_t[:, ::1] _keys(self, regions, const uint64_t[:] guard, int bands, int rows, int spare, uint64_t mask):
        cdef const int64_t[:] places = np.asarray(regions, np.int64)
        require(0 < bands and 0 < rows <= SIGNATURE_LENGTH // bands and len(guard) == len(places))
        cdef uint64_t[:, ::1] keys = np.empty((len(places), bands + spare), np.uint64)
        with nogil:
            for at in range(len(places)):
                check_number(places[at], self.size)
                for band in range(bands):
                    keys[at, band] = band_key(&self.value_rows[places[at], 0], band, rows, guard[at]) & mask
        return keys

    cpdef double estimate(self, Py_ssize_t region, Signatures others, Py_ssize_t other_region) except -1 nogil:
        """The similarity of two regions. It is 0 if the other is NO_REGION, or has no words."""
        if other_region == NO_REGION:
            return 0
        check_number(region, self.size)
        check_number(other_region, others.size)
        if not others.word_rows[other_region]:
            return 0
        return estimate_pair(
            &self.value_rows[region, 0],
            &others.value_rows[other_region, 0],
            self.key_rows[region] == others.key_rows[other_region],
            max(self.word_rows[region], others.word_rows[other_region]) <= SHINGLE_SIZE,
        )

    def estimates(self, regions, Signatures others not None, other_regions):
        """As `estimate`, for each of some pairs. A single region is paired with all the others."""
        cdef const int64_t[:] own = np.asarray(regions, np.int64), other = np.asarray(other_regions, np.int64)
        cdef Py_ssize_t pair
        require(len(own) in (1, len(other)))
        cdef double[::1] found = np.empty(len(other))
        with nogil:
            for pair in range(len(other)):
                found[pair] = self.estimate(own[min(pair, len(own) - 1)], others, other[pair])
        return found.base


cdef class Runs:
    """Sorted runs of entries for pages that are numbered below `pages`. An entry is a key plus a page's number.

    Among ten million pages, one key in twenty shares its bucket with another key. Keys that have `low_halves` tell
    these apart: taking the key off the other's entry leaves a number that no page has, so nothing is read for it.
    """

    cdef readonly tuple arrays
    cdef Py_ssize_t pages
    cdef bint low_halves

    def __init__(self, arrays, Py_ssize_t pages, bint low_halves=False):
        self.arrays = tuple([np.frombuffer(each, np.uint64) for each in arrays])
        self.pages, self.low_halves = pages, low_halves

    def members(self, keys, most):
        """The first `most` pages under each key: (their keys' places, the pages, the places of keys that have more)."""
        pairs, crowded = self._look_up(keys, most, False)
        return *np.frombuffer(pairs, np.int64).reshape(-1, 2).T, np.array(crowded, np.int64)

    def pages_under(self, keys, most):
        """For the keys of one page: the set of the first `most` pages under each key in each run."""
        return set(memoryview(self._look_up(keys, most, True)[0]).cast("q")[1::2])

    cdef tuple _look_up(self, const uint64_t[::1] keys, Py_ssize_t most, bint in_each_run):
        cdef int64_t[::1] seen = np.zeros(len(keys), np.int64)
        cdef const uint64_t[::1] entries
        cdef int64_t[2] pair  # a key's place, and a page
        cdef Py_ssize_t key, at
        pairs = bytearray()
        for entries in filter(len, self.arrays):
            if in_each_run:
                seen[:] = 0
            for key in range(len(keys)):
                at = find_bucket(Run(<const uint8_t*>&entries[0], len(entries), sizeof(uint64_t)), high_half(keys[key]))
                while at < len(entries) and high_half(entries[at] ^ keys[key]) == 0 and seen[key] <= most:
                    pair[0], pair[1] = key, entries[at] - keys[key]
                    at, seen[key] = at + 1, seen[key] + 1
                    if seen[key] <= most and (0 <= pair[1] < self.pages or not self.low_halves):
                        check_number(pair[1], self.pages)
                        pairs += (<char*>pair)[:sizeof(pair)]
        return pairs, [key for key in range(len(keys)) if seen[key] > most]


cdef inline Py_ssize_t find_bucket(Run run, uint64_t key) noexcept nogil:
    """The first entry that is no less than the key. Hashes are evenly spread, so interpolation lands near it."""
    cdef Py_ssize_t at = 0, _step
    for _step in range(4):
        at += <Py_ssize_t>((<double>key - <double>entry_at(run, at)) * run.size / 2.0**64)
        at = max(0, min(at, run.size - 1))
    return seek(run, Range(0, run.size), key, at)
