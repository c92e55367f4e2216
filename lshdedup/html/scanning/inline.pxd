"""Write what inline elements do to a text: its styles, the marks around it, and the spaces that a style sheet adds."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.characters cimport is_currency, is_digit, is_lower, is_upper, read_point, skip_blanks
from lshdedup.html.scanning.lines cimport BRACKETED, CENTS, CENTS_OF_NEXT, LOWERED, MARKED
from lshdedup.html.scanning.page cimport CLOSES, Event, Page, start_tag_of
from lshdedup.html.scanning.text cimport Writer, copy_text, last_byte, lower_digits, put, put_closing, put_space
from lshdedup.html.vocabulary cimport (
    ADDED, BOLD, CELL, CODE, CODE_LINE, EMPHASIS, FORMULA, GAP, ITEM, STRUCK, SUBSCRIPT, SUPERSCRIPT,
)


cdef enum:
    LONGEST_PRICE = 16  # bytes

# What stands between two texts. Editors cut a word anywhere with bold or italics, so those count as no tag.
cdef enum:
    NO_TAG
    END_TAG
    SEAM  # an end tag, and then a start tag
    SCRIPT_TAG  # of a superscript or a subscript


# What stands between two texts in a row that is one line.
cdef enum:
    NO_GAP
    LINE_GAP  # a line or a paragraph ends, which may only wrap a phrase
    ITEM_GAP
    CELL_GAP


cdef struct InlineState:
    const Page* page
    Writer* writer
    # The rows of the events at which the outermost element of each sort ends, or ended.
    int32_t link_end
    int32_t strong_end
    int32_t emphasis_end
    int32_t code_end
    int32_t formula_end
    int32_t struck_end
    bint striking  # a `~~` is open
    bint glued  # the next text follows a mark without a space
    int32_t between  # what stands after the last text
    int32_t gap
    Py_ssize_t last_length  # the bytes of that text
    Py_ssize_t line_start  # where the text of the last CODE_LINE starts


cdef inline bint are_apart(uint8_t before, uint8_t after) noexcept nogil:
    """Whether a style sheet must have parted two bytes at a seam, as in `4.9` `316 reviews` or `By` `Ann`."""
    return (is_lower(before) or is_digit(before)) and (is_upper(after) or is_digit(after))


cdef inline Py_ssize_t start_strike(InlineState* state, const Event* text, bint pre) noexcept nogil:
    """Write `~~`, unless the text is blank. Returns where to copy the text from."""
    cdef Py_ssize_t first = skip_blanks(state.page.markup.data, text.start, text.stop)
    if first == text.stop:
        return text.start
    if not pre and last_byte(state.writer) != c"(":
        put_space(state.writer)
    put(state.writer, c"~", ADDED)
    put(state.writer, c"~", ADDED)
    state.striking = True
    return text.start if pre else first


cdef inline void end_strike(InlineState* state) noexcept nogil:
    put_closing(state.writer, b"~~", ADDED)
    state.striking = False


cdef inline void part_from_last(const InlineState* state, Py_ssize_t row) noexcept nogil:
    """Write a space before the text at `row` if it follows a mark that we added, or a seam."""
    cdef const Event* text = &state.page.events[row]
    cdef uint8_t first = state.page.markup.data[text.start]
    cdef bint is_spelt = state.last_length + text.stop - text.start <= 2  # counters give each character an element
    if state.writer.styles[state.writer.size - 1] == ADDED and not state.striking and first not in b".,;:!?)":
        put_space(state.writer)
    elif state.between == SEAM and row > max(state.code_end, state.formula_end):
        if not is_spelt and are_apart(last_byte(state.writer), first):
            put_space(state.writer)


cdef inline void part_items(InlineState* state, const Event* text) noexcept nogil:
    """Write a semicolon between the items of a cell, so that 2, 125 and 250 do not read as one number."""
    cdef Writer* writer = state.writer
    cdef Py_ssize_t first = skip_blanks(state.page.markup.data, text.start, text.stop)
    if first == text.stop:
        return
    cdef uint8_t before = writer.text[writer.size - 1 - (last_byte(writer) == c" ")]
    cdef bint is_new_phrase = state.gap == LINE_GAP and are_apart(before, state.page.markup.data[first])
    if (state.gap == ITEM_GAP or is_new_phrase) and before not in b"\0.,;:!?":
        put_closing(writer, b";", ADDED)
    state.gap = NO_GAP


cdef inline uint8_t style_at(const InlineState* state, Py_ssize_t row) noexcept nogil:
    return (
        (BOLD if row < state.strong_end else 0)
        | (EMPHASIS if row < state.emphasis_end else 0)
        | (CODE if row < state.code_end else 0)
        | (FORMULA if row < state.formula_end else 0)
    )


cdef inline void write_text(InlineState* state, Py_ssize_t row, bint pre) noexcept nogil:
    cdef Writer* writer = state.writer
    cdef const Event* text = &state.page.events[row]
    cdef Py_ssize_t start = text.start
    if state.gap:
        part_items(state, text)
    if row < state.struck_end and not state.striking:
        start = start_strike(state, text, pre)
    elif not pre and start < text.stop:
        part_from_last(state, row)
    state.between, state.last_length = NO_TAG, text.stop - start

    cdef Py_ssize_t size_before = writer.size, words_before = writer.block.words
    writer.after_blank = last_byte(writer) <= c" " or state.glued
    copy_text(writer, state.page, text, start, not pre)
    if writer.size == size_before:
        return
    memset(writer.styles + size_before, style_at(state, row), writer.size - size_before)
    state.glued = False
    if row < state.link_end:
        writer.block.linked += writer.block.words - words_before
    if row < state.strong_end:
        writer.block.strong += writer.block.words - words_before


cdef inline void start_code_line(InlineState* state, Py_ssize_t row) noexcept nogil:
    """Write the line break that a highlighter leaves out between two lines."""
    cdef bint after_end_tag = row > 0 and state.page.events[row - 1].type == CLOSES
    cdef bint after_line = after_end_tag and start_tag_of(state.page, row - 1).kind & CODE_LINE != 0
    if after_line and (state.writer.size == state.line_start or last_byte(state.writer) != c"\n"):
        put(state.writer, c"\n", 0)
    state.line_start = state.writer.size


cdef inline bint start_cents(Writer* writer, bint currency_follows) noexcept nogil:
    """If the text ends in the whole part of a price, write the decimal mark that it lacks, and return true."""
    cdef Py_ssize_t at = writer.size - 1
    cdef uint8_t mark = c"."
    while at > writer.size - LONGEST_PRICE and (is_digit(writer.text[at]) or writer.text[at] in b".,"):
        mark = c"," if writer.text[at] == c"." else mark
        at -= 1
    cdef bint has_number = at < writer.size - 1
    at -= writer.text[at] == c" "
    while writer.text[at] & 0xC0 == 0x80:
        at -= 1
    cdef bint has_currency = writer.text[at] != c"&" and is_currency(read_point(writer.text, at, writer.size).point)
    if not (has_currency or (has_number and currency_follows)):
        return False
    if is_digit(last_byte(writer)):
        put(writer, mark, 0)
    return True


cdef inline void start_script(InlineState* state, const Event* tag) noexcept nogil:
    """Write the mark of a superscript or a subscript."""
    cdef bint may_be_cents = tag.number in (CENTS, CENTS_OF_NEXT)
    if may_be_cents and start_cents(state.writer, tag.number == CENTS_OF_NEXT):
        state.glued = True
    elif may_be_cents or tag.number in (MARKED, BRACKETED):
        put(state.writer, c"^" if tag.kind & SUPERSCRIPT else c"_", 0)
        if tag.number == BRACKETED:
            put(state.writer, c"(", 0)
        state.glued = True


cdef inline void write_start_tag(InlineState* state, Py_ssize_t row, bint pre) noexcept nogil:
    cdef const Event* tag = &state.page.events[row]
    if tag.kind & EMPHASIS:
        state.emphasis_end = max(state.emphasis_end, tag.partner)
    if tag.kind & CODE:
        state.code_end = max(state.code_end, tag.partner)
    if tag.kind & FORMULA:
        state.formula_end = max(state.formula_end, tag.partner)
    if tag.kind & STRUCK:
        state.struck_end = max(state.struck_end, tag.partner)
    if tag.kind & CODE_LINE and pre:
        start_code_line(state, row)
    if tag.kind & GAP:
        write_gap(state, tag, tag.number if tag.traits & CELL else 0)
    elif tag.kind & (SUPERSCRIPT | SUBSCRIPT):
        start_script(state, tag)
    note_tag(state, tag.kind, END_TAG, SEAM)


cdef inline void write_end_tag(InlineState* state, const Event* start_tag) noexcept nogil:
    if start_tag.kind & GAP:
        write_gap(state, start_tag, 0)
    elif start_tag.kind & (SUPERSCRIPT | SUBSCRIPT):
        if start_tag.number == BRACKETED:
            put_closing(state.writer, b")", 0)
        elif start_tag.number > LOWERED:
            lower_digits(state.writer, start_tag.number - LOWERED)
    note_tag(state, start_tag.kind, NO_TAG, END_TAG)


cdef inline void write_gap(InlineState* state, const Event* tag, int32_t bars) noexcept nogil:
    cdef Writer* writer = state.writer
    state.gap = max(state.gap, CELL_GAP if tag.traits & CELL else ITEM_GAP if tag.traits & ITEM else LINE_GAP)
    put_space(writer)
    writer.in_word = False
    for _ in range(bars):
        put(writer, c"|", ADDED)
        put(writer, c" ", 0)


cdef inline void note_tag(InlineState* state, int32_t kind, int32_t before, int32_t after) noexcept nogil:
    """An ordinary tag moves `between` on from `before` to `after`."""
    if kind & (SUPERSCRIPT | SUBSCRIPT):
        state.between = SCRIPT_TAG
    elif state.between == before and not kind & (BOLD | EMPHASIS):
        state.between = after
