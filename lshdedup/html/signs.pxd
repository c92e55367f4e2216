"""Quick tests of a page's bytes, which spare most pages the slow ways of reading."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

from lshdedup.html.direct.kinds cimport VOID
from lshdedup.html.direct.names cimport Name, Names, extended, kind_of, lower_case
from lshdedup.spans cimport Bytes, byte_at, find_byte, has_at
from lshdedup.vectors cimport WIDTH, bytes_among, trailing_zeros


cdef extern from "html/signs.h" nogil:
    enum: NOSCRIPT_SIGN, TEMPLATE_SIGN, FORMULA_SIGN
    int signs_in(const uint8_t* page, int64_t size)

cdef enum:
    LONGEST_PREFIX = 4  # of a tag, such as the `svg` of <svg:path>


cdef inline bint has_xml_syntax(Bytes page, const Names* names) noexcept nogil:
    """Whether there may be CDATA, a tag with a prefix, or an element that closes itself and is not void."""
    cdef Py_ssize_t tag_start = 0, window = 1, at
    cdef uint64_t signs
    while window < page.size:
        signs = xml_signs_at(page, window)
        while signs:
            at = window + trailing_zeros(signs)
            signs &= signs - 1
            if at >= page.size - 2:
                break
            if page.data[at] == c'<':
                tag_start = at + 1
                if has_at(page, at, "<![") and not follows_script_comment(page, at):
                    return True
            elif page.data[at] == c':' and 0 < at - tag_start <= LONGEST_PREFIX and page.data[tag_start] != c'/':
                if find_byte(page, c'>', tag_start, at) == at:
                    return True
            elif tag_start and has_at(page, at, "/>"):
                if not is_void_at(page, tag_start, names):
                    return True
                tag_start = 0
        window += WIDTH
    return False


cdef inline uint64_t xml_signs_at(Bytes page, Py_ssize_t at) noexcept nogil:
    """A bit for each of 64 places where `<`, `:` or `/>` may stand. Near the page's end, that is all of them."""
    cdef const uint8_t* data = page.data + at
    if at + WIDTH >= page.size:
        return ~(<uint64_t>0)
    return bytes_among(data, "<:") | (bytes_among(data, "/") & bytes_among(data + 1, ">"))


cdef inline bint follows_script_comment(Bytes page, Py_ssize_t at) noexcept nogil:
    """CDATA after `//` or `/*` only wraps a script."""
    at -= byte_at(page, at - 1) == c' '
    return has_at(page, at - 2, "//") or has_at(page, at - 2, "/*")


cdef inline bint is_void_at(Bytes page, Py_ssize_t at, const Names* names) noexcept nogil:
    """Whether the tag whose name starts here has no end tag in HTML."""
    cdef Name name = 0
    while byte_at(page, at) > c' ' and page.data[at] != c'/':
        name = extended(name, lower_case(page.data[at]))
        at += 1
    return kind_of(names, name) & VOID != 0
