"""Read a start tag or an end tag, and write it as regular markup. Each `read_` function returns where it stopped."""

from libc.stdint cimport uint8_t

from lshdedup.html.characters cimport is_letter, stands_at
from lshdedup.html.direct.kinds cimport DROPS_NEWLINE, IGNORED, IN_SVG, RAW, TEXT_ONLY, VOID, Kind
from lshdedup.html.direct.names cimport Name, extended, name_of
from lshdedup.html.direct.nesting cimport end_element, start_element
from lshdedup.html.direct.writer cimport (
    MISSING, MOST_ATTRIBUTES, MOST_NOSCRIPTS, OpenElement, Writer, copy, copy_text, copy_until, give_up, pop, push,
    write,
)
from lshdedup.spans cimport Bytes, Span, byte_at, find_byte

cdef struct ReadName:
    Name name
    Py_ssize_t stop  # where it ends in the page

cdef struct TagEnd:
    Py_ssize_t stop  # just after the `>`
    bint closes_itself  # it is `/>`


cdef inline bint ends_value(uint8_t byte) noexcept nogil:
    """One that has no quotes."""
    return byte in b"\t\n\f >\0"


cdef inline Py_ssize_t skip_blanks(Bytes page, Py_ssize_t at) noexcept nogil:
    while byte_at(page, at) in b"\t\n\f ":
        at += 1
    return at


cdef inline ReadName read_tag_name(const Writer* writer, Py_ssize_t at) noexcept nogil:
    cdef Name name = 0
    while writer.names.in_name[byte_at(writer.page, at)]:
        name = extended(name, writer.names.in_name[writer.page.data[at]])
        at += 1
    return ReadName(name, at)


cdef inline ReadName copy_name(Writer* writer, Py_ssize_t at, uint8_t ending) noexcept nogil:
    """Write a name in lower case, as far as there is room. It ends as a tag's name does, or at the byte `ending`."""
    cdef const uint8_t* page = writer.page.data
    cdef const uint8_t* in_name = &writer.names.in_name[0]
    cdef uint8_t* markup = writer.markup
    cdef Py_ssize_t size = writer.size, stop = min(writer.page.size, at + writer.capacity - size)
    cdef Name name = 0
    while at < stop:
        byte = in_name[page[at]]
        if byte == 0 or byte == ending:
            break
        markup[size] = byte
        name = extended(name, byte)
        at, size = at + 1, size + 1
    writer.size = size
    return ReadName(name, at)


cdef inline Py_ssize_t read_start_tag(Writer* writer, Py_ssize_t start) noexcept nogil:
    """With the element's content, if that is not markup."""
    cdef ReadName tag = read_tag_name(writer, start)
    writer.doctype = max(writer.doctype, MISSING)
    cdef Kind kind = start_element(writer, tag.name)
    cdef Py_ssize_t before = writer.size
    write(writer, "<")
    copy_name(writer, start, 0)
    cdef TagEnd end = copy_attributes(writer, tag.stop)
    write(writer, ">")
    cdef bint has_prefix = not kind and find_byte(writer.page, c':', start, tag.stop) < tag.stop
    if has_prefix or (end.closes_itself and not kind & (VOID | IN_SVG)):
        writer.has_xml_syntax = True
    if kind & IGNORED or writer.obstacle:
        writer.size = before
        return end.stop
    if not kind & VOID:
        push(writer, OpenElement(kind, tag.name, before + 1, tag.stop - start))
    if kind & IN_SVG and end.closes_itself:
        pop(writer)
    elif kind & IN_SVG and tag.name == name_of("style"):
        kind |= RAW  # as lexbor writes it
    if kind & DROPS_NEWLINE:
        end.stop = skip_first_newline(writer, end.stop)
    return read_content(writer, end.stop, tag.name, kind) if kind & (RAW | TEXT_ONLY) else end.stop


