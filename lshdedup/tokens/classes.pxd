"""What a character is to a word, and its folded form. `tokens.CLASSES` holds the class of each code point."""

from libc.stdint cimport uint16_t, uint32_t


cpdef enum:
    SEPARATOR
    LETTER
    UNSPACED  # of a script without spaces, where each character counts as a word
    IGNORED  # invisible, and stands inside words

cpdef enum:
    CODE_POINTS = 0x110000
    PAGE_POINTS = 128

# An entry holds a folded code point in its low bits, then its class, then flags.
cpdef enum:
    POINT_MASK = (1 << 21) - 1
    CLASS_SHIFT = 21
    EXPANDS = 1 << 23  # it folds to several: the low bits are CODE_POINTS plus the place of the first in `expansions`
    CONTINUES = 1 << 24  # one of those several that is not the last
    COMPOSES = 1 << 25  # NFKC may join or reorder it with its neighbours, which no table of single characters can do


cdef struct UnicodeTable:
    const uint16_t* page_of  # for each PAGE_POINTS code points, the number of their page
    const uint32_t* pages  # each entry XOR its code point, which makes most pages equal, and those are stored once
    const uint32_t* expansions  # entries


cdef inline uint32_t entry_of(const UnicodeTable* table, uint32_t point) noexcept nogil:
    point = min(point, <uint32_t>(CODE_POINTS - 1))
    cdef uint32_t page = table.page_of[point // PAGE_POINTS]
    return table.pages[page * PAGE_POINTS + point % PAGE_POINTS] ^ point


cdef inline const uint32_t* parts_of(const UnicodeTable* table, const uint32_t* entry) noexcept nogil:
    """The entries of the characters that one folds to. All but the last have CONTINUES."""
    return table.expansions + ((entry[0] & POINT_MASK) - CODE_POINTS) if entry[0] & EXPANDS else entry


cdef inline uint32_t class_in(uint32_t entry) noexcept nogil:
    return entry >> CLASS_SHIFT & 3
