"""Read the markup that lexbor writes as a flat list of events: start tags, end tags and text.

That markup is regular: every element is closed, every value is in double quotes, and only five entities occur.
The kernels rely on this for their answers, but stay in bounds and linear on any bytes.
"""

import numpy as np
from numba import types
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import targets as g
from lshdedup.html import vocabulary as v
from lshdedup.html.vocabulary import Bytes, Table, bucket_of, meaning_of, mix, signed, start_hash, unsigned
from lshdedup.regions import thresholds as t
from lshdedup.tokens.vectors import WIDTH, count_bits, matching_bytes

# Columns of the events. START and STOP bound a text's bytes in the markup, or a start tag's rows in the names.
# SAYS is what the element's names suggest, and CHOSEN is what the user's selectors made of it.
# An end tag's STOP is where it ends. NUMBER is a list's first number, a cell's columns + SPAN * its rows, or -1 for
# a table that says it is only for layout. lines.py then changes it for cells, superscripts and subscripts.
EVENT_COLUMNS = 10
EVENT, TRAITS, START, STOP, PARTNER, SAYS, CHOSEN, TAG, KIND, NUMBER = range(EVENT_COLUMNS)
SPAN = 1024
OPENS, CLOSES, TEXT, RAW_TEXT = range(4)
# A note is a piece of metadata. NOTE_START and NOTE_STOP bound its bytes in the markup.
NOTE_COLUMNS = 3
NOTE_KIND, NOTE_START, NOTE_STOP = range(NOTE_COLUMNS)
# A fact is a whole element, as a span of the markup: one that `watch` matched, one whose `itemprop` or `property` may
# name a price or an availability, or a script of JSON-LD. FACT_EVENT is its start tag's row.
FACT_COLUMNS = 4
FACT_KIND, FACT_START, FACT_STOP, FACT_EVENT = range(FACT_COLUMNS)
WATCHED_FACT, PROPERTY_FACT, JSON_FACT = 1, 2, 4  # bits

# The parser replaces or drops every NUL, so a value that starts with one can only be a mark that we set.
MARK = 0
NOT_CHOSEN, IGNORED = -1, 5  # otherwise CHOSEN is a region
WATCHED = 6  # a mark that leaves CHOSEN alone

LT, GT, SLASH, QUOTE, EQUALS, SPACE, BANG, QUESTION, COLON, APOSTROPHE, CLOSING, COMMA = b"<>/\"= !?:'),"
_COMMENT_START, _COMMENT_END, _SCRIPT, _NO_DISPLAY, _URL, _QUOT, _REFRESH = (
    np.frombuffer(text, np.uint8)
    for text in (b"<!--", b"-->", b"<script", b"display:none", b"url(", b"&quot;", b"refresh")
)
_STRUCK, _PRICE, _AVAILABILITY, _IMG, _SRC, _ONE_HIGH, _PRESENTATION = (
    np.frombuffer(text, np.uint8)
    for text in (b"line-through", b"price", b"availability", b"<img", b" src=", b'height="1"', b"presentation")
)
_LINE, _ID = np.frombuffer(b"line", np.uint8), np.frombuffer(b" id=", np.uint8)
HASH = ord("#")
_memchr = types.ExternalFunction("memchr", types.uintp(types.uintp, types.intc, types.uintp))


@inlined
def _find(markup: Bytes, byte: int, at: int, stop: int) -> int:
    """The next position of `byte`, or `stop`."""
    base = signed(markup.ctypes.data)
    found = _memchr(unsigned(base + at), np.intc(byte), unsigned(max(0, stop - at)))
    return signed(found) - base if found else stop


@kernel
def _stands_at(markup: Bytes, at: int, expected: Bytes) -> bool:
    """Whether `expected` stands at `at`, in any letter case, and with any spaces after a colon."""
    for byte in expected:
        if at >= len(markup) or markup[at] | 32 != byte | 32:
            return False
        at += 1
        while byte == COLON and at < len(markup) and markup[at] == SPACE:
            at += 1
    return True


@kernel
def _search(markup: Bytes, at: int, stop: int, expected: Bytes) -> int:
    while at < stop and not (markup[at] | 32 == expected[0] | 32 and _stands_at(markup, at, expected)):
        at += 1
    return at


