"""The first pass: read the markup that lexbor writes as a flat list of events, which are tags and texts.

That markup is regular: every element is closed, every value is in double quotes, and only five entities occur.
The scanner relies on this for its answers, but stays in bounds and linear on any bytes.
"""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset, strlen

from lshdedup.html.characters cimport CASE_BIT, stands_at
from lshdedup.html.outline cimport Fact, Note
from lshdedup.html.scanning.attributes cimport StartTag, add_name, read_attribute, read_schema
from lshdedup.html.scanning.page cimport CLOSES, OPENS, RAW_TEXT, TEXT, Event, Page, add_target
from lshdedup.html.scanning.strings cimport fallback_picture, search
from lshdedup.html.vocabulary cimport (
    ATTRIBUTE_SEED, CONTROL, FOREIGN, IGNORED, INLINE, INPUT, IS_TITLE, JSON_FACT, LINK, MEDIA, MEDIA_TARGET, NOSCRIPT,
    NOT_CHOSEN, PLACEHOLDER_TARGET, PRE, RAW, REFRESH_TARGET, SAYS_SCRIPTED, SCRIPT, TAG_SEED, TITLE, VOID, KnownWord,
    hash_byte, look_up, start_hash,
)
from lshdedup.spans cimport Bytes, Span, byte_at, find_byte, has_at
from lshdedup.vectors cimport WIDTH, bytes_between, trailing_zeros


cdef enum:
    LONGEST_RAW_NAME = 9  # `plaintext`


cdef inline Py_ssize_t find_near(Bytes markup, uint8_t byte, Py_ssize_t at) noexcept nogil:
    """Like `find_byte` up to the markup's end, and faster where the byte is near."""
    cdef uint64_t found = bytes_between(markup.data + at, byte, byte) if at + WIDTH <= markup.size else 0
    return at + trailing_zeros(found) if found else find_byte(markup, byte, at, markup.size)


