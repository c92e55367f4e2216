"""Cut a page's events into blocks of visible text, and list the elements that hold them."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.regions import markup as m
from lshdedup.regions import targets as g
from lshdedup.regions import thresholds as t
from lshdedup.regions import vocabulary as v
from lshdedup.regions.vocabulary import Bytes, Table, signed, unsigned
from lshdedup.tokens import IGNORED, LETTER, UNSPACED

# Columns of the elements, which are in document order. Row 0 is the document, and inline elements have no row.
# WITHIN joins the traits of an element and of those around it. CHOSEN is the region that the user's selectors gave.
# IMAGES and PLAYERS (videos and frames) count those directly inside.
ELEMENT_COLUMNS = 10
PARENT, TRAITS, WITHIN, SAYS, CHOSEN, NAMES_START, NAMES_STOP, IMAGES, TAG, PLAYERS = range(ELEMENT_COLUMNS)
# Columns of the blocks. START and STOP bound the block's text, and the NUL that ends it. LINKED and STRONG count its
# words in links and in bold, and STOPS counts the marks that end a sentence.
BLOCK_COLUMNS = 9
ELEMENT, START, STOP, WORDS, LINKED, STRONG, STOPS, COMMAS, DIGITS = range(BLOCK_COLUMNS)

# What each byte is. _SLOW ones start an entity or a character of several bytes.
_LETTER, _BLANK, _STOP, _COMMA, _DIGIT, _SLOW = 1, 2, 4, 8, 16, 32
_KINDS = np.zeros(256, np.uint8)
for _kind, _members in [
    (_LETTER, bytes(byte for byte in range(128) if chr(byte).isalnum())),
    (_BLANK, b"\0\t\n\v\f\r "),
    (_STOP, b".!?"),
    (_COMMA, b",;"),
    (_DIGIT, b"0123456789"),
    (_SLOW, b"&" + bytes(range(128, 256))),
]:
    _KINDS[list(_members)] |= _kind


@inlined
def _read_entity(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The byte that `&amp;`, `&lt;`, `&gt;` or `&nbsp;` stands for, and the entity's length."""
    first = markup[at + 1] if at + 3 < stop else 0
    if first == 108 or first == 103:
        return (m.LT if first == 108 else m.GT), 4
    if first == 110:
        return m.SPACE, 6
    return 38, (5 if first == 97 else 1)


