"""The first pass: read the markup that lexbor writes as a flat list of events, which are tags and texts.

That markup is regular: every element is closed, every value is in double quotes, and only five entities occur.
The scanner relies on this for its answers, but stays in bounds and linear on any bytes.
"""

from libc.stdint cimport INT32_MAX, int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset, strlen

from lshdedup.html.outline cimport Fact, Note
from lshdedup.html.scanning.attributes cimport StartTag, add_name, read_attribute, read_schema
from lshdedup.html.scanning.page cimport CLOSES, OPENS, RAW_TEXT, TEXT, Event, Page, Span, add_target
from lshdedup.html.scanning.strings cimport CASE_BIT, fallback_picture, search, stands_at
from lshdedup.html.vocabulary cimport (
    ATTRIBUTE_SEED, CONTROL, FOREIGN, IGNORED, INLINE, INPUT, IS_TITLE, JSON_FACT, LINK, MEDIA, MEDIA_TARGET, NOSCRIPT,
    NOT_CHOSEN, PLACEHOLDER_TARGET, PRE, RAW, REFRESH_TARGET, SAYS_SCRIPTED, SCRIPT, TAG_SEED, TITLE, VOID, KnownWord,
    hash_byte, look_up, start_hash,
)
from lshdedup.spans cimport Bytes, byte_at, find_byte, has_at
from lshdedup.vectors cimport WIDTH, bytes_between, trailing_zeros


cdef enum:
    LONGEST_RAW_NAME = 9  # `plaintext`


cdef struct Reader:
    Page* page
    Py_ssize_t innermost  # the row of the innermost open element, or -1; until it closes, its partner is its parent
    Py_ssize_t ignored  # the row of the outermost open element that is ignored, or INT32_MAX
    Py_ssize_t foreign  # the same for foreign elements
    Py_ssize_t comment_end  # the last `-->` that was looked up for a script, so that no byte is searched twice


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


cdef inline void add_note(const Reader* reader, int32_t kind, Span value) noexcept nogil:
    cdef Page* page = reader.page
    if reader.ignored == INT32_MAX and reader.foreign == INT32_MAX:
        page.notes[page.note_count] = Note(kind, value.start, value.stop)
        page.note_count += 1


cdef inline bint is_end_tag(Bytes markup, Py_ssize_t at, Span name) noexcept nogil:
    """Whether the end tag of a raw element of this name stands at `at`."""
    cdef Py_ssize_t length = name.stop - name.start, offset
    if not has_at(markup, at, b"</") or byte_at(markup, at + 2 + length) != c">":
        return False
    for offset in range(min(length, <Py_ssize_t>LONGEST_RAW_NAME)):
        if markup.data[at + 2 + offset] | CASE_BIT != markup.data[name.start + offset] | CASE_BIT:
            return False
    return True


cdef inline Py_ssize_t end_of_raw(Reader* reader, const StartTag* tag, Py_ssize_t at) noexcept nogil:
    """Where the end tag stands. In a script, `<!-- <script> </script> -->` does not end it."""
    cdef Bytes markup = reader.page.markup
    cdef Py_ssize_t comment_end = 0
    cdef bint nested = False
    cdef uint8_t after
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
        elif tag.event.kind & SCRIPT and starts_comment(markup, at):
            if reader.comment_end < at + 2:
                reader.comment_end = search(markup, at + 2, markup.size, b"-->")
            comment_end = reader.comment_end
        at += 1


cdef inline bint starts_comment(Bytes markup, Py_ssize_t at) noexcept nogil:
    return byte_at(markup, at + 1) == c"!" and stands_at(markup, at, b"<!--")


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
    cdef uint32_t name
    cdef Span value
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


cdef inline void add_findings(const Reader* reader, const StartTag* tag, Py_ssize_t after) noexcept nogil:
    """The targets, the note and the fact that depend on the whole tag."""
    cdef Page* page = reader.page
    if tag.refreshes:
        add_target(page, REFRESH_TARGET, tag.value)
    if is_placeholder(page.markup, tag, after):
        add_target(page, PLACEHOLDER_TARGET, Span(tag.name.stop, after - 1))
    if tag.event.chosen == IGNORED:
        return
    if tag.note:
        add_note(reader, tag.note, tag.value)
    if tag.fact and reader.ignored == INT32_MAX:
        page.facts[page.fact_count] = Fact(tag.fact, tag.name.start - 1, min(after, page.markup.size), page.event_count)
        page.fact_count += 1


cdef inline void open_element(Reader* reader, const StartTag* tag, Py_ssize_t after) noexcept nogil:
    cdef Page* page = reader.page
    cdef Event* event = tag.event
    cdef Py_ssize_t row = page.event_count
    page.event_count += 1
    if event.kind & INPUT and tag.value.start < tag.value.stop:  # it is read like a <button> around its value
        event.traits = event.traits & ~(INLINE | VOID) | CONTROL
        add_name(page, event, tag.hashed)
        add_event(page, TEXT, tag.value.start, tag.value.stop)
        add_end_tag(page, row, after)
    elif not event.traits & VOID:
        event.partner, reader.innermost = reader.innermost, row
        if event.chosen == IGNORED:
            reader.ignored = min(reader.ignored, row)
        if event.traits & FOREIGN:
            reader.foreign = min(reader.foreign, row)
    event.stop = page.name_count


