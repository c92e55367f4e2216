"""The words of a text that another text has too, and those that it lacks."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.tokens import hash_words, word_places
from lshdedup.web.cutting import both_ends
from lshdedup.web.views import Excerpt

RUN_WORDS = 5  # a word counts as shared if it lies in a shared run of so many
CONTEXT_CHARACTERS = 200
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Words = NDArray[np.uint64]


def covered(words: Words, other: Words) -> NDArray[np.bool_]:
    """Which words lie in a run that the other text has. A text shorter than a run counts as one."""
    length = max(1, min(RUN_WORDS, len(words), len(other)))
    starts, shared = np.flatnonzero(np.isin(_runs(words, length), _runs(other, length))), np.zeros(len(words), np.bool_)
    shared[starts[:, None] + np.arange(length)] = True
    return shared


def split(text: str, other: Words, shared: bool) -> list[str]:
    """The text in parts. Those at odd places are the passages that the other text has too, or else that it lacks."""
    words = hash_words(text)
    edges = np.flatnonzero(np.diff(covered(words, other) == shared, prepend=False, append=False))
    text, places = word_places(text, len(words))
    cuts = np.column_stack([places[edges[::2], 0], places[edges[1::2] - 1, 1]]).ravel().tolist()
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def marked(text: str, other: Words) -> list[Excerpt]:
    """The shared parts of a text, each with a little of the text around it. Empty if there are none."""
    parts, stretches = split(text, other, shared=True), list[Excerpt]()
    for at, part in enumerate(parts if parts[1:] else []):
        ends = CONTEXT_CHARACTERS * (at > 0), CONTEXT_CHARACTERS * (at < len(parts) - 1)  # those that touch a passage
        stretches.append(Excerpt("shared", part) if at % 2 else Excerpt("plain", both_ends(part, *ends)))
    return stretches


def _runs(words: Words, length: int) -> Words:
    """A hash of the run of words that starts at each place."""
    runs = np.zeros(max(0, len(words) - length + 1), np.uint64)
    for step in range(length):
        runs = (runs ^ runs >> np.uint64(29) ^ words[step : step + len(runs)]) * MULTIPLIER
    return runs
