"""Copy text, with its entities resolved and only the five of regular markup written."""

from lshdedup.compiled import inlined, kernel
from lshdedup.html.direct import names as n
from lshdedup.html.direct.writer import GT, LT, NeedsTree, byte_at, spelled, write
from lshdedup.html.vocabulary import Bytes
from lshdedup.tokens.vectors import WIDTH, copy_bytes, lowest_bit, matching_bytes

AMPERSAND, QUOTE, HASH, SEMICOLON, EQUALS, SMALL_X = b'&"#;=x'
NO_BREAK_SPACE = 0xA0
LATIN_LEAD = 0xC2  # the first byte of that space in UTF-8
LONGEST_ENTITY, LONGEST_OLD_ENTITY = 31, 6  # the old ones need no semicolon
_AMP, _LT, _GT, _QUOT, _NBSP = map(spelled, ("&amp;", "&lt;", "&gt;", "&quot;", "&nbsp;"))


@inlined
def find(html: Bytes, at: int, byte: int) -> int:
    """The next place of that byte or of a NUL, with which the page ends."""
    while True:
        found = lowest_bit(matching_bytes(html, at, (byte, 0)))
        if found < WIDTH:
            return at + found
        at += WIDTH


@inlined
def is_letter(byte: int) -> bool:
    return 97 <= byte | 32 <= 122


@inlined
def _is_letter_or_digit(byte: int) -> bool:
    return is_letter(byte) or 48 <= byte <= 57


@inlined
def copy_text(html: Bytes, at: int, stop: int, entities: n.Names, in_value: bool, out: Bytes, size: int) -> int:
    """Returns the new size. `in_value` is for an attribute's value."""
    while at < stop:
        copy_bytes(html, at, out, size)
        plain = lowest_bit(matching_bytes(html, at, (AMPERSAND, LT, GT, LATIN_LEAD, QUOTE if in_value else LT)))
        if at + plain >= stop:
            return size + stop - at
        at, size = at + plain, size + plain
        if plain < WIDTH:
            at, size = _copy_character(html, at, entities, in_value, out, size)
    return size


@kernel
def _copy_character(html: Bytes, at: int, entities: n.Names, in_value: bool, out: Bytes, size: int) -> tuple[int, int]:
    """Returns `at` and `size` anew."""
    points, stop = byte_at(html, at), at + 1
    if points == LATIN_LEAD:
        points, stop = byte_at(html, at + 1), at + 2
    elif points == AMPERSAND and byte_at(html, at + 1) == HASH:
        points, stop = _read_number(html, at + 1)
    elif points == AMPERSAND:
        points, stop = _read_entity(html, at + 1, entities, in_value)
    while points:
        size = write(out, size, _spelling(points & (1 << n.POINT_BITS) - 1, in_value))
        points >>= n.POINT_BITS
    return stop, size


@kernel
def _read_entity(html: Bytes, start: int, entities: n.Names, in_value: bool) -> tuple[int, int]:
    """What follows an ampersand means, and where that ends. If it is no entity, the ampersand means itself."""
    points, stop, at, name = AMPERSAND, start, start, 0
    while at < start + LONGEST_ENTITY and _is_letter_or_digit(byte_at(html, at)):
        name, at = n.mix(name, byte_at(html, at)), at + 1
        after = byte_at(html, at)
        found = n.look_up(entities, n.mix(name, after)) if after == SEMICOLON else 0
        if found:
            return found, at + 1
        found = n.look_up(entities, name) if at - start <= LONGEST_OLD_ENTITY else 0
        if found:
            goes_on = in_value and (after == EQUALS or _is_letter_or_digit(after))  # as in `?a=1&copy=2`
            points, stop = (AMPERSAND, start) if goes_on else (found, at)
    return points, stop


@kernel
def _read_number(html: Bytes, start: int) -> tuple[int, int]:
    is_hex = byte_at(html, start + 1) | 32 == SMALL_X
    at, point = start + 1 + is_hex, 0
    while point <= 0x10FFFF:
        byte = byte_at(html, at)
        if not (48 <= byte <= 57 or (is_hex and 97 <= byte | 32 <= 102)):
            break
        at, point = at + 1, point * (16 if is_hex else 10) + (byte & 15) + (9 if byte > 57 else 0)
    if at == start + 1 + is_hex:
        return AMPERSAND, start
    if point == 0 or 0x80 <= point <= 0x9F or 0xD800 <= point <= 0xDFFF or point > 0x10FFFF:
        raise NeedsTree("a number that stands for another character")
    return point, at + (byte_at(html, at) == SEMICOLON)


@kernel
def _spelling(point: int, in_value: bool) -> int:
    """A character as `write` takes it: as an entity or in UTF-8."""
    if point in (AMPERSAND, NO_BREAK_SPACE):
        return _AMP if point == AMPERSAND else _NBSP
    if point in (LT, GT):
        return _LT if point == LT else _GT
    if point < 0x80:
        return _QUOT if point == QUOTE and in_value else point
    spelling, lead, room = 0, 0x80, 0x40
    while point >= room:
        spelling, point = spelling << 8 | 0x80 | point & 0x3F, point >> 6
        lead, room = lead | room, room >> 1
    return spelling << 8 | lead | point
