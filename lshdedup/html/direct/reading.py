"""Read a page's tags, texts and comments in turn, and write each as regular markup.

The page is followed by NULs, at which every loop stops, and which make it safe to read and copy whole vectors.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html.direct import names as n
from lshdedup.html.direct import nesting as s
from lshdedup.html.direct.text import AMPERSAND, EQUALS, QUOTE, copy_text, find, is_letter
from lshdedup.html.direct.writer import (
    GT,
    LT,
    MOST_ATTRIBUTES,
    MOST_LATE_COMMENTS,
    SLASH,
    NeedsTree,
    Writer,
    byte_at,
    copy,
    pop,
    push,
    spelled,
    top_kind,
    write,
)
from lshdedup.html.vocabulary import Bytes, Table, signed, unsigned

BANG, QUESTION, APOSTROPHE, SPACE, NEWLINE = b"!?' \n"
_BLANKS = sum(1 << byte for byte in b"\t\n\f ")
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_NAME_BYTES = _LOWER_CASE.copy()
_NAME_BYTES[list(b"\t\n\f />")] = 0
_VALUE_ENDS = _BLANKS | sum(1 << byte for byte in b"\0>")
_OPENING, _CLOSING, _ODD_CLOSING, _XML, _DOCTYPE = map(spelled, ("<!--", "-->", "--!>", "<?xml ", "!doctype"))
_HTML, _SCRIPT, _VALUE, _NUMBER, _NEWLINE_ENTITY = map(spelled, ("html", "<script", '="', "&#", "&newline"))
_WITH_CONTENT = n.RAW | n.TEXT_ONLY | n.DROPS_NEWLINE
_WRITTEN_DOCTYPE = tuple(map(spelled, ("<!DOCTYP", "E html>")))


@kernel
def write_page(
    html: Bytes, size: int, tags: n.Names, entities: n.Names, writers: NDArray[np.void], out: Bytes, noscripts: Table
) -> tuple[int, int]:
    """Fill `out`, and `noscripts` (n, 2) with the span in `html` of each one's content. Returns their sizes."""
    writer: Writer = writers[0]
    writer.size = writer.top = writer.late_count = writer.kinds[0] = writer.names[0] = 0
    writer.phase, writer.doctype, writer.in_form = s.BEFORE_HTML, s.NOT_YET, False
    at = noscript_count = signed(0)
    while at < size:
        second = byte_at(html, at + 1) if byte_at(html, at) == LT else 0
        if second in (BANG, QUESTION):
            at = _read_remark(html, at, writer, out)
        elif second == SLASH:
            at = _read_end_tag(html, at + 2, tags, writer, out)
        elif is_letter(second):
            name, kind, start = _read_start_tag(html, at + 1, tags, entities, writer, out)
            at = _read_content(html, start, name, kind, entities, writer, out) if kind & _WITH_CONTENT else start
            if name == n.NOSCRIPT:
                noscripts[noscript_count, 0], noscripts[noscript_count, 1] = start, at
                noscript_count += 1
        else:
            at = _read_text(html, at, tags, entities, writer, out)
    _finish(html, tags, writer, out)
    return writer.size, noscript_count


@inlined
def _among(byte: int, members: int) -> bool:
    return byte < 64 and members >> byte & 1 != 0


@inlined
def _in_name(html: Bytes, at: int) -> int:
    """The byte in lower case, or 0 if it ends a name."""
    return signed(_NAME_BYTES[html[unsigned(at)]])


@inlined
def _skip_blanks(html: Bytes, at: int) -> int:
    while _among(byte_at(html, at), _BLANKS):
        at += 1
    return at


@kernel
def _stands_at(html: Bytes, at: int, spelling: int) -> bool:
    while spelling and _LOWER_CASE[byte_at(html, at)] == spelling & 0xFF:
        at, spelling = at + 1, spelling >> 8
    return not spelling


@inlined
def _read_name(html: Bytes, at: int) -> tuple[int, int]:
    """A tag's hashed name, and where that ends."""
    name = 0
    while _in_name(html, at):
        name, at = n.mix(name, _in_name(html, at)), at + 1
    return name, at


