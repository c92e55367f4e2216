"""Comparing a query with stored pages, region by region."""

from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t

from lshdedup.index.search.checks cimport check_number, resized
from lshdedup.index.search.buckets cimport Bucket, Run, find_buckets, is_in_bucket
from lshdedup.index.search.refusal cimport MAIN, NO_REGION, REGIONS, Guards, told_apart
from lshdedup.matching.estimates cimport SIGNATURE_LENGTH, estimate


cdef struct Signature:
    const uint16_t* values
    uint64_t key  # of the region's words
    uint64_t words  # their count


cdef struct SignatureTable:
    Py_ssize_t size
    const uint16_t* values
    const uint64_t* keys
    const uint64_t* words
    Py_ssize_t key_step, word_step  # from one row to the next, since these may be columns of a wider table


cdef struct Match:
    Py_ssize_t page
    double similarity  # of the region that is searched by
    double[REGIONS] scores  # each region's similarity: 1 where neither page has it, and 0 where only one has


cdef struct Pages:
    Py_ssize_t size
    const int32_t* regions  # REGIONS rows of `signatures` for each page
    const uint8_t* retired
    const Guards* guards
    SignatureTable signatures


cdef struct Query:
    SignatureTable signatures
    const int32_t* regions  # its rows of those
    const Guards* guards
    int part  # which region is searched by
    double threshold
    Py_ssize_t bands, rows  # the shape of the runs
    Match* matches  # so far
    Py_ssize_t count, room  # of matches


cdef inline Signature signature_at(const SignatureTable* table, Py_ssize_t row) noexcept nogil:
    return Signature(
        table.values + row * SIGNATURE_LENGTH, table.keys[row * table.key_step], table.words[row * table.word_step]
    )


cdef inline double estimate_between(Signature a, Signature b) noexcept nogil:
    return estimate(a.values, b.values, a.key, b.key, a.words, b.words)


cdef inline int search_run(Query* query, const Pages* pages, Run run, Bucket* buckets) except -1 nogil:
    """Add the matches among the pages in the buckets of the query's bands."""
    cdef Py_ssize_t band, at, page, last_match = -1
    find_buckets(run, buckets, query.bands)
    for band in range(query.bands):
        at = buckets[band].start
        while is_in_bucket(run, at, buckets[band].key):
            page = run.entries[at] - buckets[band].key
            check_number(page, pages.size)
            if page != last_match and add_if_similar(query, pages, page, band):
                last_match = page
            at += 1
    return 0


cdef inline bint add_if_similar(Query* query, const Pages* pages, Py_ssize_t page, Py_ssize_t band) except -1 nogil:
    """`band` is the one that brought the page, or -1. A page counts only for the first band that it shares."""
    cdef Py_ssize_t region = pages.regions[page * REGIONS + query.part]
    if pages.retired[page] or region == NO_REGION:
        return False
    check_number(region, pages.signatures.size)
    cdef Signature own = signature_at(&query.signatures, query.regions[query.part])
    cdef Signature other = signature_at(&pages.signatures, region)
    cdef Match match
    match.page, match.similarity = page, estimate_between(own, other)
    if match.similarity < query.threshold or (band >= 0 and _first_shared_band(query, own, other) != band):
        return False
    _score_regions(query, pages, &match)
    cdef uint64_t words = min(own.words, other.words)
    if query.part == MAIN and told_apart(query.guards, pages.guards + page, words, query.regions, match.scores):
        return False
    if query.count == query.room:
        query.room = 2 * query.room + 16
        query.matches = <Match*>resized(query.matches, query.room, sizeof(Match))
    query.matches[query.count] = match
    query.count += 1
    return True


cdef inline Py_ssize_t _first_shared_band(const Query* query, Signature a, Signature b) noexcept nogil:
    cdef Py_ssize_t band, place
    cdef uint16_t differences
    for band in range(query.bands):
        differences = 0
        for place in range(band * query.rows, (band + 1) * query.rows):
            differences |= a.values[place] ^ b.values[place]
        if differences == 0:
            return band
    return -1


cdef inline int _score_regions(const Query* query, const Pages* pages, Match* match) except -1 nogil:
    cdef Py_ssize_t part, own, other
    for part in range(REGIONS):
        own, other = query.regions[part], pages.regions[match.page * REGIONS + part]
        if own == NO_REGION or other == NO_REGION:
            match.scores[part] = own == other
        else:
            check_number(other, pages.signatures.size)
            match.scores[part] = estimate_between(
                signature_at(&query.signatures, own), signature_at(&pages.signatures, other)
            )
    return 0


cdef inline int best_first(const void* first, const void* second) noexcept nogil:
    """Orders matches, for qsort. The earlier page wins a tie."""
    cdef const Match* a = <const Match*>first
    cdef const Match* b = <const Match*>second
    if a.similarity != b.similarity:
        return -1 if a.similarity > b.similarity else 1
    return (a.page > b.page) - (a.page < b.page)
