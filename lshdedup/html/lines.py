"""Decide how a page's events are written as lines of text, where that takes a look ahead.

This settles which option a dropdown shows, which links are only permalink marks, how a superscript or a subscript is
marked, and which rows of tables stand on one line. It changes the events in place.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import markup as m
from lshdedup.html import vocabulary as v
from lshdedup.html.characters import read_point, skip_blanks
from lshdedup.html.vocabulary import Bytes, Table, signed
from lshdedup.tokens import LETTER, UNSPACED

Points = NDArray[np.int32]

# The NUMBER of a superscript or a subscript: `1st`, `10^6`, `x^(n+1)`, or LOWERED plus its digits for `CO₂`.
UNMARKED, MARKED, BRACKETED, LOWERED = range(4)
MOST_LOWERED = 4
# Only so many events and characters of a link, a superscript or a subscript are looked at.
PEEK = 48
# A cell with more bytes of text, or more breaks between lines of it, lays out a page. Tables with headings get more.
CELL_BYTES, CELL_BREAKS, HEADED_CELL_BYTES = 600, 2, 4000
# Cells that span columns or rows leave empty places only in so many columns.
SPANNED_COLUMNS = 64

# What a link to a heading shows: ¶, #, §, a chain, an anchor or a zero-width space. Icon fonts use private characters.
PERMALINK_MARKS = (0xB6, 0x23, 0xA7, 0x1F517, 0x2693, 0x200B, 0xFE0E, 0xFE0F)
ORDINALS = tuple(ord(ending[0]) << 21 | ord(ending[1]) for ending in ("st", "nd", "rd", "th", "er", "re"))
SIGNS = (0x2B, 0x2D, 0x2212)
_BRACKET = ord("[")
_LANDMARKS = v.HEADER | v.NAV | v.MAIN_LANDMARK | v.ASIDE | v.FOOTER | v.ARTICLE
_PARTS_OF_PAGES = v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_CONTENT


@inlined
def _is_left_out(events: Table, row: int) -> bool:
    return bool(events[row, m.TRAITS] & (v.UNSEEN | v.HIDDEN) or events[row, m.CHOSEN] == m.IGNORED)


@kernel
def _peek(markup: Bytes, events: Table, row: int, points: Points) -> int:
    """Put an inline element's first characters in `points`, and count them. Returns 0 if it is not one short run."""
    end, count = events[row, m.PARTNER], 0
    if end - row > PEEK:
        return 0
    row += 1
    while row < end:
        if events[row, m.EVENT] == m.TEXT:
            at, stop = signed(events[row, m.START]), signed(events[row, m.STOP])
            while at < stop and count < PEEK:
                points[count], length = read_point(markup, at, stop)
                count, at = count + 1, at + length
        elif events[row, m.EVENT] == m.OPENS:
            traits = events[row, m.TRAITS]
            if _is_left_out(events, row):
                row = events[row, m.PARTNER]
            elif traits & (v.INLINE | v.BREAK | v.MEDIA) != v.INLINE or events[row, m.CHOSEN] != m.NOT_CHOSEN:
                return 0
        row += 1
    return count


@kernel
def _is_permalink(points: Points) -> bool:
    marks = 0
    for point in points:
        if point in PERMALINK_MARKS or 0xE000 <= point <= 0xF8FF:
            marks += 1
        elif point != m.SPACE:
            return False
    return 0 < marks <= 2


@kernel
def _script_form(markup: Bytes, events: Table, row: int, points: Points, classes: Bytes) -> int:
    """How the superscript or subscript at `row`, whose text starts with `points`, is marked."""
    first, last = 0, len(points)
    while first < last and points[first] == m.SPACE:
        first += 1
    while first < last and points[last - 1] == m.SPACE:
        last -= 1
    letters = digits = 0
    for point in points[first:last]:
        letters += classes[point] == LETTER or classes[point] == UNSPACED
        digits += 48 <= point <= 57
    if not letters or points[first] == _BRACKET:  # ® and [1] cannot be misread
        return UNMARKED
    if events[row, m.KIND] & v.SUBSCRIPT and digits == len(points) <= MOST_LOWERED:
        return LOWERED + digits
    after_digit = row > 0 and events[row - 1, m.EVENT] == m.TEXT and 48 <= markup[events[row - 1, m.STOP] - 1] <= 57
    if after_digit and last - first == 2 and signed(points[first]) << 21 | points[first + 1] in ORDINALS:
        return UNMARKED
    if letters + (points[first] in SIGNS) < last - first or len(points) == PEEK:
        return BRACKETED
    for after in range(events[row, m.PARTNER] + 1, min(events[row, m.PARTNER] + PEEK, len(events))):
        if events[after, m.EVENT] >= m.TEXT:
            point = read_point(markup, signed(events[after, m.START]), signed(events[after, m.STOP]))[0]
            return BRACKETED if classes[point] == LETTER and last == len(points) else MARKED
        tag = after if events[after, m.EVENT] == m.OPENS else events[after, m.PARTNER]
        if events[tag, m.TRAITS] & (v.INLINE | v.BREAK) != v.INLINE or events[tag, m.KIND] & v.GAP:
            break
    return MARKED


