"""Shingles and MinHash signatures (Broder, 1997), equal to datasketch's `affine32` scheme bit for bit."""

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t

from lshdedup.arrays cimport check_offsets, start_of
from lshdedup.tokens.mixing cimport mix, spread

from functools import cache

import numpy as np

from lshdedup.settings import SIGNATURE_LENGTH
from lshdedup.tokens import hash_texts


cdef extern from "sketches/minima.h" nogil:
    void find_minima(const uint64_t* shingles, size_t count, const uint32_t* affine, uint32_t* least, size_t length)


@cache
def permutations(seed):
    draw = np.random.RandomState(seed)
    odd = draw.randint(0, 2**31, SIGNATURE_LENGTH, dtype=np.uint32) * np.uint32(2) + np.uint32(1)
    return np.array([odd, draw.randint(0, 1ULL << 32, SIGNATURE_LENGTH, dtype=np.uint32)])


def sketch_texts(texts, settings):
    return sketch_words(*hash_texts(texts), settings)


def shorten(signatures):
    """The low bits of an affine permutation depend only on the shingle's low bits, so two shingles that agree there
    would agree under all 128. Multiplying first makes each accidental agreement independent, at 1 in 65,536.
    """
    cdef const uint32_t[::1] values = signatures.ravel()
    result = np.empty(signatures.shape, np.uint16)
    cdef uint16_t* halves = <uint16_t*>start_of(result)
    with nogil:
        for at in range(values.shape[0]):
            halves[at] = <uint32_t>(values[at] * 0x9E3779B1ULL) >> 16
    return result


def sketch_words(uint64_t[::1] hashes, int64_t[::1] offsets, settings):
    """Shingles take the place of the words, and their offsets that of the words' offsets."""
    check_offsets(offsets, hashes.shape[0])
    cdef Py_ssize_t texts = offsets.shape[0] - 1, size = settings.shingle_size, length = SIGNATURE_LENGTH
    if size < 1:
        raise ValueError("A shingle has at least one word.")
    cdef uint32_t[::1] counts = np.empty(texts, np.uint32)
    cdef uint64_t[::1] keys = np.empty(texts, np.uint64)
    cdef uint32_t[:, ::1] signatures = np.empty((texts, length), np.uint32), affine = permutations(settings.seed)
    cdef Py_ssize_t start = 0, written = 0, text, words, shingles
    with nogil:
        for text in range(texts):
            words = offsets[text + 1] - start
            shingles = shingle(&hashes[start], words, size, &hashes[written], &keys[text])
            find_minima(&hashes[written], shingles, &affine[0, 0], &signatures[text, 0], length)
            start, written = start + words, written + shingles
            counts[text], offsets[text + 1] = words, written
    return counts.base, keys.base, signatures.base, hashes.base[:written], offsets.base


cdef inline Py_ssize_t shingle(
    uint64_t* words, Py_ssize_t count, Py_ssize_t size, uint64_t* shingles, uint64_t* key
) noexcept nogil:
    """Write a rolling polynomial of each window of `size` words, and count those. A shorter text is one shingle.

    `key` gets a hash of all the words in order. The words are overwritten, and `shingles` may start at or before them.
    """
    cdef uint64_t window = 0, whole = 0, oldest_weight = 1, word, oldest
    cdef Py_ssize_t at
    for at in range(min(size - 1, count)):
        word = words[at] = mix(words[at])
        whole, window = chained(whole, word), spread(window) + word
        oldest_weight = spread(oldest_weight)
    for at in range(size - 1, count):
        word = words[at] = mix(words[at])
        whole, window = chained(whole, word), spread(window) + word
        oldest = words[at - size + 1]  # read before a shingle takes its place
        shingles[at - size + 1] = mix(window)
        window -= oldest * oldest_weight
    key[0] = mix(whole)
    if 0 < count < size:
        shingles[0] = mix(window)
        return 1
    return max(0, count - size + 1)


cdef inline uint64_t chained(uint64_t whole, uint64_t word) noexcept nogil:
    return spread((whole << 23 | whole >> 41) ^ word)