@inlined
def _read_text(html: Bytes, at: int, tags: n.Names, entities: n.Names, writer: Writer, out: Bytes) -> int:
    if not byte_at(html, at):
        raise NeedsTree("a NUL")
    stop = find(html, at + 1, LT)
    if writer.phase != s.IN_BODY or top_kind(writer) & n.HOLDS_NO_TEXT:
        at = _start_text(html, at, stop, tags, writer, out)
    writer.size = copy_text(html, at, stop, entities, False, out, writer.size)
    return stop


@kernel
def _start_text(html: Bytes, at: int, stop: int, tags: n.Names, writer: Writer, out: Bytes) -> int:
    """Outside the body and between cells, white space stays where it is, and other text does not."""
    first = _skip_blanks(html, at)
    if writer.phase >= s.IN_HEAD:
        writer.size = copy(html, at, first, out, writer.size)
    if first < stop:
        if top_kind(writer) & n.HOLDS_NO_TEXT or byte_at(html, first) == AMPERSAND:
            raise NeedsTree("text between cells, or an entity that may be white space")
        writer.doctype = max(writer.doctype, s.MISSING)
        s.advance(writer, out, tags, s.IN_BODY)
    return first


@inlined
def _read_start_tag(
    html: Bytes, start: int, tags: n.Names, entities: n.Names, writer: Writer, out: Bytes
) -> tuple[int, int, int]:
    """Returns the element's name, its kind, and where the tag ends."""
    name, stop = _read_name(html, start)
    writer.doctype = max(writer.doctype, s.MISSING)
    kind = s.start_element(writer, out, tags, name, n.look_up(tags, name))
    first = write(out, writer.size, LT)
    for at in range(stop - start):
        out[unsigned(first + at)] = _in_name(html, start + at)
    at, size, closes_itself = _copy_attributes(html, stop, entities, writer, out, first + stop - start)
    if kind == s.IGNORED:
        return 0, 0, at
    writer.size = write(out, size, GT)
    if not kind & n.VOID:
        push(writer, kind, name, first, stop - start)
    if kind & n.IN_SVG and closes_itself:
        pop(writer, out)
    elif kind & n.IN_SVG and name == n.STYLE:
        kind |= n.RAW  # as lexbor writes it
    return name, kind, at


@inlined
def _copy_attributes(
    html: Bytes, at: int, entities: n.Names, writer: Writer, out: Bytes, size: int
) -> tuple[int, int, bool]:
    """Returns where the tag ends, the new size, and whether the tag ends with `/>`."""
    count, closes_itself = 0, False
    while byte_at(html, at) != GT:
        byte = byte_at(html, at)
        closes_itself = byte == SLASH
        if byte == 0 or byte == EQUALS or count == MOST_ATTRIBUTES:
            raise NeedsTree("an odd tag")
        if not _in_name(html, at):
            at += 1
            continue
        before, size, name = size, write(out, size, SPACE), 0
        byte = _in_name(html, at)
        while byte and byte != EQUALS:
            out[unsigned(size)] = byte
            name, at, size, byte = n.mix(name, byte), at + 1, size + 1, _in_name(html, at + 1)
        start, stop, at = _find_value(html, _skip_blanks(html, at))
        size = write(out, copy_text(html, start, stop, entities, True, out, write(out, size, _VALUE)), QUOTE)
        for earlier in range(count):
            size = before if writer.attributes[unsigned(earlier)] == name else size
        writer.attributes[unsigned(count)], count = name, count + 1
    return at + 1, size, closes_itself


@inlined
def _find_value(html: Bytes, at: int) -> tuple[int, int, int]:
    """The start and the stop of the value after an attribute's name, and where the attribute ends."""
    if byte_at(html, at) != EQUALS:
        return at, at, at
    start = stop = _skip_blanks(html, at + 1)
    quote = byte_at(html, start)
    if quote in (QUOTE, APOSTROPHE):
        stop = find(html, start + 1, quote)
        return start + 1, stop, stop + (byte_at(html, stop) == quote)
    while not _among(byte_at(html, stop), _VALUE_ENDS):
        stop += 1
    return start, stop, stop


