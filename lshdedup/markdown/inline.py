"""Write one block as Markdown: its emphasis, code and formulas, and a backslash wherever text would read as markup."""

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.characters import read_character
from lshdedup.html.vocabulary import Bytes, signed
from lshdedup.tokens import LETTER, UNSPACED

PARAGRAPH, ROW, LISTING = 0, 7, 8  # a block's form; 1 to 6 are headings
NEW_LINE, NEW_CELL, SPACE = b"\n\t "  # a piece has the first for a <br>, and the second between two cells
BACKSLASH, STAR, UNDERSCORE, TICK, TILDE, DOLLAR, BAR, HASH, AMPERSAND, SEMICOLON = b"\\*_`~$|#&;"
LT, GT, LEFT, RIGHT, OPENING, CLOSING, COLON, DASH, PLUS, EQUALS, DOT, AT = b"<>[]():-+=.@"
_VERBATIM, _EMPHASES = v.CODE | v.FORMULA, v.BOLD | v.EMPHASIS
# What a block holds that makes some character risky in all of it.
_TILDES, _DOLLARS, _ADDRESS, _DEFINITION = 1, 2, 4, 8
LONGEST_ENTITY = 33

_ALPHANUMERIC = np.array([byte < 128 and chr(byte).isalnum() for byte in range(256)])
_RISKY = np.array([byte in b"\\*_`~$|#&<]" for byte in range(256)])


@kernel
def settle_styles(text: Bytes, styles: Bytes) -> int:
    """Give each run of code or TeX one style, and return the most bytes that the page's pieces can have."""
    runs = 1
    for at in range(1, len(text)):
        if styles[at] & _VERBATIM and styles[at] & _VERBATIM == styles[at - 1] & _VERBATIM and text[at - 1]:
            styles[at] = styles[at - 1]
        runs += styles[at] != styles[at - 1] or text[at] == 0
    return 3 * len(text) + 16 * runs


@kernel
def write_block(text: Bytes, styles: Bytes, form: int, classes: Bytes, out: Bytes, size: int) -> int:
    """Write it at out[size:], and return where it ends."""
    risks, start = _find_risks(text, styles), 0
    for at in range(len(text) + 1):
        if at == len(text) or text[at] == 0:
            size = _write_line(text[start:at], styles[start:at], form, risks, classes, out, size)
            size, start = _put(out, size, NEW_LINE if form == PARAGRAPH else SPACE, at < len(text)), at + 1
    return size


@inlined
def _put(out: Bytes, size: int, byte: int, count: int) -> int:
    for offset in range(count):
        out[size + offset] = byte
    return size + count


@inlined
def _byte(text: Bytes, at: int) -> int:
    """Outside the line, a space."""
    return max(SPACE, signed(text[at])) if 0 <= at < len(text) else SPACE


@inlined
def _is_digit(byte: int) -> bool:
    return 48 <= byte <= 57


@kernel
def _find_risks(text: Bytes, styles: Bytes) -> int:
    """One `~` strikes nothing out, and `$5 or $6` is no formula, since one ends after a sign and before no digit."""
    tildes = dollars = risks = 0
    for at in range(len(text)):
        byte = text[at]
        if styles[at] & v.FORMULA:
            risks |= _DOLLARS
        elif byte == DOLLAR:
            risks |= _DOLLARS if dollars and _byte(text, at - 1) > SPACE and not _is_digit(_byte(text, at + 1)) else 0
            dollars += 1
        elif byte == AT:
            risks |= _ADDRESS
        elif byte == RIGHT and _byte(text, at + 1) == COLON:
            risks |= _DEFINITION
        tildes += byte == TILDE
    return risks | (_TILDES if tildes > 1 else 0)


@kernel
def _write_line(text: Bytes, styles: Bytes, form: int, risks: int, classes: Bytes, out: Bytes, size: int) -> int:
    at = run_end = stars = signed(0)  # `stars` are open until `run_end`
    while at < len(text) and text[at] <= SPACE:
        at += 1
    first, closed_at = at, -1
    starts_markup = _find_leading_mark(text, at, risks) if form == PARAGRAPH else -1
    wanted = v.EMPHASIS if PARAGRAPH < form < ROW else _EMPHASES  # a heading is bold already
    while at < len(text):
        byte, style = signed(text[at]), signed(styles[at])
        if style & wanted and at >= run_end and byte > SPACE:
            run_end = _end_of_emphasis(text, styles, at, wanted)
            if at != closed_at and _can_part(text, styles, at, at - 1, classes) & _can_part(
                text, styles, run_end - 1, run_end, classes
            ):
                stars = 2 * (style & wanted & v.BOLD != 0) + (style & v.EMPHASIS != 0)
                size, starts_markup = _put(out, size, STAR, stars), -1 if at == first else starts_markup
        if byte <= SPACE:
            out[size], size, at = SPACE, size + 1, at + 1
        elif style & _VERBATIM:
            stop = end = at + 1
            while stop < len(text) and styles[stop] == style:
                stop, end = stop + 1, stop + 1 if text[stop] > SPACE else end
            is_all = form == PARAGRAPH and at == first and end == len(text) and not stars
            size, at = _write_verbatim(text[at:end], style, form, is_all, out, size), end
        elif style == v.ADDED:
            out[size], size, at = NEW_CELL if byte == BAR else byte, size + 1, at + 1
        else:
            if at == starts_markup or (_RISKY[byte] and _reads_as_markup(text, styles, at, form, risks)):
                size = _put(out, size, BACKSLASH, 1)
            out[size], size, at = byte, size + 1, at + 1
        if stars and at >= run_end:
            size, stars, closed_at = _put(out, size, STAR, stars), 0, at
    return size


