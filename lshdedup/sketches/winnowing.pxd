"""The hashes by which passages are found: winnowing (Schleimer, Wilkerson and Aiken, 2003), with context.

Each window of 20 words picks the least of its 16 shingles of 5 words, so two texts that share a window pick the same
shingle there. Neighbouring windows mostly agree, and 2 shingles in 17 are picked.

Unrelated texts share 5 words all the time, so a picked shingle's hash also describes what stands around it:

    28 bits of the shingle | 10 bits for the words before it | 10 bits for the words after it

On each side, the nth bit from the top hashes the nearest n words. The number of leading bits on which two hashes
agree therefore tells how far their texts go on alike, but for a word or so that agrees by chance.

Indexes store these hashes, so a change to them is a change of format.
"""

from libc.stdint cimport uint8_t, uint64_t

from lshdedup.tokens.mixing cimport mix, spread


cpdef enum:
    WINDOW = 20  # words
    SHINGLE = 5  # words
    CHOICES = 16  # the shingles of a window
    REACH = 10  # words of context on each side
    HASH_BYTES = 6
    HASH_BITS = 48


cdef struct Pick:
    uint64_t hash  # of HASH_BITS bits
    uint8_t place  # of its shingle in the first window that picks it
    uint8_t windows  # how many windows in a row pick it


cdef inline Py_ssize_t pick(const uint64_t* words, Py_ssize_t length, Pick* picks) noexcept nogil:
    """Write one text's picks in order, and count them. There is at most one for each window."""
    cdef uint64_t[CHOICES] recent  # a ring of the last shingles
    cdef uint64_t shingle = 0, least = 0, other
    cdef Py_ssize_t chosen = -1, count = 0, at, newest, start, step
    for at in range(length):
        shingle = _rolled(shingle, words[at])
        newest, start = at - SHINGLE + 1, at - WINDOW + 1
        recent[newest & (CHOICES - 1)] = shingle
        if start < 0:
            continue
        if chosen < start:
            chosen, least = start, recent[start & (CHOICES - 1)]
            for step in range(1, CHOICES):
                other = recent[(start + step) & (CHOICES - 1)]
                chosen = start + step if other < least else chosen
                least = min(other, least)
        elif shingle < least:
            chosen, least = newest, shingle
        else:
            picks[count - 1].windows += 1
            continue
        picks[count] = Pick(_with_context(words, length, chosen, least), chosen - start, 1)
        count += 1
    return count


cdef inline Py_ssize_t possible_picks(const uint64_t* words, Py_ssize_t length, Pick* picks) noexcept nogil:
    """Write each shingle that another text may have picked among other neighbours, and count them.

    The least of 16 hashes is in the lowest 3/8 of their range 998 times in 1,000, so the rest are not worth a lookup.
    """
    cdef uint64_t shingle = 0
    cdef Py_ssize_t count = 0, at
    for at in range(length):
        shingle = _rolled(shingle, words[at])
        if at >= SHINGLE - 1 and shingle >> 61 < 3:
            picks[count] = Pick(_with_context(words, length, at - SHINGLE + 1, shingle), 0, 0)
            count += 1
    return count


cdef inline uint64_t _rolled(uint64_t shingle, uint64_t word) noexcept nogil:
    return (shingle << 13) + mix(word)  # five shifts push a word out


cdef inline uint64_t _with_context(
    const uint64_t* words, Py_ssize_t length, Py_ssize_t place, uint64_t shingle
) noexcept nogil:
    cdef uint64_t core = mix(shingle)
    cdef uint64_t before = core, after = ~core, left = 0, right = 0
    cdef Py_ssize_t step, early, late
    for step in range(REACH):
        early, late = place - 1 - step, place + SHINGLE + step
        before = _chained(before, words[early] if early >= 0 else 0)
        after = _chained(after, words[late] if late < length else 0)
        left = left << 1 | before >> 63
        right = right << 1 | after >> 63
    return core >> (64 - HASH_BITS + 2 * REACH) << (2 * REACH) | left << REACH | right


cdef inline uint64_t _chained(uint64_t state, uint64_t word) noexcept nogil:
    state ^= word
    return spread(state ^ state >> 32)
