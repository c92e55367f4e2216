"""Read what a start tag's attributes say about its element."""

from libc.stdint cimport int32_t, uint8_t, uint32_t
from libc.string cimport strlen

from lshdedup.html.characters cimport is_letter, is_lower, is_upper, stands_at
from lshdedup.html.scanning.page cimport FOR_LAYOUT, ROW_SPAN, Event, Page, add_target
from lshdedup.html.scanning.strings cimport (
    contains, css_address, first_source, hash_first_word, read_number, sets_display_none,
)
from lshdedup.html.vocabulary cimport (
    ADVERT_NAME_WORDS, ALT, ALT_TARGET, BASE, CELL, CERTAIN, CERTAIN_NAME_WORDS, CLASS, CODE_LINE, COLUMNS, DROPDOWN,
    EQUIV, FIELD_VALUE, HEADING, HIDDEN, HIDES, HINT, HREF, ID, IGNORED, INLINE, INPUT, IS_BASE, IS_CANONICAL,
    IS_DESCRIPTION, IS_ROBOTS, ITEMPROP, ITEMTYPE, JSON_FACT, KIND, KIND_SEED, LINK, LINKED_DATA, LINK_TARGET, MARK,
    MEDIA, MEDIA_TARGET, METADATA, MOST_NAMES, MULTIPLE, NAMED, NAME_SEED, NO_TEXT, OPEN, PROPERTY, PROPERTY_FACT, ROLE,
    ROLE_SEED, ROOT, ROWS, SAYS_ADVERT, SAYS_BOARD, SAYS_LOOSELY, SAYS_SLOT, SAYS_STATE, SAYS_SUBJECT, SCRIPT, SELECTED,
    SELECTS, SIZE, SOURCE, SOURCES, STRUCK, STYLE, TABLE, TO_FRAGMENT, TYPE, TYPE_SEED, VALUE, WATCHED, WATCHED_FACT,
    bucket_of, hash_byte, look_up, start_hash,
)
from lshdedup.spans cimport Bytes, Span, byte_at, find_byte


cdef struct StartTag:
    Event* event
    Span name  # in the markup
    uint32_t hashed  # its name
    Span value  # a field's `value`, or the `content` or `href` of metadata
    int32_t note  # the kind of note that the value is, or 0
    int32_t fact  # the kinds of fact that the element is
    bint refreshes  # the value sends the browser to another page


cdef inline void add_name(Page* page, const Event* event, uint32_t hashed) noexcept nogil:
    if page.outline.name_count < event.start + MOST_NAMES:
        page.outline.names[page.outline.name_count] = bucket_of(hashed)
        page.outline.name_count += 1


cdef inline int32_t suggestion_of(int32_t all_words, int32_t last_word, Py_ssize_t word_count) noexcept nogil:
    """What one name suggests, given what its words do."""
    if all_words & SAYS_STATE:
        return 0
    cdef uint32_t certain = 0
    if all_words & SAYS_SUBJECT:
        all_words &= ~SAYS_BOARD
    if word_count <= ADVERT_NAME_WORDS and all_words & SAYS_SLOT:
        certain |= all_words & SAYS_ADVERT
    if word_count <= CERTAIN_NAME_WORDS and not last_word & SAYS_LOOSELY:
        certain |= last_word & ((1 << CERTAIN) - 1)
    return all_words & ~(SAYS_SLOT | SAYS_SUBJECT) | certain << CERTAIN


cdef inline int32_t read_names(Page* page, const Event* event, Span value) noexcept nogil:
    """Add the words of names such as `site-footer` or `mainNav` to the page's names. Returns what they suggest."""
    cdef const uint8_t* markup = page.markup.data
    cdef Py_ssize_t at = value.start, stop = value.stop, word_count
    cdef int32_t says = 0, all_words, last_word
    while at < stop:
        word_count = all_words = last_word = 0
        while at < stop and markup[at] > c" ":
            if not is_letter(markup[at]):
                at += 1
                continue
            hashed = start_hash(NAME_SEED)
            while at < stop and is_upper(markup[at]):
                hashed = hash_byte(hashed, markup[at])
                at += 1
            while at < stop and is_lower(markup[at]):
                hashed = hash_byte(hashed, markup[at])
                at += 1
            add_name(page, event, hashed)
            last_word = look_up(page.words, hashed).meaning
            all_words |= last_word
            word_count += 1
        says |= suggestion_of(all_words, last_word, word_count)
        at += 1
    return says


cdef inline bint is_code_line(Bytes markup, Py_ssize_t at) noexcept nogil:
    """Whether the first class is `line`."""
    return markup.data[at] == c"l" and stands_at(markup, at, b"line") and byte_at(markup, at + strlen(b"line")) in b'" '


cdef inline void read_naming(Page* page, Event* event, int32_t attribute, Span value) noexcept nogil:
    """A class, an id, an `itemprop`, or a hint such as `aria-label`."""
    if event.traits & ROOT:  # the body's classes describe the page, and no part of it, so the model gets none
        first_name = page.outline.name_count
        page.says |= read_names(page, event, value) & SAYS_BOARD
        page.outline.name_count = first_name
        return
    if event.traits & INLINE:
        if attribute == CLASS and is_code_line(page.markup, value.start):
            event.kind |= CODE_LINE
        return
    cdef int32_t says = read_names(page, event, value)
    if attribute == HINT:  # the model scores it, but it never makes an element part of the frame
        return
    event.traits |= NAMED
    if not (attribute == ID and event.traits & HEADING):  # a heading's id is made from its title, which may be anything
        event.says |= says


