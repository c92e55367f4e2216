"""What signatures alone give: estimates of Jaccard similarity, and the keys of bands."""

import numpy as np

from libc.stdint cimport int64_t, uint16_t, uint64_t

from lshdedup.matching cimport estimates
from lshdedup.matching.estimates cimport SIGNATURE_LENGTH
from lshdedup.matching.keys cimport band_key
from lshdedup.matching.mains cimport Mains, Profile, check_rows, evidence_size, open_mains, page_of
from lshdedup.sketches.evidence.page cimport OWN, Page, first_word
from lshdedup.tokens.mixing cimport mix


def estimate(
    const uint16_t[::1] values_a,
    const uint16_t[::1] values_b,
    uint64_t key_a,
    uint64_t key_b,
    uint64_t words_a,
    uint64_t words_b,
):
    if len(values_a) != SIGNATURE_LENGTH or len(values_b) != SIGNATURE_LENGTH:
        raise ValueError("These are not two signatures.")
    return estimates.estimate(&values_a[0], &values_b[0], key_a, key_b, words_a, words_b)


def least_estimate(double similarity, bint exact):
    return estimates.least_estimate(similarity, exact)


def estimate_pairs(
    const uint16_t[:, ::1] values,
    const uint64_t[::1] keys,
    const uint64_t[::1] words,
    const int64_t[::1] firsts,
    const int64_t[::1] seconds,
):
    """For each pair of rows of the first three arrays."""
    cdef Py_ssize_t pair, a, b, count = min(len(values), len(keys), len(words))
    if values.shape[1] != SIGNATURE_LENGTH or len(firsts) != len(seconds):
        raise ValueError("These are not pairs of signatures.")
    check_rows(firsts, count)
    check_rows(seconds, count)
    found = np.empty(len(firsts), np.float64)
    cdef double[::1] out = found
    with nogil:
        for pair in range(len(firsts)):
            a, b = firsts[pair], seconds[pair]
            out[pair] = estimates.estimate(&values[a, 0], &values[b, 0], keys[a], keys[b], words[a], words[b])
    return found


def own_words(arrays, Py_ssize_t start, Py_ssize_t stop):
    """The words by which these rows are compared, end to end, and their offsets. Without evidence there are none."""
    cdef Mains mains = open_mains(arrays)
    if not 0 <= start <= stop <= mains.count:
        raise IndexError(f"There are no rows {start} to {stop} among {mains.count}.")
    words = np.empty(mains.offsets[stop] - mains.offsets[start], np.uint64)
    offsets = np.zeros(stop - start + 1, np.int64)
    cdef uint64_t[::1] out = words
    cdef int64_t[::1] ends = offsets
    cdef Py_ssize_t row, block, at, count = 0
    cdef Page page
    for row in range(start, stop):
        if evidence_size(&mains, row):
            page = page_of(&mains, row)
            for block in range(page.block_count):
                if page.blocks[block].role & OWN:
                    for at in range(first_word(&page, block), page.ends[block].words):
                        out[count] = page.words[at]
                        count += 1
        ends[row - start + 1] = count
    return words, offsets


def fill_band_keys(
    const uint16_t[:, ::1] values,
    const Profile[::1] profiles,
    const int64_t[::1] pages,
    Py_ssize_t rows,
    uint64_t[:, :] keys,
    bint words_only,
):
    """Write into `keys` (bands, len(pages)), for bands of so many rows."""
    cdef Py_ssize_t place, page, band
    cdef uint64_t guard
    if values.shape[1] != SIGNATURE_LENGTH or len(keys) * rows > SIGNATURE_LENGTH or keys.shape[1] != len(pages):
        raise ValueError("The keys do not fit these bands and pages.")
    check_rows(pages, min(len(values), len(profiles)))
    with nogil:
        for place in range(len(pages)):
            page = pages[place]
            guard = 0 if words_only else profiles[page].guard
            for band in range(len(keys)):
                keys[band, place] = mix(band_key(&values[page, 0], band, rows, guard))
