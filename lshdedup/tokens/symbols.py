"""The symbols between words that can change their meaning, as in `+5` and `-5`, `C++` and `C#`, or a table of ticks.

Punctuation, quotes, bullets and Markdown's marks are left out, and all dashes are one, since copies of a text differ in
those.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.tokens.vectors import WIDTH, count_bits, lowest_bit, nonzero_bytes, plain_separators

BLOCK_END = 1  # the byte that may part a text into blocks

# An entry stands for the symbols of one gap, or for the end of a block. Its high half counts the words before it.
CODE = 0xFFF  # a hash of the symbols, or 0 if the gap has only tabs
TELLING = 1 << 12  # the words mean something else without them, and not only with other symbols
ENDS_BLOCK = 1 << 13
_TICKED = 1 << 14  # a tick means something else in another cell, so
_PLACED = 16  # the hash this far up, which includes the tabs, takes the place of CODE

# The bytes that stand for symbols beyond ASCII.
_OTHERS, _CURRENCIES, _TICKS = 0x80, 0xD0, 0xF0
_SPACE, _TAB, _NEWLINE, _DASH, _PLUS, _STAR, _HASH, _BANG, _EQUALS, _GREATER, _DOLLAR, _PERCENT = b" \t\n-+*#!=>$%"
_OPENING = ord("(")
_IS_SYMBOL = np.zeros(256, np.bool_)
_IS_SYMBOL[[*b"\t!#$%&*+-/<=>@^|~", *range(0x80, 0x100)]] = True


@inlined
def symbol_byte(point: int) -> int:
    """One byte for a character that is no part of a word."""
    if point < 0x80:
        return point
    if 0x2010 <= point <= 0x2015 or point == 0x2212:
        return _DASH
    if 0xA2 <= point <= 0xA5 or 0x20A0 <= point <= 0x20CF or point == 0x2030:
        return _CURRENCIES + point % 31
    if 0x2713 <= point <= 0x2718 or 0x2610 <= point <= 0x2612 or point in (0x2605, 0x2606, 0x2705, 0x274C, 0x2B50):
        return _TICKS + point % 13
    if 0x2190 <= point <= 0x2BFF or 0x1F000 <= point <= 0x1FAFF or point in (0xAC, 0xB0, 0xB1, 0xD7, 0xF7):
        return _OTHERS + point % 79
    return _SPACE


@kernel
def find_symbols(
    folded: NDArray[np.uint8],  # a text with zeros between its words
    between: NDArray[np.uint8],  # at those zeros, what stood there; spaces after the end
    length: int,
    entries: NDArray[np.int64],  # out
    first: int,
) -> int:
    """Write the entries from `first`, and return where they end."""
    count, words, before = first, 0, np.uint64(0)
    for block in range(0, length, WIDTH):
        letters = nonzero_bytes(folded, block)
        starts, before = letters & ~(letters << np.uint64(1) | before), letters >> np.uint64(63)
        others = ~(letters | plain_separators(between, block))
        while others:
            at, later = block + lowest_bit(others), others & (others - np.uint64(1))
            place = words + count_bits(starts & (others ^ later) - np.uint64(1))
            others, byte = later, between[at]
            flags = _weigh(folded, between, at) if _IS_SYMBOL[byte] else -1
            if byte == BLOCK_END:
                entries[count] = place << 32 | ENDS_BLOCK
                count += 1
            elif flags >= 0:
                if count == first or entries[count - 1] >> 32 != place or entries[count - 1] & ENDS_BLOCK:
                    entries[count] = place << 32
                    count += 1
                entries[count - 1] = _extended(entries[count - 1] | flags, byte)
        words += count_bits(starts)
    return count


@inlined
def _weigh(folded: NDArray[np.uint8], between: NDArray[np.uint8], at: int) -> int:
    """The flags of the symbol at a place, or -1 if it is only typography."""
    byte, after_word, before_word = between[at], at > 0 and folded[at - 1] != 0, folded[at + 1] != 0
    previous, following = between[at - 1] if at and not after_word else 0, 0 if before_word else between[at + 1]
    starts_line = not after_word and (
        previous <= _NEWLINE or (previous == _SPACE and _is_indented(folded, between, at))
    )
    if byte >= _TICKS:
        return TELLING | _TICKED
    if byte >= _CURRENCIES or byte in (_DOLLAR, _PERCENT):
        return TELLING
    if byte == _PLUS:
        return TELLING if after_word or before_word else 0
    if byte == _HASH:
        return TELLING if after_word and not before_word else -1
    if byte == _DASH:
        if not after_word and previous != _DASH and 0x30 <= folded[at + 1] <= 0x39:
            return TELLING  # a minus sign
        return -1 if previous == _DASH or starts_line else 0
    if byte == _STAR:
        is_joined = after_word and (before_word or following in (_OPENING, _EQUALS))
        return 0 if is_joined or (previous == following == _SPACE and not starts_line) else -1
    if byte == _BANG:
        return 0 if following == _EQUALS else -1
    return -1 if byte == _GREATER and starts_line else 0


@inlined
def _is_indented(folded: NDArray[np.uint8], between: NDArray[np.uint8], at: int) -> bool:
    return at < 2 or (folded[at - 2] == 0 and between[at - 2] <= _SPACE)


@inlined
def _extended(entry: int, byte: int) -> int:
    placed = ((entry >> _PLACED & CODE) * 37 + byte) % CODE + 1
    code = placed if entry & _TICKED else entry & CODE if byte == _TAB else ((entry & CODE) * 37 + byte) % CODE + 1
    return entry & ~(CODE | CODE << _PLACED) | placed << _PLACED | code
