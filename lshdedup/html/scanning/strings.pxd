"""Find words, numbers and addresses in markup. Comparisons ignore the bit that tells a letter's two cases apart."""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport strlen

from lshdedup.html.characters cimport CASE_BIT, is_digit, is_letter, is_lower, is_upper, stands_at
from lshdedup.html.vocabulary cimport hash_byte, start_hash
from lshdedup.spans cimport Bytes, Span, byte_at, find_byte
from lshdedup.vectors cimport WIDTH, bytes_between, trailing_zeros


cdef inline Py_ssize_t search(Bytes markup, Py_ssize_t at, Py_ssize_t stop, const char* expected) noexcept nogil:
    """The first place from `at` on where `expected` starts, or `stop`."""
    cdef uint8_t lower = expected[0] | CASE_BIT, upper = lower - CASE_BIT
    cdef uint64_t starts
    while at < stop and at + WIDTH <= markup.size:
        starts = bytes_between(markup.data + at, lower, lower) | bytes_between(markup.data + at, upper, upper)
        while starts and at + trailing_zeros(starts) < stop:
            if stands_at(markup, at + trailing_zeros(starts), expected):
                return at + trailing_zeros(starts)
            starts &= starts - 1
        at += WIDTH
    while at < stop and not stands_at(markup, at, expected):
        at += 1
    return min(at, stop)


cdef inline bint contains(Bytes markup, Span value, const char* expected) noexcept nogil:
    return search(markup, value.start, value.stop, expected) < value.stop


cdef inline bint has_word(Bytes markup, Span part, const char* words) noexcept nogil:
    """Whether a word starts with one of these, each of which ends in a NUL. `myPanel` is two words."""
    cdef Py_ssize_t at
    while words[0]:
        at = search(markup, part.start, part.stop, words)
        while at < part.stop:
            before = byte_at(markup, at - 1)
            if not is_letter(before) or (is_lower(before) and is_upper(markup.data[at])):
                return True
            at = search(markup, at + 1, part.stop, words)
        words += strlen(words) + 1
    return False


cdef inline Span tag_at(Bytes markup, Py_ssize_t at) noexcept nogil:
    return Span(at, find_byte(markup, c">", at, markup.size))


cdef inline bint sets_display_none(Bytes markup, Span style) noexcept nogil:
    """The last declaration counts, and `--menu-display` is another property."""
    cdef bint hides = False
    cdef Py_ssize_t at = search(markup, style.start, style.stop, b"display:")
    while at < style.stop:
        if at == style.start or markup.data[at - 1] <= c" " or markup.data[at - 1] in b";/":
            hides = stands_at(markup, at, b"display:none")
        at = search(markup, at + 1, style.stop, b"display:")
    return hides


cdef inline uint32_t hash_first_word(Bytes markup, Span value, uint32_t seed) noexcept nogil:
    cdef uint32_t hashed = start_hash(seed)
    cdef Py_ssize_t at = value.start
    while at < value.stop and markup.data[at] > c" ":
        hashed = hash_byte(hashed, markup.data[at])
        at += 1
    return hashed


cdef inline int32_t read_number(Bytes markup, Span value) noexcept nogil:
    """The number that a value starts with, cut to eight digits."""
    cdef int32_t number = 0
    cdef Py_ssize_t at = value.start
    while at < value.stop and is_digit(markup.data[at]) and number < 10_000_000:
        number = 10 * number + markup.data[at] - c"0"
        at += 1
    return number


cdef inline Py_ssize_t skip_spaces(Bytes markup, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    while at < stop and markup.data[at] <= c" ":
        at += 1
    return at


cdef inline Span css_address(Bytes markup, Span style) noexcept nogil:
    """The address in a style's first `url(...)`, or an empty span."""
    cdef Py_ssize_t stop = style.stop
    cdef Py_ssize_t at = skip_spaces(markup, search(markup, style.start, stop, b"url(") + strlen(b"url("), stop)
    if at >= stop:
        return Span(stop, stop)
    if markup.data[at] == c"'":
        return Span(at + 1, find_byte(markup, c"'", at + 1, stop))
    if stands_at(markup, at, b"&quot;"):
        at += strlen(b"&quot;")
        return Span(at, search(markup, at, stop, b"&quot;"))
    return Span(at, find_byte(markup, c")", at, stop))


cdef inline Span first_source(Bytes markup, Span srcset) noexcept nogil:
    cdef Py_ssize_t start = skip_spaces(markup, srcset.start, srcset.stop)
    cdef Py_ssize_t stop = start
    while stop < srcset.stop and markup.data[stop] > c" ":
        stop += 1
    return Span(start, stop - 1 if stop > start and markup.data[stop - 1] == c"," else stop)


cdef inline Span fallback_picture(Bytes markup, Span noscript) noexcept nogil:
    """The source of the first picture in a <noscript>, where lazy loaders keep it. Tracking pixels have none."""
    cdef Span image
    image.start = search(markup, noscript.start, noscript.stop, b"<img")
    image.stop = find_byte(markup, c">", image.start, noscript.stop)
    cdef Py_ssize_t start = search(markup, image.start, image.stop, b" src=") + strlen(b" src=")
    if start >= image.stop or contains(markup, image, b'height="1"') or contains(markup, image, b"display:none"):
        return Span(image.stop, image.stop)
    if markup.data[start] == c'"' or markup.data[start] == c"'":
        return Span(start + 1, find_byte(markup, markup.data[start], start + 1, image.stop))
    return Span(start, find_byte(markup, c" ", start, image.stop))
