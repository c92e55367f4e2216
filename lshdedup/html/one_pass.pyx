"""What one pass over a page's bytes can do: write it as regular markup, or find the signs that it needs more."""

from html.entities import html5

from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc

from lshdedup.html.direct.kinds cimport VOID
from lshdedup.html.direct.names cimport Names, fill_names, kind_of, name_of
from lshdedup.html.direct.reading cimport FORMULA_SIGN, NOSCRIPT_SIGN, TEMPLATE_SIGN, buffer_size, signs_in, write_page
from lshdedup.html.direct.writer cimport Writer
from lshdedup.spans cimport Bytes, bytes_of

cdef Names names
fill_names(&names, html5)


def write_directly(bytes html not None, bint may_be_xml=False):
    """A page in UTF-8 as regular markup, and the content of each <noscript>.

    None if the page needs a tree, or if it may be XML and the rules of HTML might misread it.
    """
    cdef Bytes page = bytes_of(html)
    cdef Writer writer
    cdef Py_ssize_t row
    cdef bint is_written
    cdef uint8_t* buffer = <uint8_t*>malloc(buffer_size(page))
    if not buffer:
        raise MemoryError
    try:
        with nogil:
            is_written = write_page(&writer, &names, page, buffer)
        if not is_written or (may_be_xml and writer.has_xml_syntax):
            return None
        noscripts = []
        for row in range(writer.noscript_count):
            noscripts.append(buffer[writer.noscripts[row].start:writer.noscripts[row].stop])
        return buffer[:writer.size], noscripts
    finally:
        free(buffer)


def find_signs(bytes html not None):
    """Whether a page may have a <noscript>, a <template> and a formula."""
    cdef Bytes page = bytes_of(html)
    cdef int signs
    with nogil:
        signs = signs_in(page.data, page.size)
    return signs & NOSCRIPT_SIGN != 0, signs & TEMPLATE_SIGN != 0, signs & FORMULA_SIGN != 0


def is_void(bytes tag not None):
    """Whether an element of this name has no end tag in HTML."""
    return kind_of(&names, name_of(tag.lower())) & VOID != 0
