"""Write one block as Markdown, with its emphasis, code and formulas, and backslashes where text would read as markup.

Each function that writes takes the place `out` to write at, and returns the place after what it wrote.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.characters cimport is_alphanumeric, is_digit, read_character
from lshdedup.html.vocabulary cimport ADDED, BOLD, CODE, EMPHASIS, FORMULA
from lshdedup.spans cimport Bytes, find_byte
from lshdedup.tokens.classes cimport LETTER, UNSPACED

cdef enum:  # a block's form; those from 1 to 6 are headings of that level
    PARAGRAPH = 0
    ROW = 7
    LISTING = 8

cdef enum:
    LONGEST_ENTITY = 33
    VERBATIM = CODE | FORMULA
    MOST_GROWTH = 3  # of a byte; the worst is a backtick in code, which adds one more at each end
    MOST_MARKS = 16  # bytes of stars, backticks, dollars and spaces around one run of a style

cdef struct Risks:  # what a block holds that makes some character risky in all of it
    bint tildes  # more than one, since one `~` strikes nothing out
    bint dollars  # a formula, or what would read as one
    bint address  # an `@`, with which <1@a.b> is a link
    bint definition  # a `]:`, as in the definition of a link

cdef struct Line:  # a block, or a part of one between two line breaks
    const uint8_t* text
    const uint8_t* styles  # for each byte of the text
    Py_ssize_t size
    int32_t form  # of its block
    Risks risks  # of its block


cdef inline Line part_of_line(const Line* line, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Line part = line[0]
    part.text, part.styles, part.size = line.text + start, line.styles + start, stop - start
    return part


cdef inline uint8_t shown_at(const Line* line, Py_ssize_t at) noexcept nogil:
    """The byte there, with a space for any blank and outside the line."""
    return line.text[at] if 0 <= at < line.size and line.text[at] > c' ' else c' '


cdef inline bint is_heading(const Line* line) noexcept nogil:
    return PARAGRAPH < line.form < ROW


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
    cdef bint can_open, is_alone
    while at < line.size:
        byte, style = line.text[at], line.styles[at]
        if style & wanted and at >= emphasis_end and byte > c' ':
            emphasis_end = end_of_run(line, at, wanted, True)
            can_open = at != closed_at and can_part(line, at, at - 1, classes)
            if can_open and can_part(line, emphasis_end - 1, emphasis_end, classes):
                stars = 2 * (style & wanted & BOLD != 0) + (style & EMPHASIS != 0)
                out = put(out, c'*', stars)
                leading_mark = -1 if at == first else leading_mark
        stop = at + 1
        if byte <= c' ':
            out = put(out, c' ', 1)
        elif style & VERBATIM:
            stop = end_of_run(line, at, 0xFF, False)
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


cdef inline Py_ssize_t end_of_run(const Line* line, Py_ssize_t at, uint8_t styles, bint over_blanks) noexcept nogil:
    """Where some of the styles change, perhaps passing over blanks of any style. It ends before its last blanks."""
    cdef uint8_t style = line.styles[at] & styles
    cdef Py_ssize_t end = at
    while at < line.size and (line.styles[at] & styles == style or (over_blanks and line.text[at] <= c' ')):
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


cdef inline Risks find_risks(const Line* block) noexcept nogil:
    """`$5 or $6` is no formula, since one ends after a sign and before no digit."""
    cdef Risks risks = Risks(False, False, False, False)
    cdef Py_ssize_t tildes = 0, at
    cdef bint after_dollar = False
    for at in range(block.size):
        if block.styles[at] & FORMULA:
            risks.dollars = True
        elif block.text[at] == c'$':
            risks.dollars |= after_dollar and shown_at(block, at - 1) != c' ' and not is_digit(shown_at(block, at + 1))
            after_dollar = True
        elif block.text[at] == c'@':
            risks.address = True
        elif block.text[at] == c']' and shown_at(block, at + 1) == c':':
            risks.definition = True
        tildes += block.text[at] == c'~'
    risks.tildes = tildes > 1
    return risks


cdef inline Py_ssize_t find_leading_mark(const Line* line, Py_ssize_t at) noexcept nogil:
    """The place of the sign that would make a line a heading, an item, a quote, a rule or a part of a table, or -1."""
    cdef uint8_t byte = shown_at(line, at), after = shown_at(line, at + 1)
    cdef Py_ssize_t end = at
    cdef bint is_checkbox
    while is_digit(shown_at(line, end)):
        end += 1
    if end > at:
        return end if shown_at(line, end) in b".)" and shown_at(line, end + 1) == c' ' else -1
    if byte == c'[':
        is_checkbox = after in b" Xx" and shown_at(line, at + 2) == c']'
        return at if is_checkbox or line.risks.definition else -1
    if byte in b"+#" or (byte == c'-' and after == c' '):
        return at if after in b" #" else -1
    if byte in b"-=:":
        while end < line.size and shown_at(line, end) in b"-=:| ":
            end += 1
        return at if end == line.size else -1
    return at if byte in b">|*" else -1


cdef inline bint reads_as_markup(const Line* line, Py_ssize_t at) noexcept nogil:
    """Wherever in its line it stands."""
    if line.text[at] not in b"\\*_`~$|#&<]":
        return False
    cdef uint8_t byte = line.text[at], before = shown_at(line, at - 1), after = shown_at(line, at + 1)
    cdef bint word_follows = is_alphanumeric(after) and line.styles[at + 1] == line.styles[at]
    if byte == c'\\':
        return not word_follows
    if byte == c'_':
        return not (word_follows and is_alphanumeric(before) and line.styles[at - 1] == line.styles[at])
    if byte == c'*':
        return before != c' ' or after != c' ' or line.styles[at] != 0
    if byte == c'<':
        return after != c' ' and (line.risks.address or not (is_digit(after) or after in b"=-<"))
    if byte == c'&':
        return starts_entity(line, at)
    if byte == c'#':
        return is_heading(line) and before == c' ' and after in b" #"
    if byte == c'~':
        return line.risks.tildes
    if byte == c'$':
        return line.risks.dollars
    return byte == c'`' or (byte == c'|' and line.form == ROW) or (byte == c']' and after == c'(')


cdef inline bint starts_entity(const Line* line, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t end = at + 1 + (shown_at(line, at + 1) == c'#')
    while end < at + LONGEST_ENTITY and is_alphanumeric(shown_at(line, end)):
        end += 1
    return end > at + 1 and shown_at(line, end) == c';'
