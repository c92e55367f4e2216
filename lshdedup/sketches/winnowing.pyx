"""The stored form of the hashes that winnowing.pxd picks."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from lshdedup.arrays cimport check_offsets, start_of

from itertools import pairwise

import numpy as np

from lshdedup.tokens import hash_texts


def winnow_texts(texts):
    data, offsets = winnow(*hash_texts(texts), np.ones(len(texts), np.bool_))
    return [data[start:stop].tobytes() for start, stop in pairwise(offsets)]


def winnow(const uint64_t[::1] words, const int64_t[::1] offsets, const uint8_t[::1] wanted):
    check_offsets(offsets, words.shape[0])
    if wanted.shape[0] != offsets.shape[0] - 1:
        raise ValueError("Each text must be marked as wanted or not.")
    cdef Py_ssize_t size = 0, longest = np.diff(offsets).max(initial=0), text, count
    room = np.empty(longest * sizeof(Pick), np.uint8)
    cdef Pick* picks = <Pick*>start_of(room)
    cdef uint8_t[::1] data = np.empty(words.shape[0] * HASH_BYTES, np.uint8)
    cdef int64_t[::1] ends = np.zeros(offsets.shape[0], np.int64)
    with nogil:
        for text in range(wanted.shape[0]):
            if wanted[text]:
                count = pick(&words[offsets[text]], offsets[text + 1] - offsets[text], picks)
                size += store(picks, count, &data[size])
            ends[text + 1] = size
    return data.base[:size].copy(), ends.base


cdef inline Py_ssize_t store(const Pick* picks, Py_ssize_t count, uint8_t* data) noexcept nogil:
    """Returns the number of bytes."""
    cdef Py_ssize_t size = 0, at
    for at in range(count):
        if at == 0 or picks[at].hash != picks[at - 1].hash:  # in a text that repeats itself, every window picks
            memcpy(data + size, &picks[at].hash, HASH_BYTES)
            size += HASH_BYTES
    return size


def list_picks(const uint64_t[::1] words):
    room = np.empty(words.shape[0] * sizeof(Pick), np.uint8)
    cdef Pick* picks = <Pick*>start_of(room)
    return [picks[at] for at in range(pick(&words[0], words.shape[0], picks))]