@inlined
def _read_character(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code point that starts at `at`, and its length in UTF-8."""
    length = min(2 + (markup[at] >= 0xE0) + (markup[at] >= 0xF0), stop - at)
    point = signed(markup[at]) & (0x7F >> length)
    for offset in range(1, length):
        point = point << 6 | (signed(markup[at + offset]) & 0x3F)
    return min(point, 0x10FFFF), length


@inlined
def _is_wide_space(point: int) -> bool:
    return 0x2000 <= point <= 0x200A or point in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@kernel
def _is_long(markup: Bytes, events: Table, row: int) -> bool:
    """Whether the hidden element that opens at `row` has enough text to count as visible."""
    stop, size = events[row, m.PARTNER], 0
    while row < stop and size < t.LONG_HIDDEN:
        if events[row, m.EVENT] == m.TEXT:
            for at in range(events[row, m.START], events[row, m.STOP]):
                size += markup[at] > m.SPACE
        elif events[row, m.EVENT] == m.OPENS and events[row, m.TRAITS] & v.UNSEEN:
            row = events[row, m.PARTNER]
        row += 1
    return size >= t.LONG_HIDDEN


@inlined
def _place_targets(
    targets: Table, read: int, kept: int, first: int, last: int, block: int, element: int
) -> tuple[int, int]:
    """Keep the targets of the events from `first` to `last`, and drop earlier ones. Returns `read` and `kept` anew."""
    while read < len(targets) and targets[read, g.BLOCK] <= last:
        if targets[read, g.BLOCK] >= first:
            targets[kept, g.KIND] = targets[read, g.KIND]
            targets[kept, g.START], targets[kept, g.STOP] = targets[read, g.START], targets[read, g.STOP]
            targets[kept, g.BLOCK], targets[kept, g.ELEMENT] = block, element
            kept += 1
        read += 1
    return read, kept


@kernel
def read_blocks(
    markup: Bytes,
    events: Table,
    classes: NDArray[np.uint8],
    elements: Table,
    blocks: Table,
    text: Bytes,
    targets: Table,
) -> tuple[int, int, int, int]:
    """Fill the elements [tags + 1, 10], blocks [events + 1, 9] and text [bytes + 2], and return their sizes.

    Also keeps only the visible targets, and returns their number.
    """
    elements[0, :] = 0
    elements[0, CHOSEN] = m.NOT_CHOSEN
    text[0] = 0
    element, element_count, block_count = 0, 1, 0
    size = block_start = 1
    words = linked = strong = stops = commas = digits = in_word = 0
    link_end = strong_end = revealed_end = -1  # the row at which each ends
    row = targets_read = target_count = signed(0)
    while row <= len(events):
        event = events[row, m.EVENT] if row < len(events) else m.CLOSES
        pre = elements[element, WITHIN] & v.PRE != 0

        if event >= m.TEXT:
            at, stop = signed(events[row, m.START]), signed(events[row, m.STOP])
            words_before, collapse = words, 0 if pre else 1
            after_blank = signed(text[size - 1] <= m.SPACE)
            while at < stop:
                byte, length = signed(markup[unsigned(at)]), 1
                kind = signed(_KINDS[unsigned(byte)])
                if kind & _SLOW:
                    if byte >= 128:
                        point, length = _read_character(markup, at, stop)
                        if pre or not _is_wide_space(point):
                            for offset in range(length):
                                text[size + offset] = markup[at + offset]
                            at, size, after_blank = at + length, size + length, 0
                            if classes[point] != IGNORED:
                                words += classes[point] == UNSPACED or (classes[point] == LETTER and not in_word)
                                in_word = signed(classes[point] == LETTER)
                            stops += point in (0x3002, 0xFF01, 0xFF1F, 0x964, 0x61F, 0x6D4)
                            commas += point in (0x3001, 0xFF0C, 0x60C)
                            continue
                        byte = m.SPACE
                    elif event == m.TEXT:
                        byte, length = _read_entity(markup, at, stop)
                    kind = _BLANK if byte == m.SPACE else 0
                # This avoids branches, since the processor cannot predict where a word ends.
                blank = kind >> 1 & collapse
                text[unsigned(size)] = m.SPACE if blank else byte
                size += 1 - (blank & after_blank)
                words += kind & ~in_word & 1
                stops += kind >> 2 & 1
                commas += kind >> 3 & 1
                digits += kind >> 4 & 1
                in_word, after_blank = kind & 1, blank
                at += length
            linked += words - words_before if row < link_end else 0
            strong += words - words_before if row < strong_end else 0
            row += 1
            continue

        traits, chosen, start_tag = 0, m.NOT_CHOSEN, row
        if row < len(events):
            start_tag = row if event == m.OPENS else events[row, m.PARTNER]
            traits, chosen = events[start_tag, m.TRAITS], events[start_tag, m.CHOSEN]
        skipped = False
        last_shown = row if event == m.OPENS else -1  # the last event whose targets are visible
        if event == m.OPENS:
            end = events[row, m.PARTNER]
            skipped = traits & v.UNSEEN != 0 or chosen == m.IGNORED
            if traits & v.HIDDEN and not skipped and row > revealed_end:
                skipped = chosen == m.NOT_CHOSEN and not traits & (v.ROOT | v.MAIN_LANDMARK)
                skipped = skipped and not _is_long(markup, events, row)
                revealed_end = revealed_end if skipped else end
            if skipped:
                plays = traits & (v.MEDIA | v.HIDDEN) == v.MEDIA and chosen != m.IGNORED
                elements[element, PLAYERS] += plays
                row, last_shown = end, end if plays else -1
            elif traits & v.LINK:
                link_end = max(link_end, end)
            elif traits & v.STRONG:
                strong_end = max(strong_end, end)
            elif traits & v.BREAK and pre:
                text[size], size, in_word = 10, size + 1, 0
            elif traits & (v.BREAK | v.MEDIA) and not pre:
                elements[element, IMAGES] += traits & v.MEDIA != 0
                if text[size - 1] != 0:
                    size += text[size - 1] != m.SPACE
                    text[size - 1], in_word = 0 if traits & v.BREAK else m.SPACE, 0
        row += 1
        if row <= len(events) and traits & v.INLINE and (skipped or chosen == m.NOT_CHOSEN):
            targets_read, target_count = _place_targets(
                targets, targets_read, target_count, start_tag, last_shown, block_count, element
            )
            continue
        if skipped and row <= len(events) and traits & v.HIDDEN:
            continue

        # Any other tag ends the block.
        last = size
        while last > block_start and text[last - 1] <= m.SPACE:
            last -= 1
        if last > block_start:
            size = size if pre else last
            text[size] = 0
            size += 1
            blocks[block_count, ELEMENT], blocks[block_count, WORDS] = element, words
            blocks[block_count, START], blocks[block_count, STOP] = block_start, size
            blocks[block_count, LINKED], blocks[block_count, STRONG] = linked, strong
            blocks[block_count, STOPS], blocks[block_count, COMMAS] = stops, commas
            blocks[block_count, DIGITS] = digits
            block_count, block_start = block_count + 1, size
        size = block_start
        words = linked = strong = stops = commas = digits = in_word = 0

        if event == m.CLOSES:
            element = signed(elements[element, PARENT])
        elif not skipped and not traits & v.VOID:
            new = element_count
            elements[new, PARENT], elements[new, TRAITS] = element, traits
            elements[new, IMAGES] = elements[new, PLAYERS] = 0
            elements[new, WITHIN] = elements[element, WITHIN] | traits
            elements[new, CHOSEN] = elements[element, CHOSEN] if chosen == m.NOT_CHOSEN else chosen
            elements[new, SAYS], elements[new, TAG] = events[start_tag, m.SAYS], events[start_tag, m.TAG]
            elements[new, NAMES_START], elements[new, NAMES_STOP] = (
                events[start_tag, m.START],
                events[start_tag, m.STOP],
            )
            element, element_count = new, new + 1
        targets_read, target_count = _place_targets(
            targets, targets_read, target_count, start_tag, last_shown, block_count, element
        )
    return element_count, block_count, size, target_count


@kernel
def gather(source: Bytes, blocks: Table, regions: NDArray[np.int8], bounds: NDArray[np.int64], out: Bytes) -> None:
    """Copy the text of each region's blocks in turn; region r ends up at out[bounds[r] : bounds[r + 1]]."""
    size = bounds[0] = 0
    for region in range(len(bounds) - 1):
        for row in range(len(blocks)):
            if regions[row] == region:
                piece, target = source[blocks[row, START] : blocks[row, STOP]], out[size:]
                for at in range(len(piece)):
                    target[at] = piece[at]
                size += len(piece)
        bounds[region + 1] = size
