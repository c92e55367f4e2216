"""Cut a page's events into blocks of visible text, and list the elements that hold them."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import lines
from lshdedup.html import markup as m
from lshdedup.html import targets as g
from lshdedup.html import vocabulary as v
from lshdedup.html.characters import AMPERSAND, is_wide_space, read_character, read_entity, skip_blanks
from lshdedup.html.vocabulary import Bytes, Table, signed, unsigned
from lshdedup.regions import thresholds as t
from lshdedup.tokens import IGNORED, LETTER, UNSPACED
from lshdedup.tokens.vectors import WIDTH, bytes_between, copy_bytes, count_bits, lowest_bit, matching_bytes

# Columns of the elements, which are in document order. Row 0 is the document, and inline elements have no row.
# WITHIN joins the traits of an element and of those around it. CHOSEN is the region that the user's selectors gave.
# IMAGES counts the pictures directly inside. KIND and NUMBER are those of the start tag.
ELEMENT_COLUMNS = 11
PARENT, TRAITS, WITHIN, SAYS, CHOSEN, NAMES_START, NAMES_STOP, IMAGES, TAG, KIND, NUMBER = range(ELEMENT_COLUMNS)
# Columns of the blocks. START and STOP bound the block's text, and the NUL that ends it. LINKED and STRONG count its
# words in links and in bold, and STOPS counts the marks that end a sentence.
BLOCK_COLUMNS = 9
ELEMENT, START, STOP, WORDS, LINKED, STRONG, STOPS, COMMAS, DIGITS = range(BLOCK_COLUMNS)

# What each byte is. _SLOW ones start an entity or a character of several bytes.
_LETTER, _BLANK, _STOP, _COMMA, _DIGIT, _SLOW = 1, 2, 4, 8, 16, 32
_STOPS, _COMMAS = tuple(b".!?"), tuple(b",;")
_KINDS = np.zeros(256, np.uint8)
for _kind, _members in [
    (_LETTER, bytes(byte for byte in range(128) if chr(byte).isalnum())),
    (_BLANK, b"\0\t\n\v\f\r "),
    (_STOP, _STOPS),
    (_COMMA, _COMMAS),
    (_DIGIT, b"0123456789"),
    (_SLOW, b"&" + bytes(range(128, 256))),
]:
    _KINDS[list(_members)] |= _kind
BAR, TILDE, _CARET, _UNDERSCORE, _OPENING = b"|~^_("
_CLINGS = tuple(b".,;:!?)")  # needs no space after struck-out text
# What stands between two texts. Editors cut a word anywhere with bold or italics, so those make no seam.
_NO_TAG, _END_TAG, _SEAM, _SCRIPT_TAG = range(4)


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


@inlined
def _put(text: Bytes, styles: Bytes, size: int, byte: int, style: int) -> int:
    text[size], styles[size] = byte, style
    return size + 1


@inlined
def _put_space(text: Bytes, styles: Bytes, size: int) -> int:
    return _put(text, styles, size, m.SPACE, 0) if text[size - 1] > m.SPACE else size


@inlined
def _after_tag(between: int, event: int, form: int) -> int:
    if form & (v.SUPERSCRIPT | v.SUBSCRIPT):
        return _SCRIPT_TAG
    if form & (v.BOLD | v.EMPHASIS):
        return between
    return between + (between == (_NO_TAG if event == m.CLOSES else _END_TAG))


@inlined
def _are_apart(before: int, after: int) -> bool:
    """Whether a style sheet must have parted two bytes at a seam, as in `4.9` `316 reviews` or `By` `Ann`."""
    return (97 <= before <= 122 or 48 <= before <= 57) and (65 <= after <= 90 or 48 <= after <= 57)


@kernel
def _put_closing(text: Bytes, styles: Bytes, size: int, byte: int, count: int, style: int) -> int:
    """Write a closing mark `count` times, before the space that the text may end in."""
    spaced = text[size - 1] == m.SPACE
    size -= spaced
    for _ in range(count):
        size = _put(text, styles, size, byte, style)
    return _put(text, styles, size, m.SPACE, 0) if spaced else size


@kernel
def _lower_digits(text: Bytes, styles: Bytes, size: int, count: int) -> int:
    """Turn the last `count` digits into Unicode's subscripts, which are three bytes each."""
    start, style = size - count, styles[size - 1]
    for digit in range(count - 1, -1, -1):
        at = start + 3 * digit
        text[at + 2] = 0x80 | text[start + digit] & 15
        text[at], text[at + 1] = 0xE2, 0x82
        styles[at] = styles[at + 1] = styles[at + 2] = style
    return start + 3 * count


