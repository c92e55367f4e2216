"""Read the characters of regular markup. A `read_` function needs `at < stop`, and reads no byte from `stop` on."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport strlen

from lshdedup.spans cimport Bytes, byte_at
from lshdedup.tokens.classes cimport CODE_POINTS

cdef enum:
    CASE_BIT = 32  # tells a letter's two cases apart


cdef struct Character:
    int32_t point  # its code point
    int32_t length  # its bytes in the markup; an entity that is cut short may claim more than are left


cdef inline bint is_digit(int32_t point) noexcept nogil:
    return c"0" <= point <= c"9"


cdef inline bint is_lower(int32_t point) noexcept nogil:
    return c"a" <= point <= c"z"


cdef inline bint is_upper(int32_t point) noexcept nogil:
    return c"A" <= point <= c"Z"


cdef inline bint is_letter(uint8_t byte) noexcept nogil:
    return is_lower(byte | CASE_BIT)


cdef inline bint is_alphanumeric(uint8_t byte) noexcept nogil:
    return is_letter(byte) or is_digit(byte)


cdef inline bint is_currency(int32_t point) noexcept nogil:
    return point == c"$" or 0xA2 <= point <= 0xA5 or 0x20A0 <= point <= 0x20C0


cdef inline bint is_wide_space(int32_t point) noexcept nogil:
    return 0x2000 <= point <= 0x200A or point in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


cdef inline bint stands_at(Bytes markup, Py_ssize_t at, const char* expected) noexcept nogil:
    """Whether `expected` stands at `at`, in any letter case, and with any spaces after a colon."""
    for place in range(strlen(expected)):
        if at >= markup.size or markup.data[at] | CASE_BIT != expected[place] | CASE_BIT:
            return False
        at += 1
        while expected[place] == c":" and byte_at(markup, at) == c" ":
            at += 1
    return True


cdef inline Character read_entity(const uint8_t* markup, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """What `&amp;`, `&lt;`, `&gt;`, `&quot;` or `&nbsp;` stands for. Regular markup has no other entities."""
    cdef uint8_t first = markup[at + 1] if at + 3 < stop else 0
    if first == c"l":
        return Character(c"<", 4)
    if first == c"g":
        return Character(c">", 4)
    if first == c"n":
        return Character(c" ", 6)
    if first == c"q":
        return Character(c'"', 6)
    return Character(c"&", 5 if first == c"a" else 1)


cdef inline Character read_character(const uint8_t* text, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """The character of several bytes that starts at `at`, in UTF-8."""
    cdef int32_t length = min(2 + (text[at] >= 0xE0) + (text[at] >= 0xF0), stop - at)
    cdef int32_t point = text[at] & (0x7F >> length), offset
    for offset in range(1, length):
        point = point << 6 | (text[at + offset] & 0x3F)
    return Character(min(point, CODE_POINTS - 1), length)


cdef inline Character read_point(const uint8_t* markup, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """The character or entity at `at`, with a space for any blank."""
    if markup[at] == c"&":
        return read_entity(markup, at, stop)
    cdef Character found = read_character(markup, at, stop) if markup[at] >= 128 else Character(markup[at], 1)
    if found.point <= c" " or is_wide_space(found.point):
        found.point = c" "
    return found


cdef inline Py_ssize_t skip_blanks(const uint8_t* markup, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """Where the first character stands that is no blank, or `stop`. This also takes an empty span."""
    while at < stop:
        found = read_point(markup, at, stop)
        if found.point != c" ":
            return at
        at += found.length
    return stop