@kernel
def _show_one_option(events: Table, row: int) -> None:
    """A dropdown shows the last option that is selected, or else its first."""
    end, shown = events[row, m.PARTNER], -1
    row += 1
    while row < end:
        if events[row, m.EVENT] == m.OPENS and events[row, m.KIND] & (v.OPTION | v.DROPDOWN):
            if events[row, m.KIND] & v.OPTION:
                shown = row if shown < 0 or events[row, m.KIND] & v.SELECTED else shown
                events[row, m.TRAITS] |= v.UNSEEN
            row = events[row, m.PARTNER]
        row += 1
    if shown >= 0:
        events[shown, m.TRAITS] &= ~(v.UNSEEN | v.HIDDEN)


@kernel
def _filled_cells(markup: Bytes, events: Table, row: int, headed: bool) -> tuple[int, bool]:
    """How many cells of a row have text, or 0 if they lay out a page; and whether the table has headings by now."""
    end = events[row, m.PARTNER]
    filled = size = breaks = signed(0)
    broken = laid_out = False
    row += 1
    while row < end:
        event = events[row, m.EVENT]
        if event >= m.TEXT:
            stop = signed(events[row, m.STOP])
            length = stop - skip_blanks(markup, signed(events[row, m.START]), stop)
            if length:
                filled += size == 0
                breaks += broken & (size > 0)
                size, broken = size + length, False
                laid_out |= size > CELL_BYTES or breaks > CELL_BREAKS
                if size > HEADED_CELL_BYTES:
                    return 0, headed
        else:
            tag = row if event == m.OPENS else events[row, m.PARTNER]
            traits, kind = events[tag, m.TRAITS], events[tag, m.KIND]
            if (
                traits & (_LANDMARKS | v.H1 | v.PRE)
                or kind & (v.TABLE | v.ROW)
                or 0 <= events[tag, m.CHOSEN] < m.IGNORED
            ):
                return 0, headed
            if traits & v.CELL:
                size = breaks = 0
                headed |= kind & v.HEADS != 0
                laid_out |= events[tag, m.SAYS] & _PARTS_OF_PAGES != 0
            laid_out |= traits & (v.HEADING | v.ITEM) != 0
            broken |= traits & (v.INLINE | v.BREAK) != v.INLINE
            if event == m.OPENS and traits & v.UNSEEN:
                row = events[row, m.PARTNER]
        row += 1
    return (filled if headed or not laid_out else 0), headed


@kernel
def _join_cells(events: Table, row: int, line: int, taken_until: Points) -> int:
    """Make a row one block, and give each cell the number of bars before it. Returns their sum.

    `line` counts the page's rows, and `taken_until` holds the line at which each column is free of a cell above.
    """
    events[row, m.KIND] |= v.ONE_LINE
    events[row, m.TRAITS] |= v.CELL
    column = bars = 0
    for tag in range(row + 1, events[row, m.PARTNER]):
        if events[tag, m.EVENT] != m.OPENS:
            continue
        traits = events[tag, m.TRAITS]
        if traits & (v.INLINE | v.BREAK) != v.INLINE:
            events[tag, m.TRAITS] = traits & ~v.BREAK | v.INLINE
            events[tag, m.KIND] |= v.GAP
        if traits & v.CELL:
            rows, columns = divmod(events[tag, m.NUMBER], m.SPAN)
            events[tag, m.NUMBER] = 0
            if traits & v.HIDDEN:
                continue
            while column < SPANNED_COLUMNS and taken_until[column] > line:
                column += 1
            if events[tag, m.CHOSEN] != m.IGNORED:
                events[tag, m.NUMBER], bars = column - bars, column
            after = max(column + 1, min(column + columns, SPANNED_COLUMNS))
            taken_until[column:after] = line + rows
            column = after
    return bars


@kernel
def plan_lines(markup: Bytes, events: Table, classes: Bytes) -> int:
    """Returns the most bytes that the page's text can have, with all that is added to it."""
    points, taken_until = np.empty(PEEK, np.int32), np.zeros(SPANNED_COLUMNS, np.int32)
    headed = has_lines = False
    line = bars = 0
    layout_end = -1  # of a table that says it is only for layout
    for row in range(len(events)):
        if events[row, m.EVENT] != m.OPENS:
            continue
        kind = events[row, m.KIND]
        if kind & v.TO_FRAGMENT:
            if _is_permalink(points[: _peek(markup, events, row, points)]):
                events[row, m.TRAITS] |= v.UNSEEN
        elif kind & (v.SUPERSCRIPT | v.SUBSCRIPT):
            count = _peek(markup, events, row, points) if events[row, m.CHOSEN] == m.NOT_CHOSEN else 0
            events[row, m.NUMBER] = _script_form(markup, events, row, points[:count], classes)
        elif kind & v.DROPDOWN:
            _show_one_option(events, row)
        elif kind & v.TABLE:
            headed = has_lines = False
            taken_until[:] = 0
            layout_end = events[row, m.PARTNER] if events[row, m.NUMBER] < 0 else -1
        elif kind & v.HEADS:
            headed |= not events[row, m.TRAITS] & v.CELL
        elif kind & v.ROW and row > layout_end:
            line += 1
            filled, headed = _filled_cells(markup, events, row, headed)
            if filled > (0 if headed or has_lines else 1):  # a lone text beside pictures or spacers is no table
                bars += _join_cells(events, row, line, taken_until)
                has_lines = True
    return len(markup) + 2 * bars + 8 * len(events) + 8
