"""The hashes by which passages are found: winnowing (Schleimer, Wilkerson and Aiken, 2003), with context.

Each window of 20 words picks the least of its 16 shingles of 5 words, so two texts that share a window pick the same
shingle there. Neighbouring windows mostly agree, and 2 shingles in 17 are picked.

Unrelated texts share 5 words all the time, so a picked shingle's hash also describes what stands around it:

    28 bits of the shingle | 10 bits for the words before it | 10 bits for the words after it

On each side, the nth bit from the top hashes the nearest n words. The number of leading bits on which two hashes
agree therefore tells how far their texts go on alike, but for a word or so that agrees by chance.

Indexes store these hashes, so a change to them is a change of format.
"""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.tokens import hash_texts, mix

WINDOW, SHINGLE = 20, 5  # in words
CHOICES = WINDOW - SHINGLE + 1
REACH = 10  # words of context on each side
HASH_BYTES = 6
HASH_BITS = 8 * HASH_BYTES
ODD = np.uint64(0x9E3779B97F4A7C15)
# A pick is `hash << 16 | its shingle's place in the first window that picks it << 8 | how many windows do`.
PICK_SHIFT = np.uint64(16)


def winnow_texts(texts: list[bytes]) -> list[bytes]:
    """The stored form of each UTF-8 text's hashes."""
    data, offsets = winnow(*hash_texts(texts), np.ones(len(texts), np.bool_))
    return [data[start:stop].tobytes() for start, stop in pairwise(offsets)]


@kernel
def winnow(
    words: NDArray[np.uint64],
    offsets: NDArray[np.int64],  # (m + 1) into words
    wanted: NDArray[np.bool_],  # (m)
) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """The wanted texts' hashes in text order, as 6 little-endian bytes each, and (m + 1) offsets into those bytes."""
    picks, ends = np.empty(len(words), np.uint64), np.zeros(len(offsets), np.int64)
    count = 0
    for text in range(len(wanted)):
        first = count
        if wanted[text]:
            for at in range(first, first + pick(words[offsets[text] : offsets[text + 1]], picks[first:])):
                value = picks[at] >> PICK_SHIFT
                if count == first or value != picks[count - 1]:  # in a text that repeats itself, every window picks
                    picks[count] = value
                    count += 1
        ends[text + 1] = count * HASH_BYTES
    data = np.empty(count * HASH_BYTES, np.uint8)
    for at in range(count):
        for byte in range(HASH_BYTES):
            data[at * HASH_BYTES + byte] = picks[at] >> np.uint64(8 * byte)
    return data, ends


@kernel
def pick(words: NDArray[np.uint64], picks: NDArray[np.uint64]) -> int:
    """Write one text's picks in order, and count them. There is at most one for each window."""
    recent = np.empty(CHOICES, np.uint64)  # a ring of the last shingles
    shingle = least = np.uint64(0)
    chosen, count = -1, 0
    for at in range(len(words)):
        shingle = (shingle << np.uint64(13)) + mix(words[at])  # five shifts push a word out
        newest, start = at - SHINGLE + 1, at - WINDOW + 1
        recent[newest & (CHOICES - 1)] = shingle
        if start < 0:
            continue
        if chosen < start:
            chosen, least = start, recent[start & (CHOICES - 1)]
            for step in range(1, CHOICES):
                other = recent[(start + step) & (CHOICES - 1)]
                chosen, least = (start + step if other < least else chosen), min(other, least)
        elif shingle < least:
            chosen, least = newest, shingle
        else:
            picks[count - 1] += np.uint64(1)
            continue
        picks[count] = _with_context(words, chosen, least) << PICK_SHIFT | np.uint64((chosen - start) << 8 | 1)
        count += 1
    return count


@inlined
def _with_context(words: NDArray[np.uint64], place: int, shingle: np.uint64) -> np.uint64:
    core = mix(shingle)
    before, after = core, ~core
    left = right = np.uint64(0)
    for step in range(REACH):
        early, late = place - 1 - step, place + SHINGLE + step
        before = _chained(before, words[np.uint64(early)] if early >= 0 else np.uint64(0))
        after = _chained(after, words[np.uint64(late)] if late < len(words) else np.uint64(0))
        left = left << np.uint64(1) | before >> np.uint64(63)
        right = right << np.uint64(1) | after >> np.uint64(63)
    return core >> np.uint64(64 - HASH_BITS + 2 * REACH) << np.uint64(2 * REACH) | left << np.uint64(REACH) | right


@inlined
def _chained(state: np.uint64, word: np.uint64) -> np.uint64:
    state ^= word
    return (state ^ state >> np.uint64(32)) * ODD
