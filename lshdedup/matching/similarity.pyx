# cython: infer_types=True
"""What signatures are made from, and what they give: the keys of bands, and a bound on a similarity."""

import numpy as np

from libc.stdint cimport int64_t, uint16_t, uint64_t
from libc.string cimport memcpy

from lshdedup.matching cimport estimates
from lshdedup.matching.estimates cimport SIGNATURE_LENGTH, band_key
from lshdedup.matching.mains cimport Mains, Profile, check_rows, open_mains, page_of
from lshdedup.sketches.evidence.page cimport OWN, first_word, words_in
from lshdedup.tokens.mixing cimport mix


def least_estimate(double similarity, bint exact):
    return estimates.least_estimate(similarity, exact)


def own_words(arrays, const int64_t[::1] rows):
    """The words by which these rows are compared, end to end, and their offsets."""
    cdef Mains mains = open_mains(arrays)
    cdef Py_ssize_t place, block, count = 0
    check_rows(rows, mains.count)
    cdef uint64_t[::1] words = np.empty(np.sum(arrays.offsets[1:][rows] - arrays.offsets[rows]), np.uint64)
    cdef int64_t[::1] offsets = np.zeros(len(rows) + 1, np.int64)
    with nogil:
        for place in range(len(rows)):
            page = page_of(&mains, rows[place])
            for block in range(page.block_count):
                if page.blocks[block].role & OWN:
                    memcpy(&words[count], page.words + first_word(&page, block), 8 * words_in(&page, block))
                    count += words_in(&page, block)
            offsets[place + 1] = count
    return words.base, offsets.base


def fill_band_keys(
    const uint16_t[:, ::1] values,
    const Profile[::1] profiles,
    const int64_t[::1] pages,
    Py_ssize_t rows,
    uint64_t[:, :] keys,
    bint words_only,
):
    """Write into `keys` (bands, len(pages)), for bands of so many rows."""
    if values.shape[1] != SIGNATURE_LENGTH or len(keys) * rows > SIGNATURE_LENGTH or keys.shape[1] != len(pages):
        raise ValueError("The keys do not fit these bands and pages.")
    check_rows(pages, min(len(values), len(profiles)))
    with nogil:
        for place in range(len(pages)):
            page = pages[place]
            guard = 0 if words_only else profiles[page].guard
            for band in range(len(keys)):
                keys[band, place] = mix(band_key(&values[page, 0], band, rows, guard))
