"""The markup that is written so far, and the elements that are open at its end.

Text is copied with its entities resolved, and only the five of regular markup are written.
"""

from libc.stdint cimport uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, strlen

from lshdedup.html.characters cimport is_alphanumeric, is_digit
from lshdedup.html.direct.kinds cimport EMBEDS, FORMATTING, IS_TABLE, TABLE_PART, Kind
from lshdedup.html.direct.names cimport POINT_BITS, Name, Names, extended, kind_of, name_of, points_of
from lshdedup.spans cimport Bytes, Span, byte_at
from lshdedup.vectors cimport SHORT_WIDTH, short_among, trailing_zeros

# A page with more than these is left to lexbor. They also keep the time linear.
cdef enum:
    MOST_DEPTH = 256
    MOST_ATTRIBUTES = 64
    MOST_NOSCRIPTS = 2048

cdef enum:
    STEP = 8  # a name is copied this many bytes at a time, which spares a call
    NO_BREAK_SPACE = 0xA0
    LATIN_LEAD = 0xC2  # the first byte of that space in UTF-8
    LAST_POINT = 0x10FFFF
    LONGEST_ENTITY = 31
    LONGEST_OLD_ENTITY = 6  # the old ones need no semicolon

cdef struct Reference:  # what follows an ampersand; if that is no entity or number, the ampersand means itself
    uint64_t points  # one code point, and above POINT_BITS perhaps a second
    Py_ssize_t stop  # where it ends in the page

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
    for depth in range(writer.depth, 0, -1):
        if writer.open[depth].name == name or writer.open[depth].kind & kinds:
            return depth
        if writer.open[depth].kind & barriers:
            break
    return 0


cdef inline Py_ssize_t copy_plain(Writer* writer, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """Copy whole vectors up to the first byte that may be written otherwise. Returns where it stopped."""
    cdef const uint8_t* page = writer.page.data
    cdef uint8_t* out = writer.markup + writer.size
    cdef Py_ssize_t room = min(writer.page.size - at, writer.capacity - writer.size), length = 0
    cdef uint64_t others
    while at + length < stop and length + SHORT_WIDTH <= room:
        others = short_among(page + at + length, b'&<>"\xc2')
        memcpy(out + length, page + at + length, SHORT_WIDTH)
        if others:
            length += trailing_zeros(others)
            break
        length += SHORT_WIDTH
    length = min(length, stop - at)
    writer.size += length
    return at + length


cdef inline Py_ssize_t copy_until(Writer* writer, Py_ssize_t at, uint8_t ending) noexcept nogil:
    """Copy a text up to `<`, or a value up to `"`. Returns where that stands."""
    while not writer.obstacle:
        at = copy_plain(writer, at, writer.page.size)
        if at == writer.page.size or writer.page.data[at] == ending:
            break
        at = copy_character(writer, at, ending == c'"')
    return at


cdef inline void copy_text(Writer* writer, Py_ssize_t at, Py_ssize_t stop, bint in_value) noexcept nogil:
    """The same for a text or a value whose end is known."""
    while at < stop:
        at = copy_plain(writer, at, stop)
        if at < stop:
            at = copy_character(writer, at, in_value)


cdef inline Py_ssize_t copy_character(Writer* writer, Py_ssize_t at, bint in_value) noexcept nogil:
    """Returns where the next one starts."""
    cdef uint8_t byte = byte_at(writer.page, at), after = byte_at(writer.page, at + 1)
    if byte == c'&':
        reference = read_number(writer, at + 1) if after == c'#' else read_entity(writer, at + 1, in_value)
        while reference.points:
            write_point(writer, reference.points & ((1 << POINT_BITS) - 1), in_value)
            reference.points >>= POINT_BITS
        return reference.stop
    if byte == LATIN_LEAD and after == NO_BREAK_SPACE:
        write_point(writer, NO_BREAK_SPACE, in_value)
        return at + 2
    if byte < 0x80:
        write_point(writer, byte, in_value)
    else:
        write_byte(writer, byte)
    return at + 1


cdef inline Reference read_entity(const Writer* writer, Py_ssize_t start, bint in_value) noexcept nogil:
    cdef Reference longest = Reference(c'&', start)
    cdef Py_ssize_t at = start
    cdef Name name = 0
    cdef uint8_t byte = byte_at(writer.page, at)
    while at < start + LONGEST_ENTITY and is_alphanumeric(byte):
        name = extended(name, byte)
        at += 1
        byte = byte_at(writer.page, at)
        points = points_of(writer.names, extended(name, byte)) if byte == c';' else 0
        if points:
            return Reference(points, at + 1)
        points = points_of(writer.names, name) if at - start <= LONGEST_OLD_ENTITY else 0
        if points and in_value and (byte == c'=' or is_alphanumeric(byte)):  # as in `?a=1&copy=2`
            longest = Reference(c'&', start)
        elif points:
            longest = Reference(points, at)
    return longest


cdef inline Reference read_number(Writer* writer, Py_ssize_t start) noexcept nogil:
    """`start` is at the `#`."""
    cdef bint is_hex = byte_at(writer.page, start + 1) | 32 == c'x'
    cdef Py_ssize_t first_digit = start + 1 + is_hex, at = first_digit
    cdef uint32_t point = 0, base = 16 if is_hex else 10
    cdef uint8_t byte
    while point <= LAST_POINT:
        byte = byte_at(writer.page, at)
        if is_digit(byte):
            point = point * base + byte - c'0'
        elif is_hex and c'a' <= byte | 32 <= c'f':
            point = point * base + (byte | 32) - c'a' + 10
        else:
            break
        at += 1
    if at == first_digit:
        return Reference(c'&', start)
    if point == 0 or 0x80 <= point <= 0x9F or 0xD800 <= point <= 0xDFFF or point > LAST_POINT:
        give_up(writer, "a number that stands for another character")
    return Reference(point, at + (byte_at(writer.page, at) == c';'))


cdef inline void write_point(Writer* writer, uint32_t point, bint in_value) noexcept nogil:
    """Write a character as an entity or in UTF-8."""
    cdef int following  # how many bytes follow the first
    if point == c'&':
        write(writer, "&amp;")
    elif point == c'<':
        write(writer, "&lt;")
    elif point == c'>':
        write(writer, "&gt;")
    elif point == c'"' and in_value:
        write(writer, "&quot;")
    elif point == NO_BREAK_SPACE:
        write(writer, "&nbsp;")
    elif point < 0x80:
        write_byte(writer, point)
    else:
        following = 1 + (point >= 0x800) + (point >= 0x10000)
        write_byte(writer, (0xFF80 >> following | point >> 6 * following) & 0xFF)
        while following:
            following -= 1
            write_byte(writer, 0x80 | (point >> 6 * following & 0x3F))
