"""The tokeniser's second pass: a hash for each run of letters in a folded text."""

from libc.stdint cimport uint8_t, uint64_t

from lshdedup.tokens.folding cimport Folded, letters_at, word_starts
from lshdedup.tokens.mixing cimport mix
from lshdedup.vectors cimport WIDTH, eight_bytes, trailing_zeros


cdef inline Py_ssize_t hash_folded(Folded folded, uint64_t* words) noexcept nogil:
    """Write the hashes, and count them. There is at most one for every two bytes, rounded up."""
    cdef Py_ssize_t count = 0, block = 0
    cdef uint64_t letters = 0, before, starts
    while block < folded.length:
        before, letters = letters, letters_at(&folded, block)
        starts = word_starts(letters, before)
        while starts:
            words[count] = _hash_word(folded.letters + block + trailing_zeros(starts))
            count += 1
            starts &= starts - 1
        block += WIDTH
    return count


cdef inline uint64_t _hash_word(const uint8_t* letters) noexcept nogil:
    """Up to 15 bytes take no branch, which a processor could not predict."""
    cdef uint64_t head = _until_zero(eight_bytes(letters))
    cdef uint64_t if_long = -<uint64_t>(head >> 56 != 0)
    cdef uint64_t tail = _until_zero(eight_bytes(letters + 8)) & if_long
    cdef uint64_t word = head + mix(tail)
    while tail >> 56:
        letters += 8
        tail = _until_zero(eight_bytes(letters + 8))
        word = mix(word) + tail
    return word


cdef inline uint64_t _until_zero(uint64_t chunk) noexcept nogil:
    """The bytes before the first zero byte."""
    cdef uint64_t zeros = (chunk - 0x0101010101010101ULL) & ~chunk & 0x8080808080808080ULL
    return chunk & (zeros ^ (zeros - 1))
