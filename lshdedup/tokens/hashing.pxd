"""The tokeniser's second pass: a hash for each run of letters in a folded text."""

from libc.stdint cimport uint8_t, uint64_t

from lshdedup.tokens.folding cimport Folded, letters_at, word_starts
from lshdedup.tokens.mixing cimport mix
from lshdedup.vectors cimport WIDTH, trailing_zeros


cdef extern from "tokens/folding.h" nogil:
    void until_zero(const uint8_t* letters, uint64_t* halves)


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
    cdef uint64_t[2] halves
    until_zero(letters, halves)
    cdef uint64_t word = halves[0] + mix(halves[1])
    while halves[1] >> 56:
        letters += 8
        until_zero(letters, halves)
        word = mix(word) + halves[1]
    return word