@inlined
def _plain_run(markup: Bytes, at: int, stop: int, collapse: int, after_blank: int) -> tuple[int, int]:
    """The length of a run of up to 64 bytes that are all kept or all dropped, and a bit for each blank to collapse."""
    blanks = (bytes_between(markup, at, 9, 13) | matching_bytes(markup, at, (0, m.SPACE))) & -collapse
    slow = bytes_between(markup, at, 128, 255) | matching_bytes(markup, at, (AMPERSAND,))
    ends = ~blanks if blanks & after_blank else slow | blanks & blanks << 1
    return min(lowest_bit(ends), stop - at), blanks


@inlined
def _copy_run(
    markup: Bytes, at: int, length: int, blanks: int, in_word: int, text: Bytes, size: int
) -> tuple[int, int, int, int]:
    """Copy a run with a space for each blank. Returns its count of new words, full stops, commas and digits."""
    run = ~(-2 << length - 1)
    copy_bytes(markup, at, text, size)
    others = unsigned(blanks & ~matching_bytes(markup, at, (m.SPACE,)) & run)
    while others:
        text[unsigned(size + lowest_bit(others))], others = m.SPACE, others & others - unsigned(1)
    digits = bytes_between(markup, at, 48, 57) & run
    letters = digits | (bytes_between(markup, at, 65, 90) | bytes_between(markup, at, 97, 122)) & run
    stops, commas = matching_bytes(markup, at, _STOPS) & run, matching_bytes(markup, at, _COMMAS) & run
    return count_bits(letters & ~(letters << 1 | in_word)), count_bits(stops), count_bits(commas), count_bits(digits)


