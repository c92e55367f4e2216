"""Where a line of text would read as Markdown's markup, and so needs a backslash."""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.characters cimport is_digit, is_lower, is_upper
from lshdedup.html.vocabulary cimport FORMULA
from lshdedup.markdown.forms cimport PARAGRAPH, ROW

cdef enum:
    LONGEST_ENTITY = 33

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


cdef inline bint is_alphanumeric(uint8_t byte) noexcept nogil:
    return is_lower(byte) or is_upper(byte) or is_digit(byte)


cdef inline bint is_heading(const Line* line) noexcept nogil:
    return PARAGRAPH < line.form < ROW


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