@kernel
def _read_content(html: Bytes, start: int, name: int, kind: int, entities: n.Names, writer: Writer, out: Bytes) -> int:
    """Begin an element whose content is not read as any other's. Returns where markup goes on."""
    if kind & n.DROPS_NEWLINE:
        if _stands_at(html, start, _NUMBER) or _stands_at(html, start, _NEWLINE_ENTITY):
            raise NeedsTree("an entity that may be a first newline")
        start += byte_at(html, start) == NEWLINE
    if not kind & (n.RAW | n.TEXT_ONLY):
        return start
    stop, in_comment = find(html, start, LT), False
    while not (byte_at(html, stop + 1) == SLASH and _read_name(html, stop + 2)[0] == name and byte_at(html, stop)):
        in_comment = in_comment or (name == n.SCRIPT and _stands_at(html, stop, _OPENING))
        if not byte_at(html, stop) or kind & n.IN_SVG or (in_comment and _stands_at(html, stop, _SCRIPT)):
            raise NeedsTree("raw text with no plain end")
        stop = find(html, stop + 1, LT)
    for at in range(start, stop if kind & n.IN_SVG else start):
        if byte_at(html, at) == AMPERSAND:
            raise NeedsTree("an entity in the style of SVG")
    if kind & n.RAW:
        writer.size = copy(html, start, stop, out, writer.size)
    else:
        writer.size = copy_text(html, start, stop, entities, False, out, writer.size)
    return stop


@inlined
def _read_end_tag(html: Bytes, start: int, tags: n.Names, writer: Writer, out: Bytes) -> int:
    name, stop = _read_name(html, start)
    stop = _skip_blanks(html, stop)
    if not is_letter(byte_at(html, start)) or byte_at(html, stop) != GT:
        raise NeedsTree("an odd end tag")
    s.end_element(writer, out, tags, name)
    return stop + 1


@kernel
def _read_remark(html: Bytes, start: int, writer: Writer, out: Bytes) -> int:
    """A comment, a doctype, or anything else that starts with `<!` or `<?`, which becomes a comment."""
    stop = find(html, start + 2, GT)
    is_comment = _stands_at(html, start, _OPENING)
    while is_comment and byte_at(html, stop) and not _stands_at(html, stop - 2, _CLOSING):
        if _stands_at(html, stop - 3, _ODD_CLOSING):
            raise NeedsTree("an odd comment")
        stop = find(html, stop + 1, GT)
    if not byte_at(html, stop) or (is_comment and stop < start + 6):
        raise NeedsTree("an odd comment")

    if is_comment and writer.phase > s.IN_BODY:
        if writer.late_count == MOST_LATE_COMMENTS:
            raise NeedsTree("many comments after the body")
        row, writer.late_count = writer.late_count, writer.late_count + 1
        writer.late[row, 0], writer.late[row, 1], writer.late[row, 2] = writer.phase, start, stop + 1
    elif is_comment:
        writer.size = copy(html, start, stop + 1, out, writer.size)
    elif writer.phase > s.IN_BODY or top_kind(writer) & n.IN_SVG:
        raise NeedsTree("a declaration after the body or in SVG")
    elif _stands_at(html, start + 1, _DOCTYPE):
        _read_doctype(html, _skip_blanks(html, start + len("<!doctype")), writer, out)
    elif byte_at(html, start + 1) == BANG or _stands_at(html, start, _XML):
        first = start + (2 if byte_at(html, start + 1) == BANG else 1)
        writer.size = write(out, copy(html, first, stop, out, write(out, writer.size, _OPENING)), _CLOSING)
    else:
        raise NeedsTree("a processing instruction")
    return stop + 1


@inlined
def _read_doctype(html: Bytes, at: int, writer: Writer, out: Bytes) -> None:
    if writer.doctype != s.NOT_YET or not _stands_at(html, at, _HTML) or not _among(byte_at(html, at + 4), _VALUE_ENDS):
        raise NeedsTree("an odd doctype")
    writer.doctype = s.MODERN if byte_at(html, _skip_blanks(html, at + 4)) == GT else s.OLD
    for spelling in _WRITTEN_DOCTYPE:
        writer.size = write(out, writer.size, spelling)


@kernel
def _finish(html: Bytes, tags: n.Names, writer: Writer, out: Bytes) -> None:
    s.advance(writer, out, tags, s.IN_BODY)
    for phase, still_open in ((s.AFTER_BODY, 1), (s.AFTER_HTML, 0)):
        while writer.top > still_open:
            pop(writer, out)
        for row in range(writer.late_count):
            if writer.late[row, 0] == phase:
                writer.size = copy(html, writer.late[row, 1], writer.late[row, 2], out, writer.size)
