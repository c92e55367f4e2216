"""Decide which rows of tables stand on one line, and how many bars stand before each of their cells."""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from lshdedup.html.characters cimport skip_blanks
from lshdedup.html.scanning.page cimport OPENS, ROW_SPAN, Event, Page, is_text, start_tag_of, stays_in_line
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, BREAK, CELL, FOOTER, GAP, H1, HEADER, HEADING, HEADS, HIDDEN, IGNORED, INLINE, ITEM, MAIN_LANDMARK,
    NAV, NOT_CHOSEN, ONE_LINE, PRE, ROW, SAYS_ASIDE, SAYS_CONTENT, SAYS_NAV, TABLE, UNSEEN,
)


cdef enum:
    # A cell with more bytes of text, or more breaks between lines of it, lays out a page.
    CELL_BYTES = 600
    CELL_BREAKS = 2
    HEADED_CELL_BYTES = 4000  # the only limit in a table with headings
    SPANNED_COLUMNS = 64  # cells that span columns or rows leave empty places only in so many columns


cdef struct Table:
    bint headed  # it has had a heading
    bint has_lines  # one of its rows stands on one line
    Py_ssize_t layout_end  # the event at which it ends, if it says that it is only for layout, or -1
    Py_ssize_t joined_end  # the event at which the last row on one line ends
    Py_ssize_t line  # counts the page's rows
    Py_ssize_t taken_until[SPANNED_COLUMNS]  # the line at which each column is free of a cell above


cdef inline void start_table(Table* table, const Event* tag) noexcept nogil:
    table.headed = table.has_lines = False
    table.layout_end = tag.partner if tag.number < 0 else -1
    memset(table.taken_until, 0, sizeof(table.taken_until))


cdef inline bint needs_own_block(const Event* tag) noexcept nogil:
    if tag.traits & (HEADER | NAV | MAIN_LANDMARK | ASIDE | FOOTER | ARTICLE | H1 | PRE) or tag.kind & (TABLE | ROW):
        return True
    return tag.chosen != NOT_CHOSEN and tag.chosen != IGNORED


cdef inline Py_ssize_t count_filled_cells(const Page* page, Table* table, Py_ssize_t row) noexcept nogil:
    """How many cells of the <tr> at `row` have text, or 0 if they lay out a page. Notes any heading among them."""
    cdef Py_ssize_t end = page.events[row].partner, filled = 0, size = 0, breaks = 0, length
    cdef bint broken = False, laid_out = False
    cdef const Event* event
    cdef const Event* tag
    row += 1
    while row < end:
        event = &page.events[row]
        if is_text(event):
            length = event.stop - skip_blanks(page.markup.data, event.start, event.stop)
            if length:
                filled += size == 0
                breaks += broken and size > 0
                size, broken = size + length, False
                laid_out |= size > CELL_BYTES or breaks > CELL_BREAKS
                if size > HEADED_CELL_BYTES:
                    return 0
        else:
            tag = start_tag_of(page, row)
            if needs_own_block(tag):
                return 0
            if tag.traits & CELL:
                size = breaks = 0
                table.headed |= tag.kind & HEADS != 0
                laid_out |= tag.says & (SAYS_NAV | SAYS_ASIDE | SAYS_CONTENT) != 0
            laid_out |= tag.traits & (HEADING | ITEM) != 0
            broken |= not stays_in_line(tag)
            if event.type == OPENS and tag.traits & UNSEEN:
                row = tag.partner
        row += 1
    return filled if table.headed or not laid_out else 0


cdef inline Py_ssize_t take_columns(Table* table, Py_ssize_t column, uint32_t spans) noexcept nogil:
    """Keep the columns that a cell spans for as many rows as it spans. Returns the column after them."""
    cdef Py_ssize_t rows = spans // ROW_SPAN, columns = spans % ROW_SPAN
    cdef Py_ssize_t after = max(column + 1, min(column + columns, <Py_ssize_t>SPANNED_COLUMNS))
    for column in range(column, min(after, <Py_ssize_t>SPANNED_COLUMNS)):
        table.taken_until[column] = table.line + rows
    return after


cdef inline Py_ssize_t join_cells(Page* page, Table* table, Py_ssize_t row) noexcept nogil:
    """Make a row one block, and set each cell's number to the bars before it. Returns their sum."""
    cdef Event* tag = &page.events[row]
    cdef Py_ssize_t column = 0, bars = 0
    cdef int32_t spans
    tag.kind |= ONE_LINE
    tag.traits |= CELL
    table.joined_end = tag.partner
    for row in range(row + 1, table.joined_end):
        tag = &page.events[row]
        if tag.type != OPENS:
            continue
        if not stays_in_line(tag):
            tag.traits = tag.traits & ~BREAK | INLINE
            tag.kind |= GAP
        if tag.traits & CELL:
            spans, tag.number = tag.number, 0
            if tag.traits & HIDDEN:
                continue
            while column < SPANNED_COLUMNS and table.taken_until[column] > table.line:
                column += 1
            if tag.chosen != IGNORED:
                tag.number, bars = column - bars, column
            column = take_columns(table, column, spans)
    return bars


cdef inline Py_ssize_t plan_row(Page* page, Table* table, Py_ssize_t row) noexcept nogil:
    """Returns how many bars the <tr> at `row` adds to the text."""
    table.line += 1
    cdef Py_ssize_t filled = count_filled_cells(page, table, row)
    if filled <= (0 if table.headed or table.has_lines else 1):  # a lone text beside pictures or spacers is no table
        return 0
    table.has_lines = True
    # A row inside a joined one is unseen, as in a <template>. Joining each again would take quadratic time.
    return join_cells(page, table, row) if row > table.joined_end else 0
