"""The last pass: cut the events into blocks of visible text, and list the elements that hold them."""

from libc.stdint cimport int32_t
from libc.string cimport memset

from lshdedup.html.outline cimport Block, Element, Outline, Target
from lshdedup.html.scanning.inline cimport InlineState, end_strike, write_end_tag, write_start_tag, write_text
from lshdedup.html.scanning.page cimport CLOSES, OPENS, TEXT, Event, Page, is_text, start_tag_of, stays_in_line
from lshdedup.html.scanning.strings cimport has_word, tag_at
from lshdedup.html.scanning.text cimport Writer, last_byte, put
from lshdedup.html.vocabulary cimport (
    ASIDE, BREAK, CELL, GAP, HEADING, HIDDEN, IGNORED, INLINE, LINK, LONG_HIDDEN, MAIN_LANDMARK, MEDIA, NAV, NOSCRIPT,
    NOT_CHOSEN, PRE, ROOT, SAYS_ASIDE, SAYS_NAV, STRONG, UNSEEN, VOID,
)
from lshdedup.spans cimport Span


cdef enum:
    LONGEST_CONTROL = 2000  # bytes of markup in the heading or button before a panel


cdef struct Cutter:
    Page* page
    Outline* outline  # the page's
    Writer writer
    InlineState inline_state
    int32_t element  # the row of the element that the text is in
    Py_ssize_t revealed_end  # the event at which the last hidden element that is shown all the same ends
    Py_ssize_t targets_read  # of those that the first pass listed
    Py_ssize_t targets_kept


cdef inline bint in_pre(const Cutter* cutter) noexcept nogil:
    return cutter.outline.elements[cutter.element].within & PRE != 0


cdef inline bint has_long_text(const Page* page, Py_ssize_t row) noexcept nogil:
    """Whether the hidden element that opens at `row` has enough text to count as visible."""
    cdef Py_ssize_t end = page.events[row].partner, size = 0, at
    while row < end and size < LONG_HIDDEN:
        event = &page.events[row]
        if event.type == TEXT:
            for at in range(event.start, event.stop):
                size += page.markup.data[at] > c" "
        elif event.type == OPENS and event.traits & UNSEEN:
            row = event.partner
        row += 1
    return size >= LONG_HIDDEN


cdef inline bint is_panel(const Page* page, Py_ssize_t row) noexcept nogil:
    """Whether the hidden element at `row` is an answer or a tab that a click opens, and no menu or dialog."""
    cdef const Event* tag = &page.events[row]
    cdef const char* signs = (
        b'role="region\0tabpanel\0until-found\0aria-labelledby\0accordion\0collaps\0tab-\0tabs\0tabcontent\0'
        b"faq\0answer\0spoiler\0"
    )
    if tag.traits & (INLINE | NAV | ASIDE | CELL) or tag.says & (SAYS_NAV | SAYS_ASIDE):
        return False
    if has_word(page.markup, tag_at(page.markup, tag.tag_start), signs):
        return True
    row -= 1 + (row > 1 and is_text(&page.events[row - 1]))
    if row < 0 or page.events[row].type != CLOSES:
        return False
    cdef const Event* before = start_tag_of(page, row)
    cdef Span control = Span(before.tag_start, tag.tag_start)
    if control.stop - control.start > LONGEST_CONTROL or has_word(page.markup, control, b"aria-haspopup\0"):
        return False
    return before.traits & HEADING or has_word(page.markup, control, b"aria-expanded\0aria-controls\0dt>\0")


cdef inline bint is_shown(Cutter* cutter, Py_ssize_t row) noexcept nogil:
    cdef const Event* tag = &cutter.page.events[row]
    if tag.traits & UNSEEN or tag.chosen == IGNORED:
        return False
    if not tag.traits & HIDDEN or row <= cutter.revealed_end:
        return True
    if tag.chosen != NOT_CHOSEN or tag.traits & (ROOT | MAIN_LANDMARK) or has_long_text(cutter.page, row):
        cutter.revealed_end = tag.partner
        return True
    return is_panel(cutter.page, row)


cdef inline void keep_targets(Cutter* cutter, Py_ssize_t first, Py_ssize_t last) noexcept nogil:
    """Place the targets of the events from `first` to `last` in the present block, and drop those of earlier ones."""
    cdef Outline* outline = cutter.outline
    while cutter.targets_read < outline.target_count and outline.targets[cutter.targets_read].block <= last:
        target = outline.targets[cutter.targets_read]
        cutter.targets_read += 1
        if target.block >= first:
            target.block, target.element = outline.block_count, cutter.element
            outline.targets[cutter.targets_kept] = target
            cutter.targets_kept += 1


cdef inline void end_block(Cutter* cutter) noexcept nogil:
    """A block of nothing but blanks is dropped."""
    cdef Outline* outline = cutter.outline
    cdef Writer* writer = &cutter.writer
    cdef Py_ssize_t start = writer.block.start, last = writer.size
    while last > start and writer.text[last - 1] <= c" ":
        last -= 1
    if last > start:
        if not in_pre(cutter):
            writer.size = last
        put(writer, 0, 0)
        writer.block.element, writer.block.stop = cutter.element, writer.size
        outline.blocks[outline.block_count] = writer.block
        outline.block_count += 1
        start = writer.size
    memset(&writer.block, 0, sizeof(Block))
    writer.block.start = writer.size = start
    writer.in_word = False


