"""The markup that is written so far, and the elements that are open at its end."""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memmove, strlen

from lshdedup.html.direct.kinds cimport EMBEDS, FORMATTING, IS_TABLE, TABLE_PART, Kind
from lshdedup.html.direct.names cimport Name, Names, kind_of, name_of
from lshdedup.spans cimport Bytes, Span

# A page with more than these is left to lexbor. They also keep the time linear.
cdef enum:
    MOST_DEPTH = 256
    MOST_ATTRIBUTES = 64
    MOST_NOSCRIPTS = 2048

cdef enum:
    STEP = 8  # a name is copied this many bytes at a time, which spares a call

cdef enum Phase:
    BEFORE_HTML, BEFORE_HEAD, IN_HEAD, AFTER_HEAD, IN_BODY, AFTER_BODY

cdef enum Doctype:
    NOT_YET, MISSING, MODERN, OLD

cdef struct OpenElement:
    Kind kind
    Name name
    Py_ssize_t start  # where the markup spells its name
    Py_ssize_t length

cdef struct Writer:
    const Names* names
    Bytes page  # with no NUL and no carriage return
    uint8_t* markup
    Py_ssize_t size  # of the markup
    Py_ssize_t capacity  # the most that its size may be
    const char* obstacle  # why the page needs a tree, or NULL
    Phase phase
    Doctype doctype
    bint in_form  # no </form> has come since the last <form>
    bint has_xml_syntax  # CDATA, a tag with a prefix, or an element that closes itself and is not void
    Py_ssize_t depth  # of the innermost open element; the document's is 0
    Py_ssize_t noscript_count
    OpenElement open[MOST_DEPTH]  # by depth
    Span noscripts[MOST_NOSCRIPTS]  # the content of each <noscript>, in the markup


cdef inline int give_up(Writer* writer, const char* obstacle) noexcept nogil:
    """Nothing is written after this. Returns 0, so that a function can return it in place of its result."""
    writer.obstacle = obstacle
    writer.capacity = 0
    return 0


cdef inline bint has_room(Writer* writer, Py_ssize_t length) noexcept nogil:
    if writer.size + length > writer.capacity:
        return give_up(writer, "markup that is far longer than its page")
    return True


cdef inline void write_bytes(Writer* writer, const void* source, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t size = writer.size
    if has_room(writer, length):
        memcpy(writer.markup + size, source, length)
        writer.size = size + length


cdef inline void write(Writer* writer, const char* text) noexcept nogil:
    write_bytes(writer, text, strlen(text))


cdef inline void write_byte(Writer* writer, uint8_t byte) noexcept nogil:
    write_bytes(writer, &byte, 1)


cdef inline void copy(Writer* writer, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Write a part of the page as it is."""
    if 0 <= start < stop <= writer.page.size:
        write_bytes(writer, writer.page.data + start, stop - start)


cdef inline Kind top_kind(const Writer* writer) noexcept nogil:
    return writer.open[writer.depth].kind


cdef inline void push(Writer* writer, OpenElement element) noexcept nogil:
    if writer.depth + 1 == MOST_DEPTH:
        give_up(writer, "deep nesting")
    else:
        writer.depth += 1
        writer.open[writer.depth] = element


cdef inline void imply(Writer* writer, const char* tag) noexcept nogil:
    """Open an element whose start tag the page leaves out."""
    cdef Py_ssize_t start = writer.size + 1
    write(writer, "<")
    write(writer, tag)
    write(writer, ">")
    push(writer, OpenElement(kind_of(writer.names, name_of(tag)), name_of(tag), start, strlen(tag)))


cdef inline void pop(Writer* writer) noexcept nogil:
    """Close the innermost element."""
    if writer.depth == 0:
        return
    cdef const uint8_t* name = writer.markup + writer.open[writer.depth].start
    cdef Py_ssize_t length = writer.open[writer.depth].length, at = 0
    cdef uint8_t* out = writer.markup + writer.size
    writer.depth -= 1
    if has_room(writer, length + 3 + STEP):
        memcpy(out, b"</", 2)
        while at < length:
            memmove(out + 2 + at, name + at, STEP)
            at += STEP
        out[2 + length] = c'>'
        writer.size += length + 3


cdef inline void close(Writer* writer, Py_ssize_t depth) noexcept nogil:
    """Close the open element at that depth, and all inside it. Depth 0 closes nothing."""
    cdef bint ends_formatting
    while 0 < depth <= writer.depth:
        ends_formatting = writer.open[depth].kind & (TABLE_PART | IS_TABLE) != 0
        if depth < writer.depth and top_kind(writer) & (EMBEDS if ends_formatting else EMBEDS | FORMATTING):
            give_up(writer, "formatting that is not closed")
        pop(writer)


cdef inline Py_ssize_t innermost(const Writer* writer, Name name, Kind kinds, Kind barriers) noexcept nogil:
    """The depth of the innermost element with that name or one of those kinds, or 0 if a barrier comes first."""
    cdef Py_ssize_t depth
    for depth in range(writer.depth, 0, -1):
        if writer.open[depth].name == name or writer.open[depth].kind & kinds:
            return depth
        if writer.open[depth].kind & barriers:
            break
    return 0
