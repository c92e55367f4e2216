"""Shingles and MinHash signatures (Broder, 1997), equal to datasketch's `affine32` scheme bit for bit."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.settings import SIGNATURE_LENGTH, Settings
from lshdedup.tokens import hash_texts, mix
from lshdedup.tokens.vectors import WIDTH, lower_minima
from lshdedup.tokens.words import SLACK, TABLE, hash_into

BASE = np.uint64(0x9E3779B97F4A7C15)
BLOCK = 1024  # shingles that are scrambled at a time


@cache
def permutations(settings: Settings) -> NDArray[np.uint32]:
    """(2, 128) multipliers and offsets: those that datasketch draws for the same seed."""
    draw = np.random.RandomState(settings.seed)
    odd = draw.randint(0, 2**31, SIGNATURE_LENGTH, dtype=np.uint32) * np.uint32(2) + np.uint32(1)
    return np.array([odd, draw.randint(0, 2**32, SIGNATURE_LENGTH, dtype=np.uint32)])


def sketch_texts(
    texts: list[bytes], settings: Settings
) -> tuple[NDArray[np.uint32], NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint64], NDArray[np.int64]]:
    """For m UTF-8 texts: word counts (m), keys (m), signatures (m, 128), all shingles, and their offsets (m + 1)."""
    return sketch_words(*hash_texts(texts), settings)


def sketch_words(
    words: NDArray[np.uint64], offsets: NDArray[np.int64], settings: Settings
) -> tuple[NDArray[np.uint32], NDArray[np.uint64], NDArray[np.uint32], NDArray[np.uint64], NDArray[np.int64]]:
    """The same from the result of `hash_texts`, which it overwrites."""
    count = len(offsets) - 1
    counts, keys = np.empty(count, np.uint32), np.empty(count, np.uint64)
    signatures = np.empty((count, SIGNATURE_LENGTH), np.uint32)
    _shingle(words, offsets, settings.shingle_size, counts, keys)
    _minhash(words, offsets, permutations(settings), signatures)
    return counts, keys, signatures, words[: offsets[-1]], offsets


def sketch_text(text: bytes, settings: Settings) -> tuple[NDArray[np.uint32], NDArray[np.uint64], NDArray[np.uint32]]:
    """The first three results of `sketch_texts` for one text, in half the time if it is short."""
    sketch = np.empty(1, np.uint32), np.empty(1, np.uint64), np.empty((1, SIGNATURE_LENGTH), np.uint32)
    data = np.frombuffer(text + bytes(WIDTH), np.uint8)
    done = _sketch_plain(data, TABLE, settings.shingle_size, permutations(settings), *sketch)
    return sketch if done else sketch_texts([text], settings)[:3]


@kernel
def _sketch_plain(
    data: NDArray[np.uint8],  # one text, then WIDTH more bytes
    table: NDArray[np.uint32],
    size: int,
    affine: NDArray[np.uint32],
    counts: NDArray[np.uint32],  # out (1)
    keys: NDArray[np.uint64],  # out (1)
    signatures: NDArray[np.uint32],  # out (1, 128)
) -> bool:
    """False if the text needs normalising, or more room."""
    bounds, offsets, symbol_offsets = np.array([0, len(data) - WIDTH]), np.zeros(2, np.int64), np.zeros(2, np.int64)
    room, words = np.empty((2, 2 * len(data) + SLACK), np.uint8), np.empty(len(data) + SLACK, np.uint64)
    symbols = np.empty(len(data) + SLACK, np.int64)
    if hash_into(data, bounds, table, False, room, words, offsets, symbols, symbol_offsets)[1]:
        return False
    _shingle(words, offsets, size, counts, keys)
    _minhash(words, offsets, affine, signatures)
    return True


@kernel
def _shingle(
    hashes: NDArray[np.uint64],  # words in, shingles out
    offsets: NDArray[np.int64],  # (m + 1) of words in, of shingles out
    size: int,
    counts: NDArray[np.uint32],  # out (m) words
    keys: NDArray[np.uint64],  # out (m) a hash of all the words in order
) -> None:
    """A rolling polynomial over each window of words. A text shorter than the window is one shingle."""
    oldest_weight = np.uint64(1)
    for _ in range(size - 1):
        oldest_weight *= BASE
    start = written = 0
    for text in range(len(counts)):
        stop = offsets[text + 1]
        window = key = np.uint64(0)
        for at in range(start, stop):
            word = hashes[np.uint64(at)] = mix(hashes[np.uint64(at)])
            key = ((key << np.uint64(23) | key >> np.uint64(41)) ^ word) * BASE
            window = window * BASE + word
            if at - start >= size - 1:
                shingle = mix(window)
                window -= hashes[np.uint64(at - size + 1)] * oldest_weight  # read before its place is reused
                hashes[np.uint64(written)] = shingle
                written += 1
        if 0 < stop - start < size:
            hashes[written] = mix(window)
            written += 1
        counts[text], keys[text], offsets[text + 1] = stop - start, mix(key), written
        start = stop


@inlined
def _scramble(shingle: np.uint64) -> np.uint32:
    """The finaliser of MurmurHash3 on the low 32 bits, which datasketch applies to every hash."""
    value = np.uint32(shingle)
    value = np.uint32((value ^ (value >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    value = np.uint32((value ^ (value >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(value ^ (value >> np.uint32(16)))


@kernel
def _minhash(
    shingles: NDArray[np.uint64],
    offsets: NDArray[np.int64],  # (m + 1)
    affine: NDArray[np.uint32],  # (2, 128)
    signatures: NDArray[np.uint32],  # out (m, 128)
) -> None:
    """Four shingles a pass, so that loading and storing the minima does not outweigh the multiplications."""
    hashes = np.empty(BLOCK + 3, np.uint32)
    for text in range(len(signatures)):
        least = signatures[text]
        least[:] = 0xFFFFFFFF
        for start in range(offsets[text], offsets[text + 1], BLOCK):
            block = shingles[start : min(start + BLOCK, offsets[text + 1])]
            for at in range(len(block)):
                hashes[at] = _scramble(block[at])
            hashes[len(block) : len(block) + 3] = hashes[0]
            for at in range(0, len(block), 4):
                lower_minima(least, affine, (hashes[at], hashes[at + 1], hashes[at + 2], hashes[at + 3]))
