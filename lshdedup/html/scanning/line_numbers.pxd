"""Hide the line numbers of listings, which stand before each line or in a column beside the code.

A numeral is an element that holds only a number, or several that count up. Numerals with like tags that start lines and
rise are a series. A series is hidden if its markup calls it line numbers, or if it counts the lines of code.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.characters cimport Character, is_digit, read_point, skip_blanks
from lshdedup.html.scanning.page cimport OPENS, TEXT, Event, Page, is_text, start_tag_of, stays_in_line
from lshdedup.html.scanning.strings cimport has_word, tag_at
from lshdedup.html.vocabulary cimport BREAK, CELL, CODE, CODE_LINE, HEADS, HIDDEN, LINK, PRE, ROW, TABLE, UNSEEN
from lshdedup.spans cimport Span, byte_at


cdef enum:
    NEAR = 24  # events that are looked at before and after a numeral
    TELLING_COUNT = 3  # fewer numbers may count up by chance
    LARGEST = 10_000_000


cdef struct Numeral:
    Py_ssize_t row
    int32_t first  # its first number
    int32_t count


cdef struct Series:
    Py_ssize_t first_row
    Py_ssize_t last_row
    Py_ssize_t listing_end  # the event at which the listing around it ends, or 0
    int32_t first
    int32_t last
    int32_t count
    int32_t gaps  # where it skips numbers, as a listing without its comments does
    bint beside_text  # other text stands between its numerals
    bint is_data  # its tag also marks a number within a line, or a comma follows it
    bint headed  # it stands in a table with headings


cdef inline bint read_numeral(const Page* page, Py_ssize_t row, Numeral* numeral) noexcept nogil:
    cdef Py_ssize_t inner, at
    cdef int32_t number
    numeral[0] = Numeral(row, 0, 0)
    for inner in range(row + 1, page.events[row].partner):
        event = &page.events[inner]
        if event.type != TEXT and not (event.type == OPENS and event.traits & BREAK):
            return False
        at = event.start
        while event.type == TEXT and at < event.stop:
            found = read_point(page.markup.data, at, event.stop)
            if not is_digit(found.point):
                if found.point > 127 or <uint8_t>found.point not in b" .:|":
                    return False
                at += found.length
                continue
            number = 0
            while at < event.stop and is_digit(page.markup.data[at]) and number < LARGEST:
                number = 10 * number + page.markup.data[at] - c"0"
                at += 1
            if numeral.count and number != numeral.first + numeral.count:
                return False
            numeral.first, numeral.count = number - numeral.count, numeral.count + 1
    if row and page.events[row].traits & LINK and is_only_child(page, row):
        numeral.row -= 1  # only some of a listing's numbers may be links
    return numeral.count > 0


cdef inline bint is_only_child(const Page* page, Py_ssize_t row) noexcept nogil:
    return page.events[row - 1].type == OPENS and page.events[row - 1].partner == page.events[row].partner + 1


cdef inline bint is_blank(const Page* page, const Event* text) noexcept nogil:
    return skip_blanks(page.markup.data, text.start, text.stop) == text.stop


cdef inline bint starts_line(const Page* page, Py_ssize_t row) noexcept nogil:
    cdef Py_ssize_t at
    for row in range(row - 1, max(row - NEAR, 0) - 1, -1):
        event = &page.events[row]
        if is_text(event):
            at = event.stop - 1
            while at >= event.start and page.markup.data[at] == c" ":
                at -= 1
            if at >= event.start:
                return page.markup.data[at] == c"\n"
        elif not stays_in_line(start_tag_of(page, row)) or start_tag_of(page, row).kind & CODE_LINE:
            return True
    return False


cdef inline Py_ssize_t next_text(const Page* page, Py_ssize_t row) noexcept nogil:
    """The row of the first text after the element at `row` that is not blank, if one is near."""
    cdef Py_ssize_t end = page.events[row].partner, stop = min(end + NEAR, page.event_count)
    for row in range(end + 1, stop):
        if is_text(&page.events[row]) and not is_blank(page, &page.events[row]):
            return row
    return stop


cdef inline bint are_alike(const Page* page, Py_ssize_t row, Py_ssize_t other_row) noexcept nogil:
    """Whether two start tags agree up to a digit, or to the end of their first attribute's first word."""
    cdef Py_ssize_t at = page.events[row].tag_start, other_at = page.events[other_row].tag_start, ends = 0, offset
    for offset in range(64):
        byte = byte_at(page.markup, at + offset)
        ends += byte in b' "'
        if ends == 3 or (is_digit(byte) and is_digit(byte_at(page.markup, other_at + offset))):
            return ends < 3 or byte_at(page.markup, other_at + offset) in b' "'
        if byte != byte_at(page.markup, other_at + offset):
            return False
        if byte == c">":
            break
    return True


cdef inline Span opening_tags(const Page* page, Py_ssize_t row, Py_ssize_t most_around) noexcept nogil:
    """The start tags before a numeral's text, with those of some elements that it is the first thing in."""
    cdef Py_ssize_t first = row, before
    for before in range(row - 1, max(row - NEAR, 0), -1):
        if page.events[before].type == OPENS and most_around and not page.events[before].kind & ROW:
            first, most_around = before, most_around - 1
        elif not (is_text(&page.events[before]) and is_blank(page, &page.events[before])):
            break
    while page.events[row].type == OPENS:
        row += 1
    return Span(page.events[first].tag_start, page.events[row].start)


