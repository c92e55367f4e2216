"""Read a page's tags, texts and comments in turn. Each `read_` function returns where it stopped."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

from lshdedup.html.direct.kinds cimport HOLDS_NO_TEXT, IN_SVG
from lshdedup.html.direct.names cimport Names
from lshdedup.html.direct.nesting cimport advance
from lshdedup.html.direct.tags cimport ends_value, read_end_tag, read_start_tag, skip_blanks, stands_at
from lshdedup.html.direct.text cimport copy_character, copy_until, is_letter
from lshdedup.html.direct.writer cimport (
    AFTER_BODY, AFTER_HTML, BEFORE_HTML, IN_BODY, IN_HEAD, MISSING, MODERN, MOST_LATE_COMMENTS, NOT_YET, OLD,
    LateComment, OpenElement, Phase, Writer, copy, give_up, pop, top_kind, write,
)
from lshdedup.spans cimport Bytes, byte_at, find_byte, has_at

cdef extern from "html/signs.h" nogil:
    enum: NOSCRIPT_SIGN, TEMPLATE_SIGN, FORMULA_SIGN
    int signs_in(const uint8_t* page, Py_ssize_t size)


cdef inline Py_ssize_t buffer_size(Bytes page) noexcept nogil:
    """Room for markup of three times the page's size, and for a copy of the page. Most of it is never touched."""
    return 4 * page.size + 4096


cdef inline bint write_page(Writer* writer, const Names* names, Bytes page, uint8_t* buffer) noexcept nogil:
    """Write a page in UTF-8 at the start of a buffer of `buffer_size`. Returns False if it needs a tree."""
    writer.names, writer.page, writer.obstacle = names, page, NULL
    writer.markup, writer.size, writer.capacity = buffer, 0, buffer_size(page) - page.size
    writer.phase, writer.doctype, writer.in_form, writer.has_xml_syntax = BEFORE_HTML, NOT_YET, False, False
    writer.depth = writer.late_count = writer.noscript_count = 0
    writer.open[0] = OpenElement(0, 0, 0, 0)
    if signs_in(page.data, page.size) & (TEMPLATE_SIGN | FORMULA_SIGN):
        return give_up(writer, "a template or a formula")
    if find_byte(page, 0, 0, page.size) < page.size:
        return give_up(writer, "a NUL")
    if find_byte(page, c'\r', 0, page.size) < page.size:
        writer.page = with_newlines(page, buffer + writer.capacity)

    cdef Py_ssize_t at = 0
    while at < writer.page.size and not writer.obstacle:
        at = read_next(writer, at)
    advance(writer, IN_BODY)
    finish(writer, 1, AFTER_BODY)
    finish(writer, 0, AFTER_HTML)
    return not writer.obstacle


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
    cdef Py_ssize_t first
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
    if writer.phase <= IN_BODY:
        copy(writer, start, last + 1)
    elif writer.late_count < MOST_LATE_COMMENTS:
        writer.late[writer.late_count] = LateComment(writer.phase, start, last + 1)
        writer.late_count += 1
    else:
        give_up(writer, "many comments after the body")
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


cdef inline void finish(Writer* writer, Py_ssize_t depth, Phase phase) noexcept nogil:
    """Close all that is deeper than `depth`, and write the comments that came in this phase."""
    cdef Py_ssize_t comment
    while writer.depth > depth:
        pop(writer)
    for comment in range(writer.late_count):
        if writer.late[comment].phase == phase:
            copy(writer, writer.late[comment].start, writer.late[comment].stop)
