"""The second pass: decide how the events are written as lines of text, where that takes a look ahead.

This settles which numbers only count lines, which option a dropdown shows, which links are only permalink marks, how a
superscript or a subscript is marked, and which rows of tables stand on one line. It changes the events in place.
"""

from libc.stdint cimport int32_t, uint32_t
from libc.string cimport memset

from lshdedup.html.characters cimport Character, is_currency, is_digit, read_point, skip_blanks
from lshdedup.html.scanning.line_numbers cimport hide_line_numbers
from lshdedup.html.scanning.page cimport OPENS, ROW_SPAN, TEXT, Event, Page, is_text, start_tag_of, stays_in_line
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, BREAK, CELL, DROPDOWN, FOOTER, GAP, H1, HEADER, HEADING, HEADS, HIDDEN, IGNORED, INLINE, ITEM,
    MAIN_LANDMARK, MEDIA, NAV, NOT_CHOSEN, ONE_LINE, OPTION, PRE, ROW, SAYS_ASIDE, SAYS_CONTENT, SAYS_NAV, SELECTED,
    SUBSCRIPT, SUPERSCRIPT, TABLE, TO_FRAGMENT, UNSEEN,
)
from lshdedup.tokens.classes cimport LETTER, UNSPACED


# The number of a superscript or a subscript says how it is written.
cdef enum:
    UNMARKED  # 1st
    MARKED  # 10^6
    BRACKETED  # x^(n+1)
    CENTS  # $549.99, if the text before it ends in a price; otherwise MARKED
    CENTS_OF_NEXT  # 549.99 €: the currency follows
    LOWERED  # CO₂; the count of digits is added to this

cdef enum:
    MOST_LOWERED = 4
    PEEK = 48  # only so many events and characters of a link, a superscript or a subscript are looked at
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


cdef struct Peeked:
    int32_t points[PEEK]  # an element's first characters
    Py_ssize_t count


cdef inline void peek(const Page* page, Py_ssize_t row, Peeked* text) noexcept nogil:
    """Read the first characters of the element at `row`, or none if it is not one short run of text."""
    cdef Py_ssize_t end = page.events[row].partner, at
    text.count = 0
    if end - row > PEEK:
        return
    row += 1
    while row < end:
        event = &page.events[row]
        if event.type == TEXT:
            at = event.start
            while at < event.stop and text.count < PEEK:
                found = read_point(page.markup.data, at, event.stop)
                text.points[text.count] = found.point
                text.count += 1
                at += found.length
        elif event.type == OPENS:
            if event.traits & (UNSEEN | HIDDEN) or event.chosen == IGNORED:
                row = event.partner
            elif not stays_in_line(event) or event.traits & MEDIA or event.chosen != NOT_CHOSEN:
                text.count = 0
                return
        row += 1


cdef inline bint is_permalink(const Page* page, Py_ssize_t row) noexcept nogil:
    """Whether a link shows only ¶, #, §, a chain, an anchor, a zero-width space, or a private icon character."""
    cdef Peeked text
    cdef int32_t point, marks = 0
    peek(page, row, &text)
    for point in text.points[:text.count]:
        if point in (0xB6, 0x23, 0xA7, 0x1F517, 0x2693, 0x200B, 0xFE0E, 0xFE0F) or 0xE000 <= point <= 0xF8FF:
            marks += 1
        elif point != c" ":
            return False
    return 0 < marks <= 2


cdef inline bint is_ordinal(const Page* page, Py_ssize_t row, const int32_t* pair) noexcept nogil:
    """Whether the element at `row`, with these two characters, ends a number such as 1st or the French 1re."""
    cdef const char* endings = b"st" b"nd" b"rd" b"th" b"er" b"re"
    if row == 0 or page.events[row - 1].type != TEXT or not is_digit(page.markup.data[page.events[row - 1].stop - 1]):
        return False
    while endings[0] and not (endings[0] == pair[0] and endings[1] == pair[1]):
        endings += 2
    return endings[0] != 0


