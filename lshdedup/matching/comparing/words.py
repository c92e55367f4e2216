"""A text cut into the words that a diff shows, with their case and punctuation."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

SPACE, LETTER, ALONE = 0, 1, 2  # a character of a script without spaces is a word by itself
UNSPACED = (0x0E00, 0x109F), (0x1780, 0x17FF), (0x3000, 0x30FF), (0x3400, 0x9FFF)
CHUNK = 2**15  # characters at a time, which keeps the work in the processor's cache
ODD, HALF = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)


class Words:
    """Slicing gives the text of some words, each with the space that follows it."""

    def __init__(self, text: str) -> None:
        self._text = text
        starts, sums = [], []  # where each word starts, and the sum of the hashes of all characters before it
        last_kind, last_start, total = np.zeros(1, np.uint8), 0, np.zeros(1, np.uint64)
        for at in range(0, len(text), CHUNK):
            points = np.frombuffer(text[at : at + CHUNK].encode("utf-32-le", "surrogatepass"), np.uint32)
            kinds = _kinds().take(points, mode="clip")
            begins = (kinds != SPACE) & ((kinds & np.concatenate([last_kind, kinds[:-1]])) != LETTER)
            places = np.arange(at, at + len(points))
            word_starts = np.maximum.accumulate(np.maximum(places * begins, last_start))
            hashes = _mixed((places - word_starts).view(np.uint64) << HALF | points) * (kinds != SPACE)
            running = np.concatenate([total, hashes]).cumsum()
            found = np.flatnonzero(begins)
            starts.append(found + at)
            sums.append(running[found])
            last_kind, last_start, total = kinds[-1:], word_starts[-1], running[-1:]
        self._starts = np.concatenate([*starts, [len(text)]])
        del starts
        self.hashes: NDArray[np.uint64] = np.diff(np.concatenate([*sums, total]))

    def __len__(self) -> int:
        return len(self.hashes)

    def __getitem__(self, words: slice) -> str:
        return self._text[self._starts[words.start] : self._starts[words.stop]]


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values += ODD
    for _ in range(2):
        values *= ODD
        values ^= values >> HALF
    return values


@cache
def _kinds() -> NDArray[np.uint8]:
    """By code point. The last entry stands for all higher ones."""
    kinds = np.full(UNSPACED[-1][1] + 2, LETTER, np.uint8)
    for first, last in UNSPACED:
        kinds[first : last + 1] = ALONE
    kinds[np.strings.isspace(np.arange(len(kinds), dtype=np.uint32).view("U1"))] = SPACE
    return kinds
