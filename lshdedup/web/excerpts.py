"""The parts of a text that are shown: cut to size between words, or marked by what another text has too."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.comparing.diffs import Hashes, Piece, phrase_hashes
from lshdedup.tokens import hash_words, word_places
from lshdedup.web.views import Excerpt

LAST_WORD = re.compile(r"\s+\S{0,30}\Z")
FIRST_WORD = re.compile(r"\A\S{0,30}\s+")
PIECE_COST = 30  # the JSON around a piece's text
RUN_WORDS = 5  # a word counts as shared if it lies in a shared run of so many
CONTEXT_CHARACTERS = 200


def both_ends(text: str, head: int, tail: int | None = None) -> str:
    """About so many characters of its start, and as many or `tail` of its end."""
    tail = head if tail is None else tail
    if len(text) <= head + tail:
        return text
    return f"{LAST_WORD.sub('', text[:head])} … {FIRST_WORD.sub('', text[len(text) - tail :])}"


def excerpts(pieces: Sequence[Piece | Excerpt], room: int) -> tuple[list[Excerpt], bool]:
    """As much as fits in so many characters, and whether any is left out. No long piece crowds out the next."""
    whole = [Excerpt(piece.kind, piece.text) for piece in pieces]
    if sum(len(piece.text) + PIECE_COST for piece in whole) <= room:
        return whole, False
    shown, each_end = list[Excerpt](), room // 8
    for piece in whole:
        if room <= 0 and piece.kind != "added":  # which stays with the words that it replaces
            return [*shown, Excerpt("gap", " … ")], True
        shown.append(Excerpt(piece.kind, both_ends(piece.text, each_end)))
        room -= len(shown[-1].text) + PIECE_COST
    return shown, shown != whole


def covered(words: Hashes, other: Hashes) -> NDArray[np.bool_]:
    """Which words lie in a run that the other text has. A text shorter than a run counts as one."""
    length = max(1, min(RUN_WORDS, len(words), len(other)))
    starts = np.flatnonzero(np.isin(phrase_hashes(words, length), phrase_hashes(other, length)))
    shared = np.zeros(len(words), np.bool_)
    shared[starts[:, None] + np.arange(length)] = True
    return shared


def split(text: str, other: Hashes, shared: bool) -> list[str]:
    """The text in parts. Those at odd places are the passages that the other text has too, or else that it lacks."""
    words = hash_words(text)
    edges = np.flatnonzero(np.diff(covered(words, other) == shared, prepend=False, append=False))
    text, places = word_places(text, len(words))
    cuts = np.column_stack([places[edges[::2], 0], places[edges[1::2] - 1, 1]]).ravel().tolist()
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)], strict=True)]


def marked(text: str, other: Hashes) -> list[Excerpt]:
    """The shared parts of a text, each with a little of the text around it. Empty if there are none."""
    parts, stretches = split(text, other, shared=True), list[Excerpt]()
    for at, part in enumerate(parts if parts[1:] else []):
        ends = CONTEXT_CHARACTERS * (at > 0), CONTEXT_CHARACTERS * (at < len(parts) - 1)  # those that touch a passage
        stretches.append(Excerpt("shared", part) if at % 2 else Excerpt("plain", both_ends(part, *ends)))
    return stretches
