"""The passages that two pages share, marked in the text of each."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.settings import PASSAGE_WORDS
from lshdedup.tokens import hash_words, word_places
from lshdedup.web.cutting import ending, opening
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Shared, Stretch

CONTEXT_CHARACTERS = 200
MOST_CHARACTERS = 200_000  # of each page
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def shared_passages(a: ShownPage, b: ShownPage) -> Shared:
    if a.texts is None or b.texts is None:
        return Shared(a.side, b.side, None, None)
    texts = a.texts["main"], b.texts["main"]
    words = [hash_words(text) for text in texts]
    first, second = map(_runs, words)
    starts = np.flatnonzero(np.isin(first, second)), np.flatnonzero(np.isin(second, first))
    return Shared(a.side, b.side, *map(_marked, texts, map(len, words), starts))


def _runs(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of the run of words that starts at each place."""
    runs = np.zeros(max(0, len(words) - PASSAGE_WORDS + 1), np.uint64)
    for step in range(PASSAGE_WORDS):
        runs = (runs ^ runs >> np.uint64(29) ^ words[step : step + len(runs)]) * MULTIPLIER
    return runs


def _marked(text: str, words: int, starts: NDArray[np.int64]) -> list[Stretch]:
    """The runs that start at these words, each with a little of the text around it."""
    text, places = word_places(text, words)
    passages = np.split(starts, np.flatnonzero(np.diff(starts) > PASSAGE_WORDS) + 1) if len(starts) else []
    stretches: list[Stretch] = []
    done, room = 0, MOST_CHARACTERS
    for passage in passages:
        start = max(done, places.item(passage[0], 0))
        stop = min(places.item(passage[-1] + PASSAGE_WORDS - 1, 1), start + room)
        stretches += [*_between(text[done:start], after=done > 0, before=True), Stretch("shared", text[start:stop])]
        done, room = stop, room - (stop - start) - 2 * CONTEXT_CHARACTERS
        if room <= 0:
            return [*stretches, Stretch("gap", " … (cut short here)")]
    return stretches + _between(text[done:], after=True, before=False)


def _between(text: str, after: bool, before: bool) -> list[Stretch]:
    """Of the text after a passage or before one, the end that touches it."""
    if len(text) <= (after + before) * CONTEXT_CHARACTERS:
        return [Stretch("plain", text)] if text else []
    head, tail = Stretch("plain", opening(text, CONTEXT_CHARACTERS)), Stretch("plain", ending(text, CONTEXT_CHARACTERS))
    return [head] * after + [Stretch("gap", " … ")] + [tail] * before
