"""From signatures to their keys, from keys to the pages in runs, and from a query to its matches.

The arrays may be mapped files, so each number that is read from them is checked before it names a row.
"""

import numpy as np

from cython cimport final
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint64_t
from libc.stdlib cimport free, qsort

from lshdedup.index.search.buckets cimport Bucket, Run, find_buckets, high_half, is_in_bucket
from lshdedup.index.search.checks cimport check_number, resized
from lshdedup.index.search.refusal cimport NO_REGION, REGIONS, Guards
from lshdedup.index.search.scoring cimport (
    Match,
    Pages,
    Query,
    Signature,
    SignatureTable,
    add_if_similar,
    best_first,
    estimate_between,
    search_run,
    signature_at,
)
from lshdedup.matching.estimates cimport SIGNATURE_LENGTH
from lshdedup.matching.keys cimport MULTIPLIER, band_key

# Clear in each kept page's key, so that adding the page's number leaves the high half alone.
cdef uint64_t CARRY = 1ULL << 31


cdef struct Member:
    Py_ssize_t key  # its place among the keys that were looked up
    Py_ssize_t page


cdef int require(bint fitting) except -1:
    if not fitting:
        raise ValueError("The sizes of the arguments do not fit together.")
    return 0


cdef int check_shape(Py_ssize_t bands, Py_ssize_t rows) except -1:
    return require(0 < bands <= SIGNATURE_LENGTH and 0 < rows <= SIGNATURE_LENGTH // bands)


@final
cdef class Signatures:
    """The short signatures of some regions, each with the key and the count of its words."""

    cdef readonly object values, keys, words
    cdef SignatureTable table

    def __init__(self, values, keys, words):
        self.values, self.keys, self.words = values, keys, np.asarray(words, np.uint64)
        cdef const uint16_t[:, ::1] value_rows = self.values
        cdef const uint64_t[:] key_rows = self.keys, word_rows = self.words
        cdef Py_ssize_t size = len(value_rows), width = sizeof(uint64_t)
        require(value_rows.shape[1] == SIGNATURE_LENGTH and len(key_rows) == len(word_rows) == size)
        self.table = SignatureTable(
            size,
            &value_rows[0, 0],
            &key_rows[0],
            &word_rows[0],
            key_rows.strides[0] // width,
            word_rows.strides[0] // width,
        )

    def band_keys(self, regions, Py_ssize_t bands, Py_ssize_t rows):
        """A row of keys for each region. Their low halves are 0."""
        cdef const int64_t[:] places = np.asarray(regions, np.int64)
        cdef const uint16_t* values
        cdef Py_ssize_t at, band
        check_shape(bands, rows)
        result = np.empty((len(places), bands), np.uint64)
        cdef uint64_t[:, ::1] keys = result
        with nogil:
            for at in range(len(places)):
                check_number(places[at], self.table.size)
                values = self.table.values + places[at] * SIGNATURE_LENGTH
                for band in range(bands):
                    keys[at, band] = high_half(band_key(values, band, rows, 0))
        return result

    def kept_keys(self, regions, guards, labels, Py_ssize_t bands, Py_ssize_t rows):
        """A row of keys for each region that is a kept page's main: one for each band, and one for its words and label.

        By the last, a copy is found even if all its buckets are crowds.
        """
        cdef const int64_t[:] places = np.asarray(regions, np.int64)
        cdef const uint64_t[:] guard = np.asarray(guards, np.uint64), label = np.asarray(labels, np.uint64)
        cdef Signature own
        cdef Py_ssize_t at, band
        check_shape(bands, rows)
        require(len(guard) == len(label) == len(places))
        result = np.empty((len(places), bands + 1), np.uint64)
        cdef uint64_t[:, ::1] keys = result
        with nogil:
            for at in range(len(places)):
                check_number(places[at], self.table.size)
                own = signature_at(&self.table, places[at])
                for band in range(bands):
                    keys[at, band] = band_key(own.values, band, rows, guard[at]) & ~CARRY
                keys[at, bands] = ((own.key + guard[at]) * MULTIPLIER + label[at]) * MULTIPLIER & ~CARRY
        return result

    cpdef double estimate(self, Py_ssize_t region, Signatures others, Py_ssize_t other_region) except -1 nogil:
        """The similarity of two regions. It is 0 if the other is NO_REGION, or has no words."""
        if other_region == NO_REGION:
            return 0
        check_number(region, self.table.size)
        check_number(other_region, others.table.size)
        cdef Signature other = signature_at(&others.table, other_region)
        return estimate_between(signature_at(&self.table, region), other) if other.words else 0

    def estimates(self, regions, Signatures others not None, other_regions):
        """As `estimate`, for each of some pairs."""
        cdef const int64_t[:] own = np.asarray(regions, np.int64), other = np.asarray(other_regions, np.int64)
        cdef Py_ssize_t pair
        require(len(own) == len(other))
        result = np.empty(len(own))
        cdef double[::1] found = result
        with nogil:
            for pair in range(len(own)):
                found[pair] = self.estimate(own[pair], others, other[pair])
        return result


cdef class Runs:
    """Sorted runs of entries for pages that are numbered below `pages`.

    Among ten million pages, one key in twenty shares its bucket with another key. Keys that have `low_halves` tell
    these apart: taking the key off the other's entry leaves a number that no page has, so nothing is read for it.
    """

    cdef readonly tuple arrays
    cdef Run* runs  # those that are not empty
    cdef Py_ssize_t count, pages
    cdef bint low_halves

    def __cinit__(self, arrays, Py_ssize_t pages, bint low_halves=False):
        cdef const uint64_t[::1] entries
        self.arrays, self.pages, self.low_halves = tuple(arrays), pages, low_halves
        self.runs = <Run*>resized(NULL, len(self.arrays), sizeof(Run))
        for entries in self.arrays:
            if len(entries):
                self.runs[self.count] = Run(&entries[0], len(entries))
                self.count += 1

    def __dealloc__(self):
        free(self.runs)

    def members(self, const uint64_t[::1] keys, Py_ssize_t most):
        """The first `most` pages under each key: (their keys' places, the pages, the places of keys that have more)."""
        cdef _Lookup lookup = _Lookup(keys)
        cdef Py_ssize_t at
        with nogil:
            for at in range(self.count):
                lookup.add_members(self, self.runs[at], most)
        result = np.empty((2, lookup.count), np.int64)
        cdef int64_t[:, ::1] found = result
        for at in range(lookup.count):
            found[0, at], found[1, at] = lookup.members[at].key, lookup.members[at].page
        return result[0], result[1], np.array([at for at in range(len(keys)) if lookup.buckets[at].seen > most], int)

    def pages_under(self, const uint64_t[::1] keys, Py_ssize_t most):
        """For the keys of one page: the set of the first `most` pages under each key in each run."""
        cdef _Lookup lookup = _Lookup(keys)
        cdef Py_ssize_t at, key
        for at in range(self.count):
            lookup.add_members(self, self.runs[at], most)
            for key in range(len(keys)):
                lookup.buckets[key].seen = 0
        return {lookup.members[at].page for at in range(lookup.count)}


cdef class _Lookup:
    """The buckets of some keys, and the members that were found in them so far."""

    cdef Bucket* buckets
    cdef Member* members
    cdef Py_ssize_t keys, count, room

    def __cinit__(self, const uint64_t[::1] keys):
        self.buckets, self.keys = <Bucket*>resized(NULL, len(keys), sizeof(Bucket)), len(keys)
        for at in range(self.keys):
            self.buckets[at] = Bucket(keys[at], 0, 0)

    def __dealloc__(self):
        free(self.buckets)
        free(self.members)

    cdef int add_members(self, Runs runs, Run run, Py_ssize_t most) except -1 nogil:
        cdef Bucket* bucket
        cdef Py_ssize_t key, at, page
        find_buckets(run, self.buckets, self.keys)
        for key in range(self.keys):
            bucket, at = &self.buckets[key], self.buckets[key].start
            while is_in_bucket(run, at, bucket.key):
                page = run.entries[at] - bucket.key
                at, bucket.seen = at + 1, bucket.seen + 1
                if bucket.seen > most:
                    break
                if runs.low_halves and not 0 <= page < runs.pages:
                    continue
                check_number(page, runs.pages)
                if self.count == self.room:
                    self.room = 2 * self.room + 64
                    self.members = <Member*>resized(self.members, self.room, sizeof(Member))
                self.members[self.count] = Member(key, page)
                self.count += 1
        return 0


cdef class Versions:
    """The stored versions of pages, as `similar` searches them."""

    cdef tuple arrays  # which `pages` points into
    cdef Pages pages

    def __init__(
        self,
        const int32_t[:, ::1] regions,
        const uint8_t[::1] retired,
        const uint64_t[:, ::1] guards,
        Signatures signatures not None,
    ):
        require(len(regions) == len(retired) == len(guards))
        require(regions.shape[1] == REGIONS and guards.shape[1] * sizeof(uint64_t) == sizeof(Guards))
        self.arrays = regions, retired, guards, signatures
        self.pages = Pages(len(regions), &regions[0, 0], &retired[0], <const Guards*>&guards[0, 0], signatures.table)

    def similar(
        self,
        Signatures signatures not None,
        const int32_t[::1] regions,
        const uint64_t[::1] guards,
        int part,
        double threshold,
        Runs runs not None,
        Py_ssize_t bands,
        Py_ssize_t rows,
        Py_ssize_t scan_from,
        Py_ssize_t top,
    ):
        """The `top` pages that match a query by one of its regions, best first, each with its regions' similarities.

        The pages from `scan_from` on are in no run, and are compared one by one.
        """
        cdef Bucket[SIGNATURE_LENGTH] buckets
        cdef Py_ssize_t at
        check_shape(bands, rows)
        require(len(regions) == REGIONS and 0 <= part < REGIONS and len(guards) * sizeof(uint64_t) == sizeof(Guards))
        for at in range(REGIONS):
            if regions[at] != NO_REGION:
                check_number(regions[at], signatures.table.size)
        if regions[part] == NO_REGION or signature_at(&signatures.table, regions[part]).words == 0:
            return []
        cdef const uint16_t* values = signature_at(&signatures.table, regions[part]).values
        cdef Query query = Query(
            signatures.table, &regions[0], <const Guards*>&guards[0], part, threshold, bands, rows, NULL, 0, 0
        )
        try:
            with nogil:
                for at in range(bands):
                    buckets[at].key = high_half(band_key(values, at, rows, 0))
                for at in range(runs.count):
                    search_run(&query, &self.pages, runs.runs[at], buckets)
                for at in range(max(scan_from, 0), self.pages.size):
                    add_if_similar(&query, &self.pages, at, -1)
                if query.count:
                    qsort(query.matches, query.count, sizeof(Match), best_first)
            return [(query.matches[at].page, query.matches[at].scores) for at in range(min(query.count, top))]
        finally:
            free(query.matches)