cdef inline Py_ssize_t read_start_tag(Reader* reader, Py_ssize_t at) noexcept nogil:
    """Also reads the content of a raw element."""
    cdef Page* page = reader.page
    cdef StartTag tag
    memset(&tag, 0, sizeof(StartTag))
    tag.name = Span(at + 1, read_tag_name(page.markup, at + 1, &tag.hashed))
    cdef const KnownWord* known = look_up(page.words, tag.hashed)
    cdef Event* event = &page.events[page.event_count]
    event[0] = Event(
        type=OPENS, start=page.name_count, stop=0, partner=page.event_count, traits=known.meaning, says=0,
        chosen=NOT_CHOSEN, tag=tag.hashed >> 1, kind=known.kind, tag_start=at, number=0, numeral_before=0,
    )
    tag.event = event
    if not event.traits & INLINE:
        add_name(page, event, tag.hashed)
    cdef Py_ssize_t after = read_attributes(page, &tag)
    add_findings(reader, &tag, after)

    cdef bint is_raw = event.traits & RAW != 0 and after < page.markup.size
    cdef Span content = Span(after, end_of_raw(reader, &tag, after) if is_raw else after)
    if is_raw and event.kind & NOSCRIPT:
        add_target(page, MEDIA_TARGET, fallback_picture(page.markup, content))
    if event.kind & SCRIPT:
        page.says |= SAYS_SCRIPTED
    if tag.fact & JSON_FACT:
        read_schema(page, content)
    open_element(reader, &tag, after)
    if is_raw and event.traits & PRE:
        add_event(page, RAW_TEXT, content.start, content.stop)
    return content.stop


cdef inline Py_ssize_t read_end_tag(Reader* reader, Py_ssize_t at) noexcept nogil:
    """One that does not close the innermost element is passed over."""
    cdef Page* page = reader.page
    cdef uint32_t hashed = 0
    cdef Py_ssize_t after = read_tag_name(page.markup, at + 2, &hashed) + 1, row = reader.innermost
    if row >= 0 and page.events[row].tag == <int32_t>(hashed >> 1):
        if row == reader.ignored:
            reader.ignored = INT32_MAX
        if row == reader.foreign:
            reader.foreign = INT32_MAX
        reader.innermost = page.events[row].partner
        add_end_tag(page, row, after)
    return after


cdef inline Py_ssize_t read_text(const Reader* reader, Py_ssize_t at) noexcept nogil:
    cdef Page* page = reader.page
    cdef Py_ssize_t stop = find_near(page.markup, c"<", at)
    add_event(page, TEXT, at, stop)
    if reader.innermost >= 0 and page.events[reader.innermost].traits & TITLE:
        add_note(reader, IS_TITLE, Span(at, stop))
    return stop


cdef inline void close_page(const Reader* reader) noexcept nogil:
    """Put one end tag after the last event, where all that is still open ends. Then extend the facts to their ends."""
    cdef Page* page = reader.page
    cdef Py_ssize_t last = page.event_count, row = reader.innermost, parent, end
    page.events[last] = Event(
        type=CLOSES, start=0, stop=page.markup.size, partner=last, traits=0, says=0, chosen=NOT_CHOSEN, tag=0, kind=0,
        tag_start=page.markup.size, number=0, numeral_before=0,
    )
    while row >= 0:
        parent = page.events[row].partner
        page.events[row].partner = last
        row = parent
    for row in range(page.fact_count):
        end = page.events[page.facts[row].event].partner
        if end > page.facts[row].event:
            page.facts[row].stop = page.events[end].stop


cdef inline void read_events(Page* page) noexcept nogil:
    """Fill the events, names, notes and facts, and list all targets, visible or not."""
    cdef Reader reader = Reader(page=page, innermost=-1, ignored=INT32_MAX, foreign=INT32_MAX, comment_end=0)
    cdef Bytes markup = page.markup
    cdef Py_ssize_t at = 0
    page.event_count = page.name_count = page.note_count = page.target_count = page.fact_count = page.says = 0
    while at + 1 < markup.size:
        if markup.data[at] != c"<":
            at = read_text(&reader, at)
        elif markup.data[at + 1] == c"/":
            at = read_end_tag(&reader, at)
        elif markup.data[at + 1] not in b"!?":
            at = read_start_tag(&reader, at)
        elif starts_comment(markup, at):
            at = search(markup, at + strlen(b"<!--"), markup.size, b"-->") + strlen(b"-->")
        else:
            at = find_byte(markup, c">", at, markup.size) + 1
    close_page(&reader)
