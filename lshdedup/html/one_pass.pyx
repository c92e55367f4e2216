"""Read a page's tags, texts and comments in turn, and write them as regular markup with the parts in direct/.

Each `read_` function returns where it stopped.
"""

from html.entities import html5

from libc.stdint cimport uint8_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy

from lshdedup.html.characters cimport is_letter, stands_at
from lshdedup.html.direct.kinds cimport HOLDS_NO_TEXT, IN_SVG, VOID
from lshdedup.html.direct.names cimport Names, fill_names, kind_of, name_of
from lshdedup.html.direct.nesting cimport advance
from lshdedup.html.direct.tags cimport ends_value, read_end_tag, read_start_tag, skip_blanks
from lshdedup.html.direct.writer cimport (
    AFTER_BODY, BEFORE_HTML, IN_BODY, IN_HEAD, MISSING, MODERN, NOT_YET, OLD, OpenElement, Writer, copy,
    copy_character, copy_until, give_up, pop, top_kind, write,
)
from lshdedup.spans cimport Bytes, byte_at, bytes_of, find_byte, has_at

cdef extern from "html/signs.h" nogil:
    bint has_formula_sign(const uint8_t* page, Py_ssize_t size)

cdef Names names
fill_names(&names, html5)


def write_directly(bytes html not None, bint may_be_xml=False):
    """A page in UTF-8 as regular markup, and the content of each <noscript>.

    None if the page needs a tree, or if it may be XML and the rules of HTML might misread it.
    """
    cdef Writer writer
    writer.page, writer.capacity = bytes_of(html), 3 * len(html) + 4096
    writer.markup = <uint8_t*>malloc(writer.capacity + len(html))  # and a copy of the page; most is never touched
    if not writer.markup:
        raise MemoryError
    try:
        with nogil:
            write_page(&writer)
        if writer.obstacle or (may_be_xml and writer.has_xml_syntax):
            return None
        noscripts = [writer.markup[span.start:span.stop] for span in writer.noscripts[:writer.noscript_count]]
        return writer.markup[:writer.size], noscripts
    finally:
        free(writer.markup)


def may_have_formula(bytes html not None):
    return has_formula_sign(html, len(html))


def is_void(bytes tag not None):
    """Whether an element of this name has no end tag in HTML."""
    return kind_of(&names, name_of(tag.lower())) & VOID != 0


cdef void write_page(Writer* writer) noexcept nogil:
    cdef Bytes page = writer.page
    writer.names, writer.obstacle, writer.open[0] = &names, NULL, OpenElement(0, 0, 0, 0)
    writer.phase, writer.doctype, writer.in_form, writer.has_xml_syntax = BEFORE_HTML, NOT_YET, False, False
    writer.size = writer.depth = writer.noscript_count = 0
    if has_formula_sign(page.data, page.size) or find_byte(page, 0, 0, page.size) < page.size:
        give_up(writer, "a formula or a NUL")
    elif find_byte(page, c'\r', 0, page.size) < page.size:
        writer.page = with_newlines(page, writer.markup + writer.capacity)

    cdef Py_ssize_t at = 0
    while at < writer.page.size and not writer.obstacle:
        at = read_next(writer, at)
    advance(writer, IN_BODY)
    while writer.depth:
        pop(writer)


cdef inline Bytes with_newlines(Bytes page, uint8_t* out) noexcept nogil:
    """A copy in `out`, with LF for each CR LF and each other CR."""
    cdef Py_ssize_t at = 0, size = 0, stop
    while at < page.size:
        stop = find_byte(page, c'\r', at, page.size)
        memcpy(out + size, page.data + at, stop - at)
        size += stop - at
        at = stop + 1
        if stop < page.size and byte_at(page, at) != c'\n':
            out[size] = c'\n'
            size += 1
    return Bytes(out, size)


cdef inline Py_ssize_t read_next(Writer* writer, Py_ssize_t at) noexcept nogil:
    cdef uint8_t second = byte_at(writer.page, at + 1) if byte_at(writer.page, at) == c'<' else 0
    if is_letter(second):
        return read_start_tag(writer, at + 1)
    if second == c'/':
        return read_end_tag(writer, at + 2)
    if second == c'!' and has_at(writer.page, at, "<!--"):
        return read_comment(writer, at)
    if second == c'!' or second == c'?':
        return read_declaration(writer, at)
    return read_text(writer, at)


cdef inline Py_ssize_t read_text(Writer* writer, Py_ssize_t at) noexcept nogil:
    """Its first byte may be a `<` that starts no tag."""
    if writer.phase != IN_BODY or top_kind(writer) & HOLDS_NO_TEXT:
        # Outside the body and between cells, white space stays where it is, and other text does not.
        first = skip_blanks(writer.page, at)
        if first > at:
            if writer.phase >= IN_HEAD:
                copy(writer, at, first)
            return first
        if top_kind(writer) & HOLDS_NO_TEXT or byte_at(writer.page, at) == c'&':
            return give_up(writer, "text between cells, or an entity that may be white space")
        writer.doctype = max(writer.doctype, MISSING)
        advance(writer, IN_BODY)
    if byte_at(writer.page, at) == c'<':
        at = copy_character(writer, at, False)
    return copy_until(writer, at, c'<')


cdef inline Py_ssize_t read_comment(Writer* writer, Py_ssize_t start) noexcept nogil:
    cdef Bytes page = writer.page
    cdef Py_ssize_t last = find_byte(page, c'>', start, page.size)
    while last < page.size and not has_at(page, last - 2, "-->") and not has_at(page, last - 3, "--!>"):
        last = find_byte(page, c'>', last + 1, page.size)
    if last < start + 6 or not has_at(page, last - 2, "-->"):  # `<!---->` is the shortest
        return give_up(writer, "an odd comment")
    if writer.phase != AFTER_BODY:  # a later one would stand outside the body, where it parts no texts
        copy(writer, start, last + 1)
    return last + 1


cdef inline Py_ssize_t read_declaration(Writer* writer, Py_ssize_t start) noexcept nogil:
    """A doctype, or anything else that starts with `<!` or `<?`, which becomes a comment."""
    cdef Bytes page = writer.page
    cdef Py_ssize_t last = find_byte(page, c'>', start, page.size)
    if last == page.size or writer.phase > IN_BODY or top_kind(writer) & IN_SVG:
        give_up(writer, "a declaration with no end, after the body or in SVG")
    elif stands_at(page, start, "<!doctype"):
        write_doctype(writer, skip_blanks(page, start + 9))
    elif has_at(page, start, "<!") or stands_at(page, start, "<?xml "):
        writer.has_xml_syntax |= has_at(page, start, "<![")
        write(writer, "<!--")
        copy(writer, start + (2 if has_at(page, start, "<!") else 1), last)
        write(writer, "-->")
    else:
        give_up(writer, "a processing instruction")
    return last + 1


cdef inline void write_doctype(Writer* writer, Py_ssize_t name_start) noexcept nogil:
    cdef Bytes page = writer.page
    cdef bint names_html = stands_at(page, name_start, "html") and ends_value(byte_at(page, name_start + 4))
    if writer.doctype != NOT_YET or not names_html:
        give_up(writer, "an odd doctype")
    writer.doctype = MODERN if byte_at(page, skip_blanks(page, name_start + 4)) == c'>' else OLD
    write(writer, "<!DOCTYPE html>")
