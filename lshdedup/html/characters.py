"""Read the characters of regular markup."""

from lshdedup.compiled import inlined, kernel
from lshdedup.html import markup as m
from lshdedup.html.vocabulary import Bytes, signed

AMPERSAND = ord("&")


@inlined
def read_entity(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The byte that `&amp;`, `&lt;`, `&gt;`, `&quot;` or `&nbsp;` stands for, and the entity's length."""
    first = markup[at + 1] if at + 3 < stop else 0
    if first == 108 or first == 103:
        return (m.LT if first == 108 else m.GT), 4
    if first == 110 or first == 113:
        return (m.SPACE if first == 110 else m.QUOTE), 6
    return AMPERSAND, (5 if first == 97 else 1)


@inlined
def read_character(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code point that starts at `at`, and its length in UTF-8."""
    length = min(2 + (markup[at] >= 0xE0) + (markup[at] >= 0xF0), stop - at)
    point = signed(markup[at]) & (0x7F >> length)
    for offset in range(1, length):
        point = point << 6 | (signed(markup[at + offset]) & 0x3F)
    return min(point, 0x10FFFF), length


@inlined
def is_wide_space(point: int) -> bool:
    return 0x2000 <= point <= 0x200A or point in (0x85, 0xA0, 0x1680, 0x2028, 0x2029, 0x202F, 0x205F, 0x3000)


@inlined
def read_point(markup: Bytes, at: int, stop: int) -> tuple[int, int]:
    """The code point of the character or entity at `at`, with a space for any blank, and its length."""
    if markup[at] == AMPERSAND:
        return read_entity(markup, at, stop)
    point, length = read_character(markup, at, stop) if markup[at] >= 128 else (signed(markup[at]), 1)
    return (m.SPACE if point <= m.SPACE or is_wide_space(point) else point), length


@kernel
def skip_blanks(markup: Bytes, at: int, stop: int) -> int:
    while at < stop:
        point, length = read_point(markup, at, stop)
        if point != m.SPACE:
            break
        at += length
    return min(at, stop)
