"""What the scanner's passes share: a page's markup, its events, and the tables of its outline while they are filled."""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.outline cimport Outline, Target
from lshdedup.html.vocabulary cimport BREAK, INLINE, KnownWord
from lshdedup.spans cimport Bytes, Span


# The types of events.
cdef enum:
    OPENS
    CLOSES
    TEXT
    RAW_TEXT  # holds no entities

cdef enum:
    ROW_SPAN = 1024  # a cell's number is the columns that it spans, plus ROW_SPAN times the rows
    FOR_LAYOUT = -1  # the number of a table that says it is only for layout


# Only a start tag has the fields from `traits` on. They mean what they do in an Element.
cdef struct Event:
    int32_t type
    int32_t start  # a text's part of the markup, or a start tag's part of the names
    int32_t stop  # for an end tag, where it ends in the markup
    int32_t partner  # the row of the element's other tag; its own row if void, and the event count if never closed
    int32_t traits
    int32_t says
    int32_t chosen
    int32_t tag
    int32_t kind
    int32_t tag_start
    int32_t number  # of a cell, a superscript or a subscript, as lines.pxd sets it
    int32_t numeral_before  # the row of the numeral before this one in its series, or 0


# No pass checks a table's size. scanner.pyx gives each table the most rows that the markup can need.
cdef struct Page:
    Bytes markup
    const KnownWord* words
    const uint8_t* classes  # of each code point
    int32_t says  # what the page's markup suggests of the whole page
    Event* events
    Py_ssize_t event_count
    Outline outline  # until the last pass, a target's `block` is the row of its start tag
    # Where the first pass stands.
    Py_ssize_t innermost  # the row of the innermost open element, or -1; until it closes, its partner is its parent
    Py_ssize_t ignored  # the row of the outermost open element that is ignored, or INT32_MAX
    Py_ssize_t foreign  # the same for foreign elements
    Py_ssize_t comment_end  # the last `-->` that was looked up for a script, so that no byte is searched twice


cdef inline bint is_text(const Event* event) noexcept nogil:
    return event.type >= TEXT


cdef inline bint stays_in_line(const Event* tag) noexcept nogil:
    return tag.traits & (INLINE | BREAK) == INLINE


cdef inline Event* start_tag_of(const Page* page, Py_ssize_t row) noexcept nogil:
    """The start tag of the element that opens or closes at `row`."""
    return &page.events[row if page.events[row].type == OPENS else page.events[row].partner]


cdef inline void add_target(Page* page, int32_t kind, Span value) noexcept nogil:
    """A target of the start tag that is being read."""
    if value.start < value.stop:
        page.outline.targets[page.outline.target_count] = Target(kind, page.event_count, 0, value.start, value.stop)
        page.outline.target_count += 1