@kernel
def _find_leading_mark(text: Bytes, at: int, risks: int) -> int:
    """The place of the sign that would make a line a heading, an item, a quote, a rule or a part of a table, or -1."""
    byte, after, end = _byte(text, at), _byte(text, at + 1), at
    while _is_digit(_byte(text, end)):
        end += 1
    if end > at:
        return end if _byte(text, end) in (DOT, CLOSING) and _byte(text, end + 1) == SPACE else -1
    if byte == LEFT:
        is_box = after in (SPACE, 88, 120) and _byte(text, at + 2) == RIGHT  # as in `[x]`
        return at if is_box or risks & _DEFINITION else -1
    if byte in (PLUS, HASH) or (byte == DASH and after == SPACE):
        return at if after in (SPACE, HASH) else -1
    if byte in (DASH, EQUALS, COLON):
        while end < len(text) and _byte(text, end) in (DASH, EQUALS, COLON, BAR, SPACE):
            end += 1
        return at if end == len(text) else -1
    return at if byte in (GT, BAR, STAR) else -1


@kernel
def _reads_as_markup(text: Bytes, styles: Bytes, at: int, form: int, risks: int) -> bool:
    byte, before, after = text[at], _byte(text, at - 1), _byte(text, at + 1)
    word_follows = _ALPHANUMERIC[after] and styles[at + 1] == styles[at]
    if byte == BACKSLASH:
        return not word_follows
    if byte == UNDERSCORE:
        return not (word_follows and _ALPHANUMERIC[before] and styles[at - 1] == styles[at])
    if byte == STAR:
        return before != SPACE or after != SPACE or styles[at] != 0
    if byte == LT:
        return after != SPACE and (risks & _ADDRESS != 0 or not (_is_digit(after) or after in (EQUALS, DASH, LT)))
    if byte == AMPERSAND:
        end = at + 1 + (after == HASH)
        while end < at + LONGEST_ENTITY and _ALPHANUMERIC[_byte(text, end)]:
            end += 1
        return end > at + 1 and _byte(text, end) == SEMICOLON
    if byte == HASH:
        return PARAGRAPH < form < ROW and before == SPACE and after in (SPACE, HASH)
    if byte in (TILDE, DOLLAR):
        return risks & (_TILDES if byte == TILDE else _DOLLARS) != 0
    return byte == TICK or (byte == BAR and form == ROW) or (byte == RIGHT and after == OPENING)


@inlined
def _end_of_emphasis(text: Bytes, styles: Bytes, at: int, wanted: int) -> int:
    style, end = styles[at] & wanted, at
    while at < len(text) and (text[at] <= SPACE or styles[at] & wanted == style):
        at, end = at + 1, at + 1 if text[at] > SPACE else end
    return end


@kernel
def _can_part(text: Bytes, styles: Bytes, inner: int, outer: int, classes: Bytes) -> bool:
    """Whether a `*` between two characters would count as emphasis, and split no word."""
    byte = _byte(text, outer)
    if byte < 128 and not _ALPHANUMERIC[byte]:
        return True
    point = _point_at(text, outer)
    if 0x2010 <= point <= 0x2027 or 0x3001 <= point <= 0x3003 or point in (0xAB, 0xBB, 0xFF0C, 0xFF1A, 0xFF08, 0xFF09):
        return True  # the common dashes, quotes and stops outside ASCII
    return (
        classes[_point_at(text, inner)] == UNSPACED
        and classes[point] in (LETTER, UNSPACED)
        and not styles[inner] & _VERBATIM
    )


@inlined
def _point_at(text: Bytes, at: int) -> int:
    """The character that has a byte at this place."""
    while at and text[at] & 0xC0 == 0x80:
        at -= 1
    return read_character(text, at, len(text))[0] if text[at] >= 128 else signed(text[at])


@kernel
def _write_verbatim(text: Bytes, style: int, form: int, is_all: bool, out: Bytes, size: int) -> int:
    """Code between more backticks than it holds, or TeX between dollars: two if it is all of its line."""
    is_code, run, longest = style & v.CODE != 0, 0, 0
    for byte in text:
        run = run + 1 if byte == TICK else 0
        longest = max(longest, run)
    mark, count = (TICK, longest + 1) if is_code else (DOLLAR, 1 + is_all)
    padding = signed(is_code and (text[0] == TICK or text[-1] == TICK))
    size = _put(out, _put(out, size, mark, count), SPACE, padding)
    for at in range(len(text)):
        byte, after = _byte(text, at), _byte(text, at + 1)
        size = _put(out, _put(out, size, BACKSLASH, byte == BAR and form == ROW), byte, 1)
        # TeX disregards the space, and a reader that knows no formulas then finds no tag or link in one.
        if not is_code and ((byte == LT and after != SPACE) or (byte == RIGHT and after == OPENING)):
            size = _put(out, size, SPACE, 1)
    return _put(out, _put(out, size, SPACE, padding), mark, count)
