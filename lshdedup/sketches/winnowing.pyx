"""The stored form of the hashes that winnowing.pxd picks."""

from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from lshdedup.arrays cimport start_of

import numpy as np

from lshdedup.tokens import hash_texts


def winnow_texts(texts):
    return [winnow(hash_texts([text])[0]) for text in texts]


def winnow(const uint64_t[::1] words):
    room = np.empty(words.shape[0] * sizeof(Pick), np.uint8)
    picks, stored = <Pick*>start_of(room), <char*>start_of(room)  # the hashes take the place of the longer picks
    cdef Py_ssize_t size = 0
    cdef uint64_t before = 1ULL << HASH_BITS
    for each in picks[:pick(&words[0], words.shape[0], picks)]:
        if each.hash != before:  # in a text that repeats itself, every window picks
            memcpy(stored + size, &each.hash, HASH_BYTES)
            size, before = size + HASH_BYTES, each.hash
    return stored[:size]


def list_picks(const uint64_t[::1] words):
    room = np.empty(words.shape[0] * sizeof(Pick), np.uint8)
    cdef Pick* picks = <Pick*>start_of(room)
    return [picks[at] for at in range(pick(&words[0], words.shape[0], picks))]