cdef inline void read_schema(Page* page, Span value) noexcept nogil:
    """An `itemtype` or a script of JSON-LD, in which schema.org's types may say that the page is a thread."""
    if contains(page.markup, value, b"ForumPosting") or contains(page.markup, value, b"QAPage"):
        page.says |= SAYS_BOARD


cdef inline void read_role(Page* page, Event* event, Span value) noexcept nogil:
    cdef uint32_t role = hash_first_word(page.markup, value, ROLE_SEED)
    event.traits |= look_up(page.words, role).meaning | NAMED
    if event.kind & TABLE and stands_at(page.markup, value.start, b"presentation"):
        event.number = FOR_LAYOUT
    add_name(page, event, role)


cdef inline void read_style(Page* page, Event* event, Span value) noexcept nogil:
    if sets_display_none(page.markup, value):
        event.traits |= HIDDEN
    if contains(page.markup, value, b"line-through"):
        event.kind |= STRUCK
    add_target(page, MEDIA_TARGET, css_address(page.markup, value))


cdef inline void read_address(Page* page, StartTag* tag, int32_t attribute, Span value) noexcept nogil:
    if tag.event.traits & MEDIA:
        if attribute == SOURCES:
            value = first_source(page.markup, value)
        add_target(page, MEDIA_TARGET, value)
    elif attribute == HREF and tag.event.traits & LINK:
        add_target(page, LINK_TARGET, value)
        if find_byte(page.markup, c"#", value.start, value.stop) < value.stop:
            tag.event.kind |= TO_FRAGMENT
    elif attribute == HREF and not tag.event.kind & INPUT:
        tag.value = value
        if tag.event.kind & BASE:
            tag.note = IS_BASE


cdef inline void read_metadata(const Page* page, StartTag* tag, int32_t attribute, Span value) noexcept nogil:
    if attribute == EQUIV:
        tag.refreshes = stands_at(page.markup, value.start, b"refresh")
    else:  # a word of another list may have the same hash
        note = look_up(page.words, hash_first_word(page.markup, value, KIND_SEED)).meaning
        tag.note = note if note in (IS_DESCRIPTION, IS_ROBOTS, IS_CANONICAL) else 0


cdef inline void read_type(const Page* page, StartTag* tag, Span value) noexcept nogil:
    value.stop = find_byte(page.markup, c';', value.start, value.stop)  # a media type may go on to name its charset
    cdef int32_t meaning = look_up(page.words, hash_first_word(page.markup, value, TYPE_SEED)).meaning
    if meaning == NO_TEXT:
        tag.event.kind &= ~INPUT
    elif meaning == LINKED_DATA:
        tag.fact |= JSON_FACT


cdef inline void read_mark(StartTag* tag, uint8_t digit) noexcept nogil:
    """What the user's selectors made of the element."""
    cdef int32_t chosen = digit & 7
    if chosen == WATCHED:
        tag.fact |= WATCHED_FACT
    else:
        tag.event.chosen = min(chosen, <int32_t>IGNORED)


cdef inline void read_attribute(Page* page, StartTag* tag, int32_t attribute, Span value) noexcept nogil:
    """`attribute` is 0 for one that the vocabulary lacks."""
    if value.stop - value.start == 2 and page.markup.data[value.start] == MARK:
        read_mark(tag, page.markup.data[value.start + 1])
    elif attribute in (CLASS, ID, HINT):
        read_naming(page, tag.event, attribute, value)
    elif attribute in (SOURCE, SOURCES, HREF):
        read_address(page, tag, attribute, value)
    elif attribute:
        read_rare_attribute(page, tag, attribute, value)


cdef inline void read_rare_attribute(Page* page, StartTag* tag, int32_t attribute, Span value) noexcept nogil:
    cdef Event* event = tag.event
    if attribute in (ITEMPROP, PROPERTY):
        if contains(page.markup, value, b"price") or contains(page.markup, value, b"availability"):
            tag.fact |= PROPERTY_FACT
        if attribute == ITEMPROP:
            read_naming(page, event, attribute, value)
    elif attribute == ITEMTYPE:
        read_schema(page, value)
    elif attribute == STYLE:
        read_style(page, event, value)
    elif attribute == ROLE and not event.traits & INLINE:
        read_role(page, event, value)
    elif attribute == HIDES:
        event.traits |= HIDDEN
    elif attribute == OPEN:
        event.traits &= ~HIDDEN
    elif attribute == ALT and event.traits & MEDIA:
        add_target(page, ALT_TARGET, value)
    elif attribute in (EQUIV, KIND) and event.traits & METADATA:
        read_metadata(page, tag, attribute, value)
    elif attribute == (FIELD_VALUE if event.kind & INPUT else VALUE):
        tag.value = value
    elif attribute == TYPE and event.kind & (INPUT | SCRIPT):
        read_type(page, tag, value)
    elif attribute == SELECTS:
        event.kind |= SELECTED
    elif attribute == MULTIPLE or (attribute == SIZE and read_number(page.markup, value) > 1):
        event.kind &= ~DROPDOWN
    elif attribute in (COLUMNS, ROWS) and event.traits & CELL:
        event.number += min(read_number(page.markup, value), ROW_SPAN - 1) * (ROW_SPAN if attribute == ROWS else 1)