cdef inline int32_t point_after(const Page* page, Py_ssize_t end, bint after_blanks) noexcept nogil:
    """The character with which the line goes on after the end tag at `end`, or a space."""
    for row in range(end + 1, min(end + PEEK, page.event_count)):
        event = &page.events[row]
        if is_text(event):
            at = skip_blanks(page.markup.data, event.start, event.stop) if after_blanks else event.start
            if at < event.stop:
                return read_point(page.markup.data, at, event.stop).point
        elif not stays_in_line(start_tag_of(page, row)) or start_tag_of(page, row).kind & GAP:
            break
    return c" "


cdef inline int32_t form_of_script(const Page* page, Py_ssize_t row) noexcept nogil:
    """How the superscript or subscript at `row` is written."""
    cdef Peeked text
    peek(page, row, &text)
    cdef Py_ssize_t first = 0, last = text.count, letters = 0, digits = 0, end = page.events[row].partner
    cdef int32_t point
    while first < last and text.points[first] == c" ":
        first += 1
    while first < last and text.points[last - 1] == c" ":
        last -= 1
    for point in text.points[first:last]:
        letters += page.classes[point] in (LETTER, UNSPACED)  # digits count too
        digits += is_digit(point)
    if not letters or text.points[first] == c"[":  # ® and [1] cannot be misread
        return UNMARKED
    if page.events[row].kind & SUBSCRIPT and digits == text.count and digits <= MOST_LOWERED:
        return LOWERED + digits
    if last - first == 2 and is_ordinal(page, row, &text.points[first]):
        return UNMARKED
    if page.events[row].kind & SUPERSCRIPT and digits == letters == 2:
        if text.points[first] in (c".", c","):
            return UNMARKED
        if is_currency(text.points[last - 1] if last - first > 2 else point_after(page, end, True)):
            return CENTS_OF_NEXT
        if last - first == 2:
            return CENTS
    cdef bint has_sign = text.points[first] in (0x2B, 0x2D, 0x2212)
    cdef bint is_one_word = letters + has_sign >= last - first and text.count < PEEK
    cdef bint runs_on = last == text.count and page.classes[point_after(page, end, False)] == LETTER
    return MARKED if is_one_word and not runs_on else BRACKETED


cdef inline void show_one_option(Page* page, Py_ssize_t row) noexcept nogil:
    """A dropdown shows the last option that is selected, or else its first."""
    cdef Py_ssize_t end = page.events[row].partner
    cdef Event* shown = NULL
    row += 1
    while row < end:
        event = &page.events[row]
        if event.type == OPENS and event.kind & (OPTION | DROPDOWN):
            if event.kind & OPTION:
                shown = event if shown == NULL or event.kind & SELECTED else shown
                event.traits |= UNSEEN
            row = event.partner
        row += 1
    if shown != NULL:
        shown.traits &= ~(UNSEEN | HIDDEN)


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


cdef inline Py_ssize_t plan_lines(Page* page) noexcept nogil:
    """Returns how many bars will stand between the cells of tables."""
    cdef Table table
    cdef Py_ssize_t row, bars = 0
    hide_line_numbers(page)
    start_table(&table, &page.events[page.event_count])  # for rows outside any table
    table.line, table.joined_end = 0, -1
    for row in range(page.event_count):
        tag = &page.events[row]
        if tag.type != OPENS or not tag.kind:
            continue
        if tag.kind & TO_FRAGMENT:
            if is_permalink(page, row):
                tag.traits |= UNSEEN
        elif tag.kind & (SUPERSCRIPT | SUBSCRIPT):
            tag.number = form_of_script(page, row) if tag.chosen == NOT_CHOSEN else UNMARKED
        elif tag.kind & DROPDOWN:
            show_one_option(page, row)
        elif tag.kind & TABLE:
            start_table(&table, tag)
        elif tag.kind & HEADS:
            table.headed |= not tag.traits & CELL
        elif tag.kind & ROW and row > table.layout_end:
            bars += plan_row(page, &table, row)
    return bars