@kernel
def _end_of_raw(markup: Bytes, at: int, tag: Bytes) -> int:
    """Where the end tag stands. In a script, `<!-- <script> </script> -->` does not end it."""
    size, script = len(markup), len(tag) == 6 and _stands_at(tag, signed(0), _SCRIPT[1:])
    comment_end, nested = 0, False
    while True:
        at = _find(markup, LT, at, size)
        if at + len(tag) + 2 >= size:
            return size
        nested = nested and at < comment_end
        if markup[at + 1] == SLASH:
            if markup[at + len(tag) + 2] == GT and _stands_at(markup, at + 2, tag):
                if not nested:
                    return at
                nested = False
        elif script and at < comment_end:
            after = markup[at + 7]
            nested = nested or (_stands_at(markup, at, _SCRIPT) and (after <= SPACE or after in (GT, SLASH)))
        elif script and markup[at + 1] == BANG and _stands_at(markup, at, _COMMENT_START):
            comment_end = _search(markup, at + 2, size, _COMMENT_END)
        at += 1


@kernel
def _read_names(
    markup: Bytes, at: int, stop: int, meanings: NDArray[np.int64], names: NDArray[np.uint16], count: int, limit: int
) -> tuple[int, int]:
    """Hash the words of a class or an id into `names`. Returns their new count, and what they suggest."""
    says = 0
    while at < stop:
        words = last = suggested = 0
        while at < stop and markup[at] > SPACE:  # one name, such as `site-footer` or `mainNav`
            if not 97 <= markup[at] | 32 <= 122:
                at += 1
                continue
            hashed = mix(start_hash(v.NAME_SEED), markup[at])
            at += 1
            while at < stop and (97 <= markup[at] <= 122 or (65 <= markup[at] <= 90 and markup[at - 1] <= 90)):
                hashed = mix(hashed, markup[at])
                at += 1
            if count < limit:
                names[count] = bucket_of(hashed)
                count += 1
            last = meaning_of(meanings, hashed)
            suggested |= last
            words += 1
        if not suggested & v.SAYS_STATE:
            says |= suggested & ~v.SAYS_SLOT
            if words <= t.ADVERT_NAME_WORDS and suggested & v.SAYS_SLOT:
                says |= (suggested & v.SAYS_ADVERT) << v.CERTAIN
            if words <= t.CERTAIN_NAME_WORDS and not last & v.SAYS_LOOSELY:
                says |= (last & ~v.SAYS_SLOT) << v.CERTAIN
        at += 1
    return count, says


@kernel
def _hash_value(markup: Bytes, at: int, stop: int, seed: int) -> int:
    """The hash of a value's first word."""
    hashed = start_hash(seed)
    while at < stop and markup[at] > SPACE:
        hashed = mix(hashed, markup[at])
        at += 1
    return hashed


@kernel
def _read_number(markup: Bytes, at: int, stop: int) -> int:
    number = 0
    while at < stop and 48 <= markup[at] <= 57 and number < 10**7:
        number, at = 10 * number + markup[at] - 48, at + 1
    return number


@inlined
def _note(notes: Table, count: int, kind: int, start: int, stop: int) -> int:
    notes[count, NOTE_KIND], notes[count, NOTE_START], notes[count, NOTE_STOP] = kind, start, stop
    return count + 1


@inlined
def _target(targets: Table, count: int, kind: int, row: int, start: int, stop: int) -> int:
    """Until the blocks are read, a target's BLOCK is the row of its start tag."""
    targets[count, g.KIND], targets[count, g.BLOCK] = kind, row
    targets[count, g.START], targets[count, g.STOP] = start, stop
    return count + (start < stop)