cdef inline bint is_named(const Page* page, const Series* series) noexcept nogil:
    """A column's name may stand on the elements around it. Around code, such a name only asks for numbers."""
    cdef bint is_column = series.count >= TELLING_COUNT and not series.beside_text
    cdef const char* names = (
        b'lineno\0line-no\0linenum\0line-num\0line_num\0linenr\0ln"\0lnt"\0blob-num\0gutter"\0pre-numbering\0'
        b'href="#l1"\0'
    )
    cdef Span tags = opening_tags(page, series.first_row, 3 if is_column else 0)
    if series.listing_end and has_word(page.markup, tags, b'select:none\0select-none\0aria-hidden="true\0'):
        return True
    return has_word(page.markup, tags, names)


cdef inline bint is_content(const Page* page, const Series* series) noexcept nogil:
    """Whether a highlighter has marked the numbers as those of the code itself, such as the ids of a data file."""
    cdef const char* classes = b'm"\0mi"\0mf"\0il"\0dv"\0lit"\0hljs-number\0token number\0numeric\0constant\0pl-c1\0'
    return series.is_data or has_word(page.markup, opening_tags(page, series.first_row, 0), classes)


cdef inline Py_ssize_t count_lines(const Page* page, Py_ssize_t row, Py_ssize_t most) noexcept nogil:
    """The lines of the listing at `row`, up to its last text."""
    cdef Py_ssize_t breaks = 0, lines = 0, at
    for row in range(row + 1, page.events[row].partner):
        event = &page.events[row]
        if event.type == OPENS and (event.traits & PRE or breaks > most):
            break
        breaks += event.type == OPENS and event.traits & BREAK != 0
        for at in range(event.start, event.stop if is_text(event) else event.start):
            breaks += page.markup.data[at] == c"\n"
            lines = breaks + 1 if page.markup.data[at] > c" " else lines
    return lines


cdef inline bint stands_beside_code(const Page* page, const Series* series) noexcept nogil:
    """Whether code follows in the next cell, or as a listing with a line for each number."""
    cdef bint in_next_cell = False, is_code = False
    cdef bint is_column = series.count >= TELLING_COUNT and not series.beside_text
    for row in range(page.events[series.last_row].partner + 1, next_text(page, series.last_row)):
        tag = &page.events[row]
        if tag.type != OPENS:
            continue
        if tag.kind & ROW:
            return False
        if is_column and tag.traits & PRE and count_lines(page, row, series.count) == series.count:
            return True
        in_next_cell |= tag.traits & CELL != 0
        is_code |= tag.traits & PRE != 0
        is_code |= is_column and has_word(page.markup, tag_at(page.markup, tag.tag_start), b"code\0")
    return in_next_cell and is_code and not series.headed and (series.first == 1 or series.count >= TELLING_COUNT)


cdef inline bint numbers_lines(const Page* page, const Series* series) noexcept nogil:
    cdef bint in_listing = series.listing_end > 0, counts = series.gaps == 0
    cdef bint mostly_counts = series.count >= TELLING_COUNT and 2 * series.gaps < series.count
    if (in_listing or mostly_counts) and is_named(page, series):
        return True
    if in_listing and series.beside_text:
        return counts and series.count >= TELLING_COUNT and not is_content(page, series)
    return counts and stands_beside_code(page, series)


cdef inline void end_series(Page* page, Series* series) noexcept nogil:
    cdef Py_ssize_t row = series.last_row
    if series.count and numbers_lines(page, series):
        while row:
            page.events[row].traits |= UNSEEN | HIDDEN
            row = page.events[row].numeral_before
    memset(series, 0, sizeof(Series))


cdef inline void add_numeral(Page* page, Series* series, Numeral numeral, Py_ssize_t listing_end) noexcept nogil:
    cdef bint is_alike = series.count and series.listing_end == listing_end
    is_alike = is_alike and are_alike(page, series.last_row, numeral.row)
    if not starts_line(page, numeral.row):
        series.is_data |= is_alike
        return
    if is_alike and numeral.first > series.last:
        series.gaps += numeral.first > series.last + 1
        series.beside_text |= next_text(page, series.last_row) < numeral.row
    else:
        end_series(page, series)
        series.first_row, series.first, series.listing_end = numeral.row, numeral.first, listing_end
    cdef const Event* after = &page.events[next_text(page, numeral.row)]
    series.is_data |= is_text(after) and page.markup.data[after.start] in b",;"
    page.events[numeral.row].numeral_before, series.last_row = series.last_row, numeral.row
    series.last, series.count = numeral.first + numeral.count - 1, series.count + numeral.count


cdef inline void hide_line_numbers(Page* page) noexcept nogil:
    cdef Series series
    cdef Numeral numeral
    cdef Py_ssize_t row, listing_end = 0, numbered_end = 0
    cdef bint headed = False
    memset(&series, 0, sizeof(Series))
    for row in range(1, page.event_count - 1):
        tag = &page.events[row]
        if tag.type != OPENS or row < numbered_end:
            continue
        if page.events[row + 1].type == TEXT and read_numeral(page, row, &numeral):
            add_numeral(page, &series, numeral, listing_end if row < listing_end else 0)
            series.headed = headed
        elif tag.kind & (TABLE | HEADS):
            headed = tag.kind & HEADS != 0
        elif (tag.traits & PRE or tag.kind & CODE) and row > listing_end:
            listing_end = tag.partner
            if series.count and row < next_text(page, series.last_row) and stands_beside_code(page, &series):
                numbered_end = listing_end  # its line numbers stand beside it, so those within it are its own
    end_series(page, &series)
