"""Write one block as Markdown, with its emphasis, code and formulas.

Each function that writes takes the place `out` to write at, and returns the place after what it wrote.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.characters cimport read_character
from lshdedup.html.vocabulary cimport ADDED, BOLD, CODE, EMPHASIS, FORMULA
from lshdedup.markdown.escaping cimport (
    Line, find_leading_mark, find_risks, is_alphanumeric, is_heading, part_of_line, reads_as_markup, shown_at,
)
from lshdedup.markdown.forms cimport PARAGRAPH, ROW
from lshdedup.spans cimport Bytes, find_byte
from lshdedup.tokens.classes cimport LETTER, UNSPACED

cdef enum:
    VERBATIM = CODE | FORMULA
    MOST_GROWTH = 3  # of a byte; the worst is a backtick in code, which adds one more at each end
    MOST_MARKS = 16  # bytes of stars, backticks, dollars and spaces around one run of a style


cdef inline Py_ssize_t settle_styles(const uint8_t* text, uint8_t* styles, Py_ssize_t size) noexcept nogil:
    """Give each run of code or TeX one style, and return the most bytes that the page's pieces can have."""
    cdef Py_ssize_t runs = 1, at
    for at in range(1, size):
        if styles[at] & VERBATIM and styles[at] & VERBATIM == styles[at - 1] & VERBATIM and text[at - 1]:
            styles[at] = styles[at - 1]
        runs += styles[at] != styles[at - 1] or text[at] == 0
    return MOST_GROWTH * size + MOST_MARKS * runs


cdef inline uint8_t* put(uint8_t* out, uint8_t byte, Py_ssize_t count) noexcept nogil:
    memset(out, byte, count)
    return out + count


cdef inline uint8_t* write_block(Line block, const uint8_t* classes, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t start = 0, stop
    cdef Line line
    block.risks = find_risks(&block)
    while True:
        stop = find_byte(Bytes(block.text, block.size), 0, start, block.size)
        line = part_of_line(&block, start, stop)
        out = write_line(&line, classes, out)
        if stop == block.size:
            return out
        out = put(out, c'\n' if block.form == PARAGRAPH else c' ', 1)
        start = stop + 1


cdef inline uint8_t* write_line(const Line* line, const uint8_t* classes, uint8_t* out) noexcept nogil:
    cdef Py_ssize_t at = 0, stop
    while at < line.size and line.text[at] <= c' ':
        at += 1
    cdef Py_ssize_t first = at, leading_mark = find_leading_mark(line, at) if line.form == PARAGRAPH else -1
    cdef Py_ssize_t stars = 0, emphasis_end = 0, closed_at = -1  # the stars are open until the emphasis ends
    cdef uint8_t wanted = EMPHASIS if is_heading(line) else BOLD | EMPHASIS  # a heading is bold already
    cdef uint8_t byte, style
    cdef bint can_open, is_alone
    while at < line.size:
        byte, style = line.text[at], line.styles[at]
        if style & wanted and at >= emphasis_end and byte > c' ':
            emphasis_end = end_of_emphasis(line, at, wanted)
            can_open = at != closed_at and can_part(line, at, at - 1, classes)
            if can_open and can_part(line, emphasis_end - 1, emphasis_end, classes):
                stars = 2 * (style & wanted & BOLD != 0) + (style & EMPHASIS != 0)
                out = put(out, c'*', stars)
                leading_mark = -1 if at == first else leading_mark
        stop = at + 1
        if byte <= c' ':
            out = put(out, c' ', 1)
        elif style & VERBATIM:
            stop = end_of_verbatim(line, at)
            is_alone = line.form == PARAGRAPH and at == first and stop == line.size and not stars
            out = write_verbatim(part_of_line(line, at, stop), is_alone, out)
        elif style == ADDED:
            out = put(out, c'\t' if byte == c'|' else byte, 1)
        else:
            if at == leading_mark or reads_as_markup(line, at):
                out = put(out, c'\\', 1)
            out = put(out, byte, 1)
        at = stop
        if stars and at >= emphasis_end:
            out = put(out, c'*', stars)
            stars, closed_at = 0, at
    return out


cdef inline Py_ssize_t end_of_emphasis(const Line* line, Py_ssize_t at, uint8_t wanted) noexcept nogil:
    """It goes on over blanks of any style, and ends before the last of them."""
    cdef uint8_t emphasis = line.styles[at] & wanted
    cdef Py_ssize_t end = at
    while at < line.size and (line.text[at] <= c' ' or line.styles[at] & wanted == emphasis):
        end = at + 1 if line.text[at] > c' ' else end
        at += 1
    return end


cdef inline Py_ssize_t end_of_verbatim(const Line* line, Py_ssize_t at) noexcept nogil:
    """Without the blanks at its end."""
    cdef uint8_t style = line.styles[at]
    cdef Py_ssize_t end = at
    while at < line.size and line.styles[at] == style:
        end = at + 1 if line.text[at] > c' ' else end
        at += 1
    return end


cdef inline bint can_part(const Line* line, Py_ssize_t inner, Py_ssize_t outer, const uint8_t* classes) noexcept nogil:
    """Whether a `*` between two characters would count as emphasis, and split no word."""
    cdef uint8_t byte = shown_at(line, outer)
    if byte < 128 and not is_alphanumeric(byte):
        return True
    cdef int32_t point = point_at(line, outer)
    if 0x2010 <= point <= 0x2027 or 0x3001 <= point <= 0x3003 or point in (0xAB, 0xBB, 0xFF0C, 0xFF1A, 0xFF08, 0xFF09):
        return True  # the common dashes, quotes and stops outside ASCII
    cdef bint inner_is_word = classes[point_at(line, inner)] == UNSPACED and not line.styles[inner] & VERBATIM
    return inner_is_word and classes[point] in (LETTER, UNSPACED)


cdef inline int32_t point_at(const Line* line, Py_ssize_t at) noexcept nogil:
    """The character that has a byte at this place."""
    while at and line.text[at] & 0xC0 == 0x80:
        at -= 1
    return read_character(line.text, at, line.size).point if line.text[at] >= 128 else line.text[at]


cdef inline uint8_t* write_verbatim(Line run, bint is_alone, uint8_t* out) noexcept nogil:
    """Code between more backticks than it holds, or TeX between dollars: two if it is alone in its line."""
    cdef bint is_code = run.styles[0] & CODE != 0
    cdef Py_ssize_t ticks = 0, most_ticks = 0, at
    for at in range(run.size):
        ticks = ticks + 1 if run.text[at] == c'`' else 0
        most_ticks = max(most_ticks, ticks)
    cdef uint8_t mark = c'`' if is_code else c'$', byte, after
    cdef Py_ssize_t marks = most_ticks + 1 if is_code else 1 + is_alone
    cdef bint is_padded = is_code and (run.text[0] == c'`' or run.text[run.size - 1] == c'`')
    out = put(put(out, mark, marks), c' ', is_padded)
    for at in range(run.size):
        byte, after = shown_at(&run, at), shown_at(&run, at + 1)
        if byte == c'|' and run.form == ROW:
            out = put(out, c'\\', 1)
        out = put(out, byte, 1)
        # TeX disregards the space, and a reader that knows no formulas then finds no tag or link in one.
        if not is_code and ((byte == c'<' and after != c' ') or (byte == c']' and after == c'(')):
            out = put(out, c' ', 1)
    return put(put(out, c' ', is_padded), mark, marks)
