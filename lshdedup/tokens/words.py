"""Hashing words in two vector passes: fold a text so that each separator is a zero byte, then hash the runs."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.tokens.forms import normalised
from lshdedup.tokens.symbols import find_symbols, symbol_byte
from lshdedup.tokens.table import (
    CLASS_SHIFT,
    CODE_POINTS,
    COMPOSES,
    CONTINUES,
    EXPANDS,
    IGNORED,
    POINT_MASK,
    SEPARATOR,
    UNSPACED,
    load,
)
from lshdedup.tokens.vectors import WIDTH, copy_bytes, eight_bytes, fold_ascii, lowest_bit, nonzero_bytes

TABLE = load()
SLACK = 18 * 5 + 3 * WIDTH  # the longest expansion of one character, and the reach of a vector
NEEDS_NFKC, NEEDS_ROOM = -1, -2


class Tokens(NamedTuple):
    """Of m texts, end to end."""

    words: NDArray[np.uint64]  # a hash of each
    offsets: NDArray[np.int64]  # (m + 1) into words
    symbols: NDArray[np.int64]  # see symbols.py
    symbol_offsets: NDArray[np.int64]  # (m + 1)


def hash_texts(texts: list[bytes]) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """A hash for each word of m UTF-8 texts, and the (m + 1) offsets that part them."""
    return tokenise(texts)[:2]


def tokenise(texts: list[bytes]) -> Tokens:
    data, bounds = _joined(texts)
    offsets, symbol_offsets = np.zeros((2, len(texts) + 1), np.int64)
    folded = np.empty((2, 2 * max(map(len, texts), default=0) + SLACK), np.uint8)
    words = np.empty(len(data) // 4 + folded.size // 4, np.uint64)
    symbols = np.empty(2 * len(words), np.int64)
    done, composed = 0, None
    while done < len(texts):
        found = Tokens(words, offsets[done:], symbols, symbol_offsets[done:])
        source, starts = composed or (data, bounds[done:])
        count, need = hash_into(source, starts, TABLE, composed is not None, folded, *found)
        done += count
        if need == NEEDS_NFKC:
            composed = _joined([normalised("NFKC", texts[done]).encode()])
        elif need == NEEDS_ROOM:
            folded = np.empty((2, folded.size), np.uint8)
            words, symbols = _doubled(words, offsets[done]), _doubled(symbols, symbol_offsets[done])
        else:
            composed = None
    return Tokens(words[: offsets[-1]], offsets, symbols[: symbol_offsets[-1]], symbol_offsets)


def _doubled(array: NDArray[Any], filled: int) -> NDArray[Any]:
    larger = np.empty(2 * len(array), array.dtype)
    larger[:filled] = array[:filled]
    return larger


def _joined(texts: list[bytes]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    bounds = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
    return np.frombuffer(b"".join([*texts, bytes(WIDTH)]), np.uint8), bounds


@inlined
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a one-to-one scramble of 64 bits that keeps 0 as 0."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@kernel
def hash_into(
    data: NDArray[np.uint8],  # m texts end to end, then WIDTH more bytes
    bounds: NDArray[np.int64],  # (m + 1) into data
    table: NDArray[np.uint32],
    normalised: bool,
    room: NDArray[np.uint8],  # (2, k) for one text
    words: NDArray[np.uint64],  # out, from offsets[0]
    offsets: NDArray[np.int64],  # out (m + 1)
    symbols: NDArray[np.int64],  # out, from symbol_offsets[0]
    symbol_offsets: NDArray[np.int64],  # out (m + 1)
) -> tuple[int, int]:
    """Returns how many texts are done, and what the next one needs, or 0."""
    folded, between = room[0], room[1]
    for text in range(len(bounds) - 1):
        length = _fold(data, bounds[text], bounds[text + 1], table, normalised, folded, between)
        if length < 0:
            return text, length
        count = offsets[text]
        if count + length // 2 + 1 > len(words) or symbol_offsets[text] + length > len(symbols):
            return text, NEEDS_ROOM
        before = np.uint64(0)
        for block in range(0, length, WIDTH):
            letters = nonzero_bytes(folded, block)
            starts, before = letters & ~(letters << np.uint64(1) | before), letters >> np.uint64(63)
            while starts:
                words[np.uint64(count)] = _hash_word(folded, block + lowest_bit(starts))
                count += 1
                starts &= starts - np.uint64(1)
        offsets[text + 1] = count
        symbol_offsets[text + 1] = find_symbols(folded, between, length, symbols, symbol_offsets[text])
    return len(bounds) - 1, 0


@inlined
def _until_zero(chunk: np.uint64) -> np.uint64:
    """The bytes before the first zero byte."""
    zeros = (chunk - np.uint64(0x0101010101010101)) & ~chunk & np.uint64(0x8080808080808080)
    return chunk & (zeros ^ (zeros - np.uint64(1)))


@inlined
def _hash_word(folded: NDArray[np.uint8], at: int) -> np.uint64:
    """Up to 15 bytes take no branch, which a processor could not predict."""
    head = _until_zero(eight_bytes(folded, at))
    tail = _until_zero(eight_bytes(folded, at + 8)) & (np.uint64(0) - np.uint64(head >> np.uint64(56) != 0))
    word = head + mix(tail)
    while tail >> np.uint64(56):
        at += 8
        tail = _until_zero(eight_bytes(folded, at + 8))
        word = mix(word) + tail
    return word


@inlined
def _fold(
    data: NDArray[np.uint8],
    at: int,
    stop: int,
    table: NDArray[np.uint32],
    normalised: bool,
    folded: NDArray[np.uint8],
    between: NDArray[np.uint8],  # out: where `folded` has a zero, a byte for what stood there
) -> int:
    """Write a text's folded letters, with zeros between words and after the end. Returns the length, or a need."""
    to = 0
    while at < stop:
        if to + SLACK > len(folded):
            return NEEDS_ROOM
        byte = data[np.uint64(at)]
        if byte < 0x80:
            copy_bytes(data, at, between, to)
            run = min(lowest_bit(fold_ascii(data, at, folded, to)), stop - at)
            at, to = at + run, to + run
            continue
        more = 1 if byte < 0xE0 else 2 if byte < 0xF0 else 3
        point = byte & (0x3F >> more)
        for step in range(1, more + 1):
            point = point << 6 | data[np.uint64(at + step)] & 0x3F
        at += more + 1
        entry = table[np.uint64(min(point, CODE_POINTS - 1) if at <= stop else 0)]
        if entry & COMPOSES and not normalised:
            return NEEDS_NFKC
        place = entry & POINT_MASK
        if entry & EXPANDS:
            entry = table[place]
        while True:
            kind, point = entry >> CLASS_SHIFT & 3, entry & POINT_MASK
            if kind in (SEPARATOR, UNSPACED):
                folded[np.uint64(to)] = 0
                between[np.uint64(to)] = symbol_byte(point) if kind == SEPARATOR else 32
                to += 1
            if kind not in (SEPARATOR, IGNORED):  # one byte for ASCII, and three with the high bit set for the rest
                folded[np.uint64(to)] = point if point < 0x80 else 0x80 | point & 0x7F
                folded[np.uint64(to + 1)] = 0x80 | point >> 7 & 0x7F
                folded[np.uint64(to + 2)] = 0x80 | point >> 14
                folded[np.uint64(to + 3)], between[np.uint64(to + 3)] = 0, 32
                to += 1 if point < 0x80 else 4 if kind == UNSPACED else 3
            if not entry & CONTINUES:
                break
            place += 1
            entry = table[place]
    folded[to : to + WIDTH + 16] = 0
    between[to : to + WIDTH] = 32
    return to