@kernel
def read_blocks(
    markup: Bytes,
    events: Table,
    classes: NDArray[np.uint8],
    elements: Table,
    blocks: Table,
    text: Bytes,
    styles: Bytes,
    targets: Table,
) -> tuple[int, int, int, int]:
    """Fill the elements [tags + 1, 11], blocks [events + 1, 9] and text, and return their sizes.

    `styles` gets the style of each byte of the text. Both need the room that `plan_lines` asks for.
    Also keeps only the visible targets, and returns their number.
    """
    elements[0, :] = 0
    elements[0, CHOSEN] = m.NOT_CHOSEN
    text[0] = styles[0] = 0
    element, element_count, block_count = 0, 1, 0
    size = block_start = 1
    words = linked = strong = stops = commas = digits = in_word = 0
    link_end = strong_end = revealed_end = -1  # the row at which each ends
    emphasis_end = code_end = formula_end = struck_end = -1
    striking = glued = False  # whether a `~~` is open, and whether the next text must follow a mark without a space
    between, last_length, line_start = _NO_TAG, 0, 0  # since the last text; its bytes; where a CODE_LINE's text starts
    row = targets_read = target_count = signed(0)
    while row <= len(events):
        event = events[row, m.EVENT] if row < len(events) else m.CLOSES
        pre = elements[element, WITHIN] & v.PRE != 0

        if event >= m.TEXT:
            at, stop = signed(events[row, m.START]), signed(events[row, m.STOP])
            words_before, collapse = words, 0 if pre else 1
            if row < struck_end and not striking:
                first = skip_blanks(markup, at, stop)
                if first < stop:
                    if not pre:
                        size = size if text[size - 1] == _OPENING else _put_space(text, styles, size)
                        at = first
                    size = _put(text, styles, _put(text, styles, size, TILDE, v.ADDED), TILDE, v.ADDED)
                    striking, in_word = True, 0
            elif styles[size - 1] == v.ADDED and not (pre or striking) and at < stop and markup[at] not in _CLINGS:
                size = _put_space(text, styles, size)
            elif between == _SEAM and not pre and row > max(code_end, formula_end) and at < stop:
                is_spelt = last_length + stop - at <= 2  # counters and animations give each character an element
                if not is_spelt and _are_apart(text[size - 1], markup[at]):
                    size, in_word = _put_space(text, styles, size), 0
            between, last_length = _NO_TAG, stop - at
            after_blank, size_before = signed(text[size - 1] <= m.SPACE or glued), size
            while at < stop:
                byte, length = signed(markup[unsigned(at)]), 1
                kind = signed(_KINDS[unsigned(byte)])
                if not kind & _SLOW and at + WIDTH <= len(markup) and size + WIDTH <= len(text):
                    length, blanks = _plain_run(markup, at, stop, collapse, after_blank)
                    if not blanks & after_blank:  # or the run is white space after white space, and is dropped
                        counts = _copy_run(markup, at, length, blanks, in_word, text, size)
                        words, stops, commas = words + counts[0], stops + counts[1], commas + counts[2]
                        digits, size = digits + counts[3], size + length
                    at += length
                    in_word, after_blank = _KINDS[markup[unsigned(at - 1)]] & _LETTER, blanks >> length - 1 & 1
                    continue
                if kind & _SLOW:
                    if byte >= 128:
                        point, length = read_character(markup, at, stop)
                        if pre or not is_wide_space(point):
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
                        byte, length = read_entity(markup, at, stop)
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
            style = (row < strong_end) * v.BOLD | (row < emphasis_end) * v.EMPHASIS
            style |= (row < code_end) * v.CODE | (row < formula_end) * v.FORMULA
            for place in range(size_before, size):
                styles[unsigned(place)] = style
            glued = glued and size == size_before
            linked += words - words_before if row < link_end else 0
            strong += words - words_before if row < strong_end else 0
            row += 1
            continue

        traits, form, chosen, start_tag = 0, 0, m.NOT_CHOSEN, row
        if row < len(events):
            start_tag = row if event == m.OPENS else events[row, m.PARTNER]
            traits, chosen = events[start_tag, m.TRAITS], events[start_tag, m.CHOSEN]
            form = events[start_tag, m.KIND]
        flows = traits & (v.INLINE | v.BREAK) == v.INLINE and not form & v.GAP and chosen in (m.NOT_CHOSEN, m.IGNORED)
        if striking and (row >= struck_end or not flows):
            size, striking, in_word = _put_closing(text, styles, size, TILDE, 2, v.ADDED), False, 0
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
                row, last_shown = end, end if plays or (form & v.NOSCRIPT and chosen != m.IGNORED) else -1
            elif traits & v.LINK:
                link_end = max(link_end, end)
            elif traits & v.STRONG:
                strong_end = max(strong_end, end)
            elif traits & v.BREAK and pre:
                size, in_word = _put(text, styles, size, 10, 0), 0
            elif traits & (v.BREAK | v.MEDIA) and not pre:
                elements[element, IMAGES] += traits & v.MEDIA != 0
                if text[size - 1] != 0:
                    size = size if text[size - 1] == m.SPACE else _put(text, styles, size, m.SPACE, 0)
                    text[size - 1], in_word = 0 if traits & v.BREAK else m.SPACE, 0
            if form and not skipped:
                emphasis_end = max(emphasis_end, end) if form & v.EMPHASIS else emphasis_end
                code_end = max(code_end, end) if form & v.CODE else code_end
                formula_end = max(formula_end, end) if form & v.FORMULA else formula_end
                struck_end = max(struck_end, end) if form & v.STRUCK else struck_end
                if form & v.CODE_LINE and pre:
                    follows = events[row - 1, m.EVENT] == m.CLOSES
                    follows = follows and events[events[row - 1, m.PARTNER], m.KIND] & v.CODE_LINE != 0
                    if follows and (size == line_start or text[size - 1] != 10):
                        size, in_word = _put(text, styles, size, 10, 0), 0
                    line_start = size
        between = between if skipped else _after_tag(between, event, form)
        if form & (v.GAP | v.SUPERSCRIPT | v.SUBSCRIPT) and not skipped:
            number = events[start_tag, m.NUMBER]
            if form & v.GAP:
                size, in_word = _put_space(text, styles, size), 0
                for _ in range(number if event == m.OPENS and traits & v.CELL else 0):
                    size = _put_space(text, styles, _put(text, styles, size, BAR, v.ADDED))
            elif event == m.OPENS and number in (lines.MARKED, lines.BRACKETED):
                size = _put(text, styles, size, _CARET if form & v.SUPERSCRIPT else _UNDERSCORE, 0)
                size = _put(text, styles, size, _OPENING, 0) if number == lines.BRACKETED else size
                glued, in_word = True, 0
            elif event == m.CLOSES and number == lines.BRACKETED:
                size, in_word = _put_closing(text, styles, size, m.CLOSING, 1, 0), 0
            elif event == m.CLOSES and 0 < number - lines.LOWERED <= digits and _KINDS[text[size - 1]] & _DIGIT:
                size = _lower_digits(text, styles, size, number - lines.LOWERED)
                digits -= number - lines.LOWERED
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
            size = _put(text, styles, size, 0, 0)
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
            elements[new, KIND], elements[new, NUMBER] = form, events[start_tag, m.NUMBER]
            elements[new, IMAGES] = 0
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