@kernel
def _css_url(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The span of the address in the `url(...)` at `at`."""
    at += len(_URL)
    while at < stop and markup[at] <= SPACE:
        at += 1
    if at < stop and markup[at] == APOSTROPHE:
        return at + 1, _find(markup, APOSTROPHE, at + 1, stop)
    if _stands_at(markup, at, _QUOT):
        return at + len(_QUOT), _search(markup, at + len(_QUOT), stop, _QUOT)
    return at, _find(markup, CLOSING, at, stop)


@kernel
def _first_source(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The span of the first address in a `srcset`."""
    while at < stop and markup[at] <= SPACE:
        at += 1
    end = at
    while end < stop and markup[end] > SPACE:
        end += 1
    return at, end - (end > at and markup[end - 1] == COMMA)


@kernel
def _fallback_picture(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The span of the first picture's source in a <noscript>, where lazy loaders keep it. Tracking pixels have none."""
    at = _search(markup, at, stop, _IMG)
    stop = _find(markup, GT, at, stop)
    start = _search(markup, at, stop, _SRC) + len(_SRC)
    if start >= stop or min(_search(markup, at, stop, _ONE_HIGH), _search(markup, at, stop, _NO_DISPLAY)) < stop:
        return stop, stop
    if markup[start] == QUOTE or markup[start] == APOSTROPHE:
        return start + 1, _find(markup, signed(markup[start]), start + 1, stop)
    return start, _find(markup, SPACE, start, stop)


@kernel
def count_marks(markup: Bytes) -> tuple[int, int]:
    """How many `<` and `=` there are, which bounds the size of every table."""
    tags = values = 0
    whole = len(markup) - len(markup) % WIDTH
    for at in range(0, whole, WIDTH):
        tags += count_bits(matching_bytes(markup, at, (LT,)))
        values += count_bits(matching_bytes(markup, at, (EQUALS,)))
    for at in range(whole, len(markup)):
        tags += markup[at] == LT
        values += markup[at] == EQUALS
    return tags, values


@kernel
def read_events(
    markup: Bytes,
    meanings: NDArray[np.int64],
    events: Table,
    names: NDArray[np.uint16],
    notes: Table,
    targets: Table,
    facts: Table,
) -> tuple[int, int, int, int, int]:
    """Fill the five tables, and return how many rows each has.

    events: int32[2 * (tags + values) + 1, 10]. A start tag's PARTNER is its end tag's row, or its own if void.
    names: uint16[MOST_NAMES * tags], the weight rows of each block element's tag, classes, id and role.
    notes: int32[tags + values, 3], the kind, start and stop of each piece of metadata.
    targets: int32[tags + values, 5], visible or not.
    facts: int32[values, 4], outside ignored elements.
    """
    size = len(markup)
    at = count = name_count = note_count = target_count = fact_count = signed(0)
    top = -1  # while an element is open, its PARTNER is the element around it
    ignored = foreign = size  # the rows of the outermost ignored and foreign elements that are open
    while at + 1 < size:
        if markup[at] != LT:
            stop = _find(markup, LT, at, size)
            events[count, EVENT], events[count, START], events[count, STOP] = TEXT, at, stop
            if top >= 0 and events[top, TRAITS] & v.TITLE and top < min(ignored, foreign):
                note_count = _note(notes, note_count, v.IS_TITLE, at, stop)
            count, at = count + 1, stop
            continue
        if markup[at + 1] == BANG and _stands_at(markup, at, _COMMENT_START):
            at = _search(markup, at + 4, size, _COMMENT_END) + 3
            continue
        if markup[at + 1] == BANG or markup[at + 1] == QUESTION:
            at = _find(markup, GT, at, size) + 1
            continue

        closes = markup[at + 1] == SLASH
        at = tag_start = at + 1 + closes
        tag = start_hash(v.TAG_SEED)
        while at < size and markup[at] != GT and markup[at] != SPACE:
            tag = mix(tag, markup[at])
            at += 1
        tag_stop = at
        if closes:
            at += 1
            if top >= 0 and events[top, TAG] == tag >> 1:
                ignored = size if top == ignored else ignored
                foreign = size if top == foreign else foreign
                events[count, EVENT], events[count, PARTNER], events[count, STOP] = CLOSES, top, min(at, size)
                events[top, PARTNER], top = count, events[top, PARTNER]
                count += 1
            continue

        slot = v.slot_of(meanings, tag)
        traits, kind = meanings[slot] >> 32, meanings[v.SLOTS + slot]
        first_name, limit = name_count, name_count + t.MOST_NAMES
        if not traits & v.INLINE:
            names[name_count] = bucket_of(tag)
            name_count += 1
        says, chosen, described, value_start, value_stop = 0, NOT_CHOSEN, 0, 0, 0
        fact, number = 0, 1 if kind & v.NUMBERED else 0
        refreshes = False
        while at + 1 < size and markup[at] == SPACE:
            attribute = mix(start_hash(v.ATTRIBUTE_SEED), markup[at + 1])  # a name may start with `=`
            at += 2
            while at < size and markup[at] != EQUALS:
                attribute = mix(attribute, markup[at])
                at += 1
            start = at + 2
            stop = _find(markup, QUOTE, start, size)
            at = stop + 1
            if stop == size:
                break
            meaning = meaning_of(meanings, attribute)
            if meaning == v.ITEMPROP or meaning == v.PROPERTY:
                named = min(_search(markup, start, stop, _PRICE), _search(markup, start, stop, _AVAILABILITY))
                fact |= PROPERTY_FACT if named < stop else 0
            if stop - start == 2 and markup[start] == MARK:
                if markup[start + 1] & 7 == WATCHED:
                    fact |= WATCHED_FACT
                else:
                    chosen = min(markup[start + 1] & 7, IGNORED)
            elif not meaning:
                continue
            elif meaning in (v.CLASS, v.ID, v.ITEMPROP):
                if not traits & (v.INLINE | v.ROOT):  # the body's classes describe the page, and no part of it
                    name_count, said = _read_names(markup, start, stop, meanings, names, name_count, limit)
                    # A heading's id is made from its title, which may be anything.
                    says |= 0 if meaning == v.ID and traits & v.HEADING else said
                    traits |= v.NAMED
                elif meaning == v.CLASS and markup[start] == _LINE[0] and _stands_at(markup, start, _LINE):
                    kind |= v.CODE_LINE if markup[start + len(_LINE)] in (QUOTE, SPACE) else 0
            elif meaning == v.HINT and not traits & (v.INLINE | v.ROOT):  # scored, but never makes frame
                name_count = _read_names(markup, start, stop, meanings, names, name_count, limit)[0]
            elif meaning == v.ROLE and not traits & v.INLINE:
                role = _hash_value(markup, start, stop, signed(v.ROLE_SEED))
                traits |= meaning_of(meanings, role) | v.NAMED
                number = -1 if kind & v.TABLE and _stands_at(markup, start, _PRESENTATION) else number
                if name_count < limit:
                    names[name_count] = bucket_of(role)
                    name_count += 1
            elif meaning == v.HIDES:
                traits |= v.HIDDEN
            elif meaning == v.OPEN:
                traits &= ~v.HIDDEN
            elif meaning == v.STYLE:
                traits |= v.HIDDEN if _search(markup, start, stop, _NO_DISPLAY) < stop else 0
                kind |= v.STRUCK if _search(markup, start, stop, _STRUCK) < stop else 0
                url = _search(markup, start, stop, _URL)
                if url < stop:
                    span = _css_url(markup, url, stop)
                    target_count = _target(targets, target_count, g.MEDIA, count, span[0], span[1])
            elif meaning in (v.SOURCE, v.SOURCES, v.HREF) and traits & v.MEDIA:
                span = _first_source(markup, start, stop) if meaning == v.SOURCES else (start, stop)
                target_count = _target(targets, target_count, g.MEDIA, count, span[0], span[1])
            elif meaning == v.ALT and traits & v.MEDIA:
                target_count = _target(targets, target_count, g.ALT, count, start, stop)
            elif meaning == v.HREF and traits & v.LINK:
                target_count = _target(targets, target_count, g.LINK, count, start, stop)
                kind |= v.TO_FRAGMENT if _find(markup, HASH, start, stop) < stop else 0
            elif meaning == v.EQUIV and traits & v.METADATA:
                refreshes = _stands_at(markup, start, _REFRESH)
            elif meaning == v.KIND and traits & v.METADATA:
                described = meaning_of(meanings, _hash_value(markup, start, stop, signed(v.KIND_SEED)))
            elif meaning == v.FIELD_VALUE if kind & v.INPUT else meaning in (v.VALUE, v.HREF):
                value_start, value_stop = start, stop
            elif meaning == v.TYPE and kind & (v.INPUT | v.SCRIPT):
                of_type = meaning_of(meanings, _hash_value(markup, start, stop, signed(v.TYPE_SEED)))
                kind &= ~v.INPUT if of_type == v.NO_TEXT else -1
                fact |= JSON_FACT if of_type == v.LINKED_DATA else 0
            elif meaning == v.SELECTS:
                kind |= v.SELECTED
            elif meaning == v.MULTIPLE or (meaning == v.SIZE and _read_number(markup, start, stop) > 1):
                kind &= ~v.DROPDOWN
            elif meaning in (v.COLUMNS, v.ROWS) and traits & v.CELL:
                number += min(_read_number(markup, start, stop), SPAN - 1) * (SPAN if meaning == v.ROWS else 1)
            elif meaning == v.FIRST_NUMBER and kind & v.NUMBERED:
                number = _read_number(markup, start, stop)
        at += 1
        if refreshes:
            target_count = _target(targets, target_count, g.REFRESH, count, value_start, value_stop)
        if at + 1 < size and markup[at] == LT and markup[at + 1] == SLASH and not traits & (v.MEDIA | v.VOID):
            is_anchor = traits & v.LINK != 0 or (traits & v.INLINE != 0 and _stands_at(markup, tag_stop, _ID))
            target_count = _target(targets, target_count, g.PLACEHOLDER, count, tag_stop, 0 if is_anchor else at - 1)
        is_ignored = chosen == IGNORED or ignored < count
        if described and count < foreign and not is_ignored:
            note_count = _note(notes, note_count, described, value_start, value_stop)
        raw_stop = _end_of_raw(markup, at, markup[tag_start:tag_stop]) if traits & v.RAW and at < size else at
        if kind & v.NOSCRIPT:
            span = _fallback_picture(markup, at, min(raw_stop, size))
            target_count = _target(targets, target_count, g.MEDIA, count, span[0], span[1])
        if fact and not is_ignored:
            facts[fact_count, FACT_KIND], facts[fact_count, FACT_EVENT] = fact, count
            facts[fact_count, FACT_START], facts[fact_count, FACT_STOP] = tag_start - 1, min(at, size)
            fact_count += 1
        shows_value = kind & v.INPUT != 0 and value_start < value_stop
        if shows_value:  # it is read like a <button> around its value
            traits = traits & ~(v.INLINE | v.VOID) | v.CONTROL
            names[name_count] = bucket_of(tag)
            name_count += 1

        events[count, EVENT], events[count, TRAITS], events[count, TAG] = OPENS, traits, tag >> 1
        events[count, START], events[count, STOP] = first_name, name_count
        events[count, SAYS], events[count, CHOSEN], events[count, PARTNER] = says, chosen, count
        events[count, KIND], events[count, NUMBER] = kind, number
        if shows_value:
            events[count + 1, EVENT], events[count + 1, START], events[count + 1, STOP] = TEXT, value_start, value_stop
            events[count + 2, EVENT], events[count + 2, PARTNER], events[count + 2, STOP] = CLOSES, count, min(at, size)
            events[count, PARTNER] = count + 2
            count += 2
        elif not traits & v.VOID:
            events[count, PARTNER], top = top, count
            ignored = min(ignored, count) if chosen == IGNORED else ignored
            foreign = min(foreign, count) if traits & v.FOREIGN else foreign
        count += 1
        if traits & v.RAW and at < size:
            if traits & v.PRE:
                events[count, EVENT], events[count, START], events[count, STOP] = RAW_TEXT, at, raw_stop
                count += 1
            at = raw_stop
    while top >= 0:
        events[top, PARTNER], top = count, events[top, PARTNER]
    for row in range(fact_count):
        end = events[facts[row, FACT_EVENT], PARTNER]
        if end > facts[row, FACT_EVENT]:
            facts[row, FACT_STOP] = events[end, STOP] if end < count else size
    return count, name_count, note_count, target_count, fact_count
