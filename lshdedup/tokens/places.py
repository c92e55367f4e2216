"""Where each word stands in a text, so that a run of words can be quoted."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.tokens.forms import normalised
from lshdedup.tokens.table import CLASS_SHIFT, CODE_POINTS, CONTINUES, EXPANDS, IGNORED, LETTER, POINT_MASK, SEPARATOR
from lshdedup.tokens.words import TABLE


def word_places(text: str, words: int) -> tuple[str, NDArray[np.int32]]:
    """(words, 2) the start and end of each word of a text that has so many, and the text that those point into.

    That is the given text, unless composing its characters changes its words, as it does for a kana and a loose mark.
    """
    places = np.zeros((words, 2), np.int32)
    if _place(_points(text), TABLE, places) != words:
        text = normalised("NFKC", text.encode("utf-8", "replace"))
        _place(_points(text), TABLE, places)
    return text, places


def _points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)


@kernel
def _place(points: NDArray[np.uint32], table: NDArray[np.uint32], places: NDArray[np.int32]) -> int:
    """Count the words, and write the places of as many as fit."""
    count, before = 0, SEPARATOR
    for at in range(len(points)):
        entry = table[min(points[at], CODE_POINTS - 1)]
        part = entry & POINT_MASK
        if entry & EXPANDS:
            entry = table[part]
        while True:
            kind = entry >> CLASS_SHIFT & 3
            if kind != SEPARATOR and kind != IGNORED:
                if kind != LETTER or before != LETTER:
                    count += 1
                    if count <= len(places):
                        places[count - 1, 0] = at
                if count <= len(places):
                    places[count - 1, 1] = at + 1
            before = before if kind == IGNORED else kind
            if not entry & CONTINUES:
                break
            part += 1
            entry = table[part]
    return count