cdef inline void enter_element(Cutter* cutter, const Event* tag) noexcept nogil:
    cdef Outline* outline = cutter.outline
    cdef const Element* parent = &outline.elements[cutter.element]
    outline.elements[outline.element_count] = Element(
        parent=cutter.element, traits=tag.traits, within=parent.within | tag.traits, says=tag.says,
        chosen=parent.chosen if tag.chosen == NOT_CHOSEN else tag.chosen, names_start=tag.start, names_stop=tag.stop,
        tag=tag.tag, kind=tag.kind, tag_start=tag.tag_start,
    )
    cutter.element = outline.element_count
    outline.element_count += 1


cdef inline void write_break(Cutter* cutter, const Event* tag) noexcept nogil:
    """Outside <pre>, a line break is a NUL and a picture is a space. Either takes the place of a space before it."""
    cdef Writer* writer = &cutter.writer
    if in_pre(cutter):
        if tag.traits & BREAK:
            put(writer, c"\n", 0)
        return
    if last_byte(writer) != 0:
        if last_byte(writer) != c" ":
            put(writer, c" ", 0)
        writer.text[writer.size - 1] = 0 if tag.traits & BREAK else c" "
        writer.in_word = False


cdef inline bint ends_block(const Event* tag) noexcept nogil:
    return not tag.traits & INLINE or tag.chosen != NOT_CHOSEN


cdef inline void open_element(Cutter* cutter, Py_ssize_t row) noexcept nogil:
    cdef const Event* tag = &cutter.page.events[row]
    cdef InlineState* state = &cutter.inline_state
    if tag.traits & LINK:
        state.link_end = max(state.link_end, tag.partner)
    elif tag.traits & STRONG:
        state.strong_end = max(state.strong_end, tag.partner)
    elif tag.traits & (BREAK | MEDIA):
        write_break(cutter, tag)
    write_start_tag(state, row, in_pre(cutter))
    if ends_block(tag):
        end_block(cutter)
        if not tag.traits & VOID:
            enter_element(cutter, tag)
    keep_targets(cutter, row, row)


cdef inline void close_element(Cutter* cutter, const Event* start_tag) noexcept nogil:
    write_end_tag(&cutter.inline_state, start_tag)
    if ends_block(start_tag):
        end_block(cutter)
        cutter.element = cutter.outline.elements[cutter.element].parent


cdef inline void skip_element(Cutter* cutter, Py_ssize_t row) noexcept nogil:
    """Pass over an element whose text is not shown. A player and a <noscript> still keep their targets."""
    cdef const Event* tag = &cutter.page.events[row]
    if tag.partner == cutter.page.event_count or not tag.traits & (INLINE | HIDDEN):
        end_block(cutter)
    if tag.chosen != IGNORED and (tag.traits & (MEDIA | HIDDEN) == MEDIA or tag.kind & NOSCRIPT):
        keep_targets(cutter, row, tag.partner)


cdef inline Py_ssize_t read_tag(Cutter* cutter, Py_ssize_t row) noexcept nogil:
    """Returns the row of the next event to read."""
    cdef const Event* tag = start_tag_of(cutter.page, row)
    cdef bint flows = stays_in_line(tag) and not tag.kind & GAP and tag.chosen in (NOT_CHOSEN, IGNORED)
    if cutter.inline_state.striking and (row >= cutter.inline_state.struck_end or not flows):
        end_strike(&cutter.inline_state)
    if cutter.page.events[row].type != OPENS:
        close_element(cutter, tag)
    elif is_shown(cutter, row):
        open_element(cutter, row)
    else:
        skip_element(cutter, row)
        return tag.partner + 1
    return row + 1


cdef inline void read_blocks(Page* page) noexcept nogil:
    """Fill the elements, blocks, text and styles, and keep only the visible targets."""
    cdef Cutter cutter
    cdef Outline* outline = &page.outline
    cdef Py_ssize_t row = 0
    memset(&cutter, 0, sizeof(Cutter))
    cutter.page, cutter.outline, cutter.revealed_end = page, outline, -1
    cutter.inline_state.page, cutter.inline_state.writer = page, &cutter.writer
    cutter.writer.text, cutter.writer.styles = outline.text, outline.styles
    put(&cutter.writer, 0, 0)
    cutter.writer.block.start = 1
    memset(outline.elements, 0, sizeof(Element))
    outline.elements[0].chosen, outline.elements[0].says = NOT_CHOSEN, page.says
    outline.element_count = 1
    while row <= page.event_count:  # the end tag after the last event ends the last block
        if is_text(&page.events[row]):
            write_text(&cutter.inline_state, row, in_pre(&cutter))
            row += 1
        else:
            row = read_tag(&cutter, row)
    outline.text_size, outline.target_count = cutter.writer.size, cutter.targets_kept
