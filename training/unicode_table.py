"""Writes the table of each code point's class and folded form, which tokens/classes.pxd describes.

The table ships as a file, so tokens stay the same when a newer Python brings a newer Unicode.
`python -m training.unicode_table` writes it again; a change to it needs a new `Settings.tokeniser`.
"""

import unicodedata

import numpy as np

from lshdedup.tokens.classes import (
    CLASS_SHIFT,
    CODE_POINTS,
    COMPOSES,
    CONTINUES,
    EXPANDS,
    FILE,
    IGNORED,
    LETTER,
    PAGE_POINTS,
    SEPARATOR,
    UNSPACED,
)

UNICODE_VERSION = "14.0.0"

UNSPACED_RANGES = (
    (0x0E00, 0x0FFF),  # Thai, Lao, Tibetan
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x1B00, 0x1B7F),  # Balinese
    (0x3005, 0x312F),  # ideographic marks, kana, Bopomofo
    (0x31A0, 0x31FF),
    (0x3400, 0xA4CF),  # Han, Yi
    (0xA980, 0xA9FF),  # Javanese, Myanmar
    (0xAA60, 0xAADF),  # Myanmar, Tai Viet
    (0xF900, 0xFAFF),  # Han
    (0x1AFF0, 0x1B16F),  # kana
    (0x20000, 0x3FFFF),  # Han
)
# Invisible characters that stand inside words: soft hyphen, joiners, direction marks and variation selectors.
IGNORED_RANGES = (
    (0xAD, 0xAD),
    (0x34F, 0x34F),
    (0x180B, 0x180F),
    (0x200C, 0x200F),
    (0x2060, 0x2060),
    (0xFE00, 0xFE0F),
    (0xFEFF, 0xFEFF),
    (0xE0100, 0xE01EF),
)
PICTOGRAPHS = range(0x1F000, 0x20000)
HANGUL_VOWELS_AND_FINALS = range(0x1160, 0x1200)


def class_of(point: int) -> int:
    category = unicodedata.category(chr(point))
    if any(first <= point <= last for first, last in IGNORED_RANGES):
        return IGNORED
    # A script that a later Unicode adds counts as letters, so that its texts are not all alike.
    if category[0] not in "LMN" and (category != "Cn" or point in PICTOGRAPHS):
        return SEPARATOR
    return UNSPACED if any(first <= point <= last for first, last in UNSPACED_RANGES) else LETTER


def _write() -> None:
    pairs = (unicodedata.decomposition(chr(point)).split() for point in range(CODE_POINTS))
    second_halves = {int(pair[1], 16) for pair in pairs if len(pair) == 2 and not pair[0].startswith("<")}
    second_halves.update(HANGUL_VOWELS_AND_FINALS)
    entries: list[int] = []
    expansions: list[int] = []
    for point in range(CODE_POINTS):
        folded = [ord(part) for part in unicodedata.normalize("NFKC", chr(point)).casefold()]
        parts = [part | class_of(part) << CLASS_SHIFT for part in folded]
        entry = parts[0]
        if len(parts) > 1:
            entry = EXPANDS | max(map(class_of, folded)) << CLASS_SHIFT | (CODE_POINTS + len(expansions))
            expansions += [part | CONTINUES for part in parts[:-1]] + parts[-1:]
        decomposed = unicodedata.normalize("NFKD", chr(point))
        if unicodedata.combining(decomposed[0]) or ord(decomposed[0]) in second_halves:
            entry |= COMPOSES
        entries.append(entry ^ point)
    pages, page_of = np.unique(np.array(entries, np.uint32).reshape(-1, PAGE_POINTS), axis=0, return_inverse=True)
    np.savez_compressed(
        FILE, page_of=page_of.astype(np.uint16), pages=pages, expansions=np.array(expansions, np.uint32)
    )


if __name__ == "__main__":
    if unicodedata.unidata_version != UNICODE_VERSION:
        raise SystemExit(f"The table is of Unicode {UNICODE_VERSION}; run this with Python 3.11.")
    _write()