cdef inline TagEnd copy_attributes(Writer* writer, Py_ssize_t at) noexcept nogil:
    """Of two with the same name, the first counts."""
    cdef Name seen[MOST_ATTRIBUTES]
    cdef Py_ssize_t count = 0, before, earlier
    cdef bint closes_itself = False
    while not writer.obstacle:
        byte = byte_at(writer.page, at)
        if byte == c'>':
            break
        closes_itself = byte == c'/'
        if byte == 0 or byte == c'=' or count == MOST_ATTRIBUTES:
            give_up(writer, "an odd tag")
        elif not writer.names.in_name[byte]:
            at += 1
        else:
            before = writer.size
            write(writer, " ")
            attribute = copy_name(writer, at, c'=')
            write(writer, '="')
            at = read_value(writer, skip_blanks(writer.page, attribute.stop))
            write(writer, '"')
            for earlier in range(count):
                if seen[earlier] == attribute.name:
                    writer.size = before
            seen[count] = attribute.name
            count += 1
    return TagEnd(at + 1, closes_itself)


cdef inline Py_ssize_t read_value(Writer* writer, Py_ssize_t at) noexcept nogil:
    """The `=` and the value after an attribute's name, if it has them."""
    cdef Bytes page = writer.page
    if byte_at(page, at) != c'=':
        return at
    cdef Py_ssize_t start = skip_blanks(page, at + 1), stop = start
    cdef uint8_t quote = byte_at(page, start)
    if quote == c'"':
        return copy_until(writer, start + 1, quote) + 1
    if quote == c"'":
        stop = find_byte(page, quote, start + 1, page.size)
        copy_text(writer, start + 1, stop, True)
        return stop + 1
    while not ends_value(byte_at(page, stop)):
        stop += 1
    copy_text(writer, start, stop, True)
    return stop


cdef inline Py_ssize_t skip_first_newline(Writer* writer, Py_ssize_t at) noexcept nogil:
    if stands_at(writer.page, at, "&#") or stands_at(writer.page, at, "&newline"):
        give_up(writer, "an entity that may be a first newline")
    return at + (byte_at(writer.page, at) == c'\n')


cdef inline Py_ssize_t read_content(Writer* writer, Py_ssize_t start, Name name, Kind kind) noexcept nogil:
    """Of an element that holds no markup, up to its end tag."""
    cdef Bytes page = writer.page
    cdef Py_ssize_t stop = find_byte(page, c'<', start, page.size), before = writer.size
    cdef bint in_comment = False
    while byte_at(page, stop + 1) != c'/' or read_tag_name(writer, stop + 2).name != name:
        in_comment = in_comment or (name == name_of("script") and stands_at(page, stop, "<!--"))
        if stop == page.size or kind & IN_SVG or (in_comment and stands_at(page, stop, "<script")):
            return give_up(writer, "raw text with no plain end")
        writer.has_xml_syntax |= name != name_of("script") and name != name_of("style")
        stop = find_byte(page, c'<', stop + 1, page.size)
    if kind & IN_SVG and find_byte(page, c'&', start, stop) < stop:
        return give_up(writer, "an entity in the style of SVG")
    if kind & RAW:
        copy(writer, start, stop)
    else:
        copy_text(writer, start, stop, False)
    if name == name_of("noscript"):
        if writer.noscript_count == MOST_NOSCRIPTS:
            return give_up(writer, "many noscript elements")
        writer.noscripts[writer.noscript_count] = Span(before, writer.size)
        writer.noscript_count += 1
    return stop


cdef inline Py_ssize_t read_end_tag(Writer* writer, Py_ssize_t start) noexcept nogil:
    cdef ReadName tag = read_tag_name(writer, start)
    cdef Py_ssize_t stop = skip_blanks(writer.page, tag.stop)
    if not is_letter(byte_at(writer.page, start)) or byte_at(writer.page, stop) != c'>':
        return give_up(writer, "an odd end tag")
    end_element(writer, tag.name)
    return stop + 1
