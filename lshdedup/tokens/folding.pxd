"""A text's letters in one form, with a zero byte for each separator, and a hash for each run of them."""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from lshdedup.spans cimport Bytes
from lshdedup.tokens.classes cimport (
    COMPOSES, CONTINUES, IGNORED, POINT_MASK, SEPARATOR, UNSPACED, UnicodeTable, class_in, entry_of, parts_of
)
from lshdedup.tokens.mixing cimport mix
from lshdedup.vectors cimport WIDTH, bytes_between, trailing_zeros


cdef extern from "tokens/folding.h" nogil:
    size_t fold_ascii(const uint8_t* text, size_t size, uint8_t* letters, uint8_t* between)
    void until_zero(const uint8_t* letters, uint64_t* halves)


cdef enum:
    PADDING = WIDTH + 16  # the bytes that later passes read past the end
    SLACK = 18 * 5 + PADDING  # and before them, the most that one character folds to

# The first of the bytes that stand for each group of symbols beyond ASCII.
cdef enum:
    OTHER_SYMBOLS = 0x80
    CURRENCIES = 0xD0
    TICKS = 0xF0

cdef enum Outcome:
    DONE
    NEEDS_NFKC
    NEEDS_ROOM


cdef struct Folded:
    uint8_t* letters  # one byte for an ASCII letter or digit, three with the high bit set for others, 0 between words
    uint8_t* between  # where `letters` has a zero, a byte for what stood there; spaces after the end
    Py_ssize_t length  # without the padding
    Py_ssize_t room  # the size of each of the two buffers


cdef inline Outcome fold(Bytes text, bint is_normalised, const UnicodeTable* table, Folded* folded) noexcept nogil:
    cdef uint8_t* letters = folded.letters
    cdef uint8_t* between = folded.between
    cdef Py_ssize_t at = 0, to = 0, limit = folded.room - SLACK, run
    cdef uint32_t entry
    cdef const uint32_t* part
    while at < text.size:
        if to >= limit:
            return NEEDS_ROOM
        if text.data[at] < 0x80:
            run = fold_ascii(text.data + at, min(text.size - at, limit - to), letters + to, between + to)
            at, to = at + run, to + run
            continue
        entry = entry_of(table, _next_point(text, &at))
        if entry & COMPOSES and not is_normalised:
            return NEEDS_NFKC
        part = parts_of(table, &entry)
        to += _write_character(part[0], letters + to, between + to)
        while part[0] & CONTINUES:
            part += 1
            to += _write_character(part[0], letters + to, between + to)
    memset(letters + to, 0, PADDING)
    memset(between + to, c' ', PADDING)
    folded.length = to
    return DONE


cdef inline uint64_t letters_at(const Folded* folded, Py_ssize_t at) noexcept nogil:
    """A bit for each of WIDTH bytes that is part of a word."""
    return ~bytes_between(folded.letters + at, 0, 0)


cdef inline uint64_t word_starts(uint64_t letters, uint64_t letters_before) noexcept nogil:
    """The bits of the words' first bytes, given `letters_at` of some bytes and of the WIDTH bytes before them."""
    return letters & ~(letters << 1 | letters_before >> 63)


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


cdef inline uint32_t _next_point(Bytes text, Py_ssize_t* at) noexcept nogil:
    """Decode a character beyond ASCII, and step over it. One that is cut off is 0."""
    cdef const uint8_t* code = text.data + at[0]
    if code[0] < 0xE0:
        at[0] += 2
        return (code[0] & 0x1F) << 6 | code[1] & 0x3F if at[0] <= text.size else 0
    if code[0] < 0xF0:
        at[0] += 3
        return (code[0] & 0x0F) << 12 | (code[1] & 0x3F) << 6 | code[2] & 0x3F if at[0] <= text.size else 0
    at[0] += 4
    if at[0] > text.size:
        return 0
    return (code[0] & 0x07) << 18 | (code[1] & 0x3F) << 12 | (code[2] & 0x3F) << 6 | code[3] & 0x3F


cdef inline Py_ssize_t _write_character(uint32_t entry, uint8_t* letters, uint8_t* between) noexcept nogil:
    """Returns how many bytes it takes, 5 at most."""
    cdef uint32_t kind = class_in(entry), point = entry & POINT_MASK
    if kind == IGNORED:
        return 0
    if kind == SEPARATOR:
        letters[0], between[0] = 0, _symbol_byte(point)
        return 1
    if kind == UNSPACED:
        letters[0], between[0] = 0, c' '
        _write_wide(point, letters + 1)
        letters[4], between[4] = 0, c' '
        return 5
    if point < 0x80:
        letters[0] = point
        return 1
    _write_wide(point, letters)
    return 3


cdef inline void _write_wide(uint32_t point, uint8_t* letters) noexcept nogil:
    letters[0] = 0x80 | point & 0x7F
    letters[1] = 0x80 | point >> 7 & 0x7F
    letters[2] = 0x80 | point >> 14


cdef inline uint8_t _symbol_byte(uint32_t point) noexcept nogil:
    """One byte for a character that is no part of a word."""
    if point < 0x80:
        return point
    if 0x2010 <= point <= 0x2015 or point == 0x2212:
        return c'-'
    if 0xA2 <= point <= 0xA5 or 0x20A0 <= point <= 0x20CF or point == 0x2030:
        return CURRENCIES + point % 31
    if 0x2713 <= point <= 0x2718 or 0x2610 <= point <= 0x2612 or point in (0x2605, 0x2606, 0x2705, 0x274C, 0x2B50):
        return TICKS + point % 13
    if 0x2190 <= point <= 0x2BFF or 0x1F000 <= point <= 0x1FAFF or point in (0xAC, 0xB0, 0xB1, 0xD7, 0xF7):
        return OTHER_SYMBOLS + point % 79
    return c' '
