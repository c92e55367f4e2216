"""The symbols between words that can change their meaning, as in `+5` and `-5`, `C++` and `C#`, or a table of ticks.

Punctuation, quotes, bullets and Markdown's marks are left out, and all dashes are one, since copies of a text differ in
those.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from lshdedup.tokens.folding cimport CURRENCIES, OTHER_SYMBOLS, TICKS, Folded, letters_at, word_starts
from lshdedup.vectors cimport WIDTH, bytes_among, count_bits, trailing_zeros


cdef enum:
    BLOCK_END = 1  # the byte that may part a text into blocks

# An entry stands for the symbols of one gap, or for the end of a block. Its high half counts the words before it.
cdef enum:
    CODE = 0xFFF  # a hash of the symbols, or 0 if the gap has only tabs
    TELLING = 1 << 12  # the words mean something else without them, and not only with other symbols
    ENDS_BLOCK = 1 << 13
    _TICKED = 1 << 14  # the gap holds a tick, which means something else in another cell, so CODE includes the tabs
    _WITH_TABS_SHIFT = 16  # the place of the hash that includes the tabs

cdef enum:
    _TYPOGRAPHY = -1  # in place of flags, for what is left out


cdef inline Py_ssize_t find_symbols(Folded folded, int64_t* entries) noexcept nogil:
    """Write the entries, and count them. There is at most one for each byte."""
    cdef Py_ssize_t count = 0, words = 0, block = 0, at
    cdef uint64_t letters = 0, before, starts, others
    cdef int64_t place
    cdef int flags
    while block < folded.length:
        before, letters = letters, letters_at(&folded, block)
        starts = word_starts(letters, before)
        others = ~(letters | bytes_among(folded.between + block, b" \n,.'\"()"))  # the commonest are no symbols
        while others:
            at = block + trailing_zeros(others)
            flags = _weigh(&folded, at)
            if flags != _TYPOGRAPHY:
                place = words + count_bits(starts & (others ^ (others - 1)))
                count = _enter(entries, count, place, flags, folded.between[at])
            others &= others - 1
        words += count_bits(starts)
        block += WIDTH
    return count


cdef inline Py_ssize_t _enter(
    int64_t* entries, Py_ssize_t count, int64_t place, int flags, uint8_t byte
) noexcept nogil:
    """Add a symbol to the entry of its gap, or start an entry. Returns the new count."""
    if flags == ENDS_BLOCK:
        entries[count] = place << 32 | ENDS_BLOCK
        return count + 1
    if count == 0 or entries[count - 1] >> 32 != place or entries[count - 1] & ENDS_BLOCK:
        entries[count] = place << 32
        count += 1
    cdef int64_t entry = entries[count - 1] | flags
    cdef uint32_t code = entry & CODE, with_tabs = _extended(entry >> _WITH_TABS_SHIFT & CODE, byte)
    if entry & _TICKED:
        code = with_tabs
    elif byte != c'\t':
        code = _extended(code, byte)
    entries[count - 1] = place << 32 | with_tabs << _WITH_TABS_SHIFT | entry & (TELLING | _TICKED) | code
    return count


cdef inline uint32_t _extended(uint32_t code, uint8_t byte) noexcept nogil:
    return (code * 37 + byte) % CODE + 1


cdef inline int _weigh(const Folded* folded, Py_ssize_t at) noexcept nogil:
    """The flags of what stands at a place between words, or _TYPOGRAPHY."""
    cdef uint8_t byte = folded.between[at]
    if byte == BLOCK_END:
        return ENDS_BLOCK
    if byte >= TICKS:
        return TELLING | _TICKED
    if byte >= CURRENCIES or byte in b"$%":
        return TELLING
    if byte >= OTHER_SYMBOLS or byte in b"\t&/<=@^|~":
        return 0
    return _weigh_in_context(folded, at) if byte in b"+#-*!>" else _TYPOGRAPHY


cdef inline int _weigh_in_context(const Folded* folded, Py_ssize_t at) noexcept nogil:
    """The same for the signs that are also bullets, emphasis or punctuation."""
    cdef uint8_t byte = folded.between[at]
    cdef bint after_word = at > 0 and folded.letters[at - 1] != 0
    cdef bint before_word = folded.letters[at + 1] != 0
    cdef uint8_t previous = folded.between[at - 1] if at > 0 and not after_word else 0
    cdef uint8_t following = 0 if before_word else folded.between[at + 1]
    cdef bint starts_line = not after_word and (previous <= c'\n' or (previous == c' ' and _is_indented(folded, at)))
    cdef bint is_joined, is_spaced
    if byte == c'+':
        return TELLING if after_word or before_word else 0
    if byte == c'#':
        return TELLING if after_word and not before_word else _TYPOGRAPHY
    if byte == c'-':
        if not after_word and previous != c'-' and c'0' <= folded.letters[at + 1] <= c'9':
            return TELLING  # a minus sign
        return _TYPOGRAPHY if previous == c'-' or starts_line else 0
    if byte == c'*':
        is_joined = after_word and (before_word or following in b"(=")
        is_spaced = previous == c' ' and following == c' ' and not starts_line
        return 0 if is_joined or is_spaced else _TYPOGRAPHY
    if byte == c'!':
        return 0 if following == c'=' else _TYPOGRAPHY
    return _TYPOGRAPHY if starts_line else 0  # there, `>` marks a quotation


cdef inline bint _is_indented(const Folded* folded, Py_ssize_t at) noexcept nogil:
    return at < 2 or (folded.letters[at - 2] == 0 and folded.between[at - 2] <= c' ')
