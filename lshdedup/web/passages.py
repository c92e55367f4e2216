"""The words of a text that another text has too, and those that it lacks."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.tokens import hash_words, word_places
from lshdedup.web.cutting import ending, opening
from lshdedup.web.views import Excerpt

RUN_WORDS = 5  # a word counts as shared if it lies in a shared run of so many
CONTEXT_CHARACTERS = 200
MOST_CHARACTERS = 200_000  # of each page
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Words = NDArray[np.uint64]


def covered(words: Words, other: Words) -> NDArray[np.bool_]:
    """Which words lie in a run that the other text has. A text shorter than a run counts as one."""
    length = max(1, min(RUN_WORDS, len(words), len(other)))
    starts, shared = np.flatnonzero(np.isin(_runs(words, length), _runs(other, length))), np.zeros(len(words), np.bool_)
    shared[starts[:, None] + np.arange(length)] = True
    return shared


def passages(text: str, other: Words, shared: bool) -> list[str]:
    """The parts of a text that the other text has too, or else those that it lacks."""
    text, spans = _spans(text, other, shared)
    return [text[start:stop] for start, stop in spans]


def marked(text: str, other: Words) -> list[Excerpt]:
    """The shared parts of a text, each with a little of the text around it. Empty if there are none."""
    text, spans = _spans(text, other, shared=True)
    stretches: list[Excerpt] = []
    done, room = 0, MOST_CHARACTERS
    for start, stop in spans:
        start, stop = max(done, start), min(stop, start + room)
        stretches += [*_between(text[done:start], after=done > 0, before=True), Excerpt("shared", text[start:stop])]
        done, room = stop, room - (stop - start) - 2 * CONTEXT_CHARACTERS
        if room <= 0:
            return [*stretches, Excerpt("gap", " … (cut short here)")]
    return stretches and stretches + _between(text[done:], after=True, before=False)


def _spans(text: str, other: Words, shared: bool) -> tuple[str, list[tuple[int, int]]]:
    """The text to quote from, and where each such part starts and stops in it."""
    words = hash_words(text)
    edges = np.flatnonzero(np.diff(covered(words, other) == shared, prepend=False, append=False))
    text, places = word_places(text, len(words))
    return text, list(zip(places[edges[::2], 0].tolist(), places[edges[1::2] - 1, 1].tolist(), strict=True))


def _runs(words: Words, length: int) -> Words:
    """A hash of the run of words that starts at each place."""
    runs = np.zeros(max(0, len(words) - length + 1), np.uint64)
    for step in range(length):
        runs = (runs ^ runs >> np.uint64(29) ^ words[step : step + len(runs)]) * MULTIPLIER
    return runs


def _between(text: str, after: bool, before: bool) -> list[Excerpt]:
    """Of the text after a passage or before one, the end that touches it."""
    if len(text) <= (after + before) * CONTEXT_CHARACTERS:
        return [Excerpt("plain", text)] if text else []
    head, tail = Excerpt("plain", opening(text, CONTEXT_CHARACTERS)), Excerpt("plain", ending(text, CONTEXT_CHARACTERS))
    return [head] * after + [Excerpt("gap", " … ")] + [tail] * before