cdef inline void add_event(Page* page, int32_t type, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    cdef Event* event = &page.events[page.event_count]
    event.type, event.start, event.stop = type, start, stop
    page.event_count += 1


cdef inline void add_end_tag(Page* page, Py_ssize_t start_row, Py_ssize_t stop) noexcept nogil:
    page.events[start_row].partner = page.event_count
    page.events[page.event_count].partner = start_row
    add_event(page, CLOSES, 0, min(stop, page.markup.size))


cdef inline void add_note(Page* page, int32_t kind, Span value) noexcept nogil:
    if page.ignored == INT32_MAX and page.foreign == INT32_MAX:
        page.outline.notes[page.outline.note_count] = Note(kind, value.start, value.stop)
        page.outline.note_count += 1


cdef inline bint is_end_tag(Bytes markup, Py_ssize_t at, Span name) noexcept nogil:
    """Whether the end tag of a raw element of this name stands at `at`."""
    cdef Py_ssize_t length = name.stop - name.start, offset
    if not has_at(markup, at, b"</") or byte_at(markup, at + 2 + length) != c">":
        return False
    for offset in range(min(length, <Py_ssize_t>LONGEST_RAW_NAME)):
        if markup.data[at + 2 + offset] | CASE_BIT != markup.data[name.start + offset] | CASE_BIT:
            return False
    return True


cdef inline Py_ssize_t end_of_raw(Page* page, const StartTag* tag, Py_ssize_t at) noexcept nogil:
    """Where the end tag stands. In a script, `<!-- <script> </script> -->` does not end it."""
    cdef Bytes markup = page.markup
    cdef Py_ssize_t comment_end = 0
    cdef bint nested = False
    while True:
        at = find_byte(markup, c"<", at, markup.size)
        if at == markup.size:
            return at
        nested = nested and at < comment_end
        if is_end_tag(markup, at, tag.name):
            if not nested:
                return at
            nested = False
        elif at < comment_end:
            after = byte_at(markup, at + strlen(b"<script"))
            nested = nested or (stands_at(markup, at, b"<script") and (after <= c" " or after in b">/"))
        elif tag.event.kind & SCRIPT and has_at(markup, at, b"<!--"):
            if page.comment_end < at + 2:
                page.comment_end = search(markup, at + 2, markup.size, b"-->")
            comment_end = page.comment_end
        at += 1


cdef inline Py_ssize_t read_tag_name(Bytes markup, Py_ssize_t at, uint32_t* hashed) noexcept nogil:
    cdef uint32_t name = start_hash(TAG_SEED)
    while at < markup.size and markup.data[at] != c">" and markup.data[at] != c" ":
        name = hash_byte(name, markup.data[at])
        at += 1
    hashed[0] = name
    return at


cdef inline Py_ssize_t read_attributes(Page* page, StartTag* tag) noexcept nogil:
    """Returns the place after the tag, which lies past the markup if that is cut short."""
    cdef Bytes markup = page.markup
    cdef Py_ssize_t at = tag.name.stop
    while at + 1 < markup.size and markup.data[at] == c" ":
        name = hash_byte(start_hash(ATTRIBUTE_SEED), markup.data[at + 1])  # a name may start with `=`
        at += 2
        while at < markup.size and markup.data[at] != c"=":
            name = hash_byte(name, markup.data[at])
            at += 1
        value = Span(at + 2, find_near(markup, c'"', at + 2))
        at = value.stop + 1
        if value.stop < markup.size:
            read_attribute(page, tag, look_up(page.words, name).meaning, value)
    return at + 1


cdef inline bint is_placeholder(Bytes markup, const StartTag* tag, Py_ssize_t after) noexcept nogil:
    """Whether the element is empty, and no mere anchor."""
    cdef int32_t traits = tag.event.traits
    if not has_at(markup, after, b"</") or traits & (MEDIA | VOID | LINK):
        return False
    return not (traits & INLINE and stands_at(markup, tag.name.stop, b" id="))


cdef inline void add_findings(Page* page, const StartTag* tag, Py_ssize_t after) noexcept nogil:
    """The targets, the note and the fact that depend on the whole tag."""
    if tag.refreshes:
        add_target(page, REFRESH_TARGET, tag.value)
    if is_placeholder(page.markup, tag, after):
        add_target(page, PLACEHOLDER_TARGET, Span(tag.name.stop, after - 1))
    if tag.event.chosen == IGNORED:
        return
    if tag.note:
        add_note(page, tag.note, tag.value)
    if tag.fact and page.ignored == INT32_MAX:
        fact = Fact(tag.fact, tag.name.start - 1, min(after, page.markup.size), page.event_count)
        page.outline.facts[page.outline.fact_count] = fact
        page.outline.fact_count += 1


cdef inline void open_element(Page* page, const StartTag* tag, Py_ssize_t after) noexcept nogil:
    cdef Event* event = tag.event
    cdef Py_ssize_t row = page.event_count
    page.event_count += 1
    if event.kind & INPUT and tag.value.start < tag.value.stop:  # it is read like a <button> around its value
        event.traits = event.traits & ~(INLINE | VOID) | CONTROL
        add_name(page, event, tag.hashed)
        add_event(page, TEXT, tag.value.start, tag.value.stop)
        add_end_tag(page, row, after)
    elif not event.traits & VOID:
        event.partner, page.innermost = page.innermost, row
        if event.chosen == IGNORED:
            page.ignored = min(page.ignored, row)
        if event.traits & FOREIGN:
            page.foreign = min(page.foreign, row)
    event.stop = page.outline.name_count


cdef inline Py_ssize_t read_start_tag(Page* page, Py_ssize_t at) noexcept nogil:
    """Also reads the content of a raw element."""
    cdef StartTag tag
    memset(&tag, 0, sizeof(StartTag))
    tag.name = Span(at + 1, read_tag_name(page.markup, at + 1, &tag.hashed))
    cdef const KnownWord* known = look_up(page.words, tag.hashed)
    cdef Event* event = &page.events[page.event_count]
    event[0] = Event(
        type=OPENS, start=page.outline.name_count, stop=0, partner=page.event_count, traits=known.meaning, says=0,
        chosen=NOT_CHOSEN, tag=tag.hashed >> 1, kind=known.kind, tag_start=at, number=0, numeral_before=0,
    )
    tag.event = event
    if not event.traits & INLINE:
        add_name(page, event, tag.hashed)
    cdef Py_ssize_t after = read_attributes(page, &tag)
    add_findings(page, &tag, after)

    cdef bint is_raw = event.traits & RAW != 0 and after < page.markup.size
    cdef Span content = Span(after, end_of_raw(page, &tag, after) if is_raw else after)
    if is_raw and event.kind & NOSCRIPT:
        add_target(page, MEDIA_TARGET, fallback_picture(page.markup, content))
    if event.kind & SCRIPT:
        page.says |= SAYS_SCRIPTED
    if tag.fact & JSON_FACT:
        read_schema(page, content)
    open_element(page, &tag, after)
    if is_raw and event.traits & PRE:
        add_event(page, RAW_TEXT, content.start, content.stop)
    return content.stop


cdef inline Py_ssize_t read_end_tag(Page* page, Py_ssize_t at) noexcept nogil:
    """One that does not close the innermost element is passed over."""
    cdef uint32_t hashed = 0
    cdef Py_ssize_t after = read_tag_name(page.markup, at + 2, &hashed) + 1, row = page.innermost
    if row >= 0 and page.events[row].tag == <int32_t>(hashed >> 1):
        if row == page.ignored:
            page.ignored = INT32_MAX
        if row == page.foreign:
            page.foreign = INT32_MAX
        page.innermost = page.events[row].partner
        add_end_tag(page, row, after)
    return after


cdef inline Py_ssize_t read_text(Page* page, Py_ssize_t at) noexcept nogil:
    cdef Py_ssize_t stop = find_near(page.markup, c"<", at)
    add_event(page, TEXT, at, stop)
    if page.innermost >= 0 and page.events[page.innermost].traits & TITLE:
        add_note(page, IS_TITLE, Span(at, stop))
    return stop


cdef inline void close_page(Page* page) noexcept nogil:
    """Put one end tag after the last event, where all that is still open ends. Then extend the facts to their ends."""
    cdef Py_ssize_t last = page.event_count, row = page.innermost, parent, end
    page.events[last] = Event(
        type=CLOSES, start=0, stop=page.markup.size, partner=last, traits=0, says=0, chosen=NOT_CHOSEN, tag=0, kind=0,
        tag_start=page.markup.size, number=0, numeral_before=0,
    )
    while row >= 0:
        parent = page.events[row].partner
        page.events[row].partner = last
        row = parent
    for row in range(page.outline.fact_count):
        end = page.events[page.outline.facts[row].event].partner
        if end > page.outline.facts[row].event:
            page.outline.facts[row].stop = page.events[end].stop


cdef inline void read_events(Page* page) noexcept nogil:
    """Fill the events, names, notes and facts, and list all targets, visible or not. All counts start at 0."""
    cdef Bytes markup = page.markup
    cdef Py_ssize_t at = 0
    page.innermost, page.ignored, page.foreign = -1, INT32_MAX, INT32_MAX
    while at + 1 < markup.size:
        if markup.data[at] != c"<":
            at = read_text(page, at)
        elif markup.data[at + 1] == c"/":
            at = read_end_tag(page, at)
        elif markup.data[at + 1] not in b"!?":
            at = read_start_tag(page, at)
        elif has_at(markup, at, b"<!--"):
            at = search(markup, at + strlen(b"<!--"), markup.size, b"-->") + strlen(b"-->")
        else:
            at = find_byte(markup, c">", at, markup.size) + 1
    close_page(page)
