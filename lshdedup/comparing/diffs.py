"""Word diffs in bounded time: phrases that stand once in each text anchor it, and difflib fills the short gaps."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

_UNSPACED = "\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff"
WORD = re.compile(rf"(?:[{_UNSPACED}]|[^\s{_UNSPACED}]+)\s*")
PHRASE = 3
GAP_BUDGET = 250_000  # pairs of words that difflib may weigh in one gap; a larger gap shows as replaced
TOTAL_BUDGET = 4_000_000

Run = tuple[int, int, int]  # where it starts in each text, and its length


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]  # a gap stands for unchanged words that are left out
    text: str


def word_diff(a: str, b: str, context: int | None = 8) -> list[Piece]:
    """How to get from `a` to `b`, with `context` unchanged words around each change, or all of them for None."""
    old, new = WORD.findall(a.lstrip()), WORD.findall(b.lstrip())
    pieces = []
    shown = len(old) if context is None else context
    i = j = 0
    runs = _merged(_equal_runs([word.rstrip() for word in old], [word.rstrip() for word in new]))
    for start_old, start_new, length in [*runs, (len(old), len(new), 0)]:
        pieces += [Piece("removed", "".join(old[i:start_old])), Piece("added", "".join(new[j:start_new]))]
        i, j = start_old + length, start_new + length
        same = [max(pair, key=len) for pair in zip(new[start_new:j], old[start_old:i], strict=True)]
        before = 0 if start_old == start_new == 0 else shown
        after = 0 if (i, j) == (len(old), len(new)) else shown
        if context is None or length <= before + after + 2:
            pieces.append(Piece("same", "".join(same)))
        else:
            pieces += [Piece("same", "".join(same[:before])), Piece("gap", "… ")]
            pieces.append(Piece("same", "".join(same[length - after :])))
    return [piece for piece in pieces if piece.text]


def _equal_runs(old: list[str], new: list[str]) -> Iterator[Run]:
    budget = TOTAL_BUDGET
    i = j = 0
    for anchor_old, anchor_new in [*_anchors(old, new), (len(old), len(new))]:
        while i < anchor_old and j < anchor_new and old[i] == new[j]:
            yield i, j, 1
            i, j = i + 1, j + 1
        tail = 0
        while tail < min(anchor_old - i, anchor_new - j) and old[anchor_old - tail - 1] == new[anchor_new - tail - 1]:
            tail += 1
        stop_old, stop_new = anchor_old - tail, anchor_new - tail
        if 0 < (cost := (stop_old - i) * (stop_new - j)) <= min(GAP_BUDGET, budget):
            budget -= cost
            matcher = SequenceMatcher(None, old[i:stop_old], new[j:stop_new])
            yield from ((i + x, j + y, length) for x, y, length in matcher.get_matching_blocks())
        yield stop_old, stop_new, tail
        i, j = anchor_old, anchor_new


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The longest chain, in the order of both texts, of phrases that stand once in each (patience diff)."""
    in_new = _lone_phrases(new)
    pairs = [(place, in_new[phrase]) for phrase, place in _lone_phrases(old).items() if phrase in in_new]
    ends: list[int] = []  # of the best chain of each length, in `new`
    last: list[int] = []  # that chain's last pair
    previous = []
    for number, (_, place) in enumerate(pairs):
        length = bisect_left(ends, place)
        previous.append(last[length - 1] if length else -1)
        ends[length : length + 1], last[length : length + 1] = [place], [number]
    chain, number = [], last[-1] if last else -1
    while number >= 0:
        chain.append(pairs[number])
        number = previous[number]
    return chain[::-1]


def _lone_phrases(words: list[str]) -> dict[tuple[str, ...], int]:
    places: dict[tuple[str, ...], int] = {}
    for place, phrase in enumerate(zip(*(words[offset:] for offset in range(PHRASE)), strict=False)):
        places[phrase] = -1 if phrase in places else place
    return {phrase: place for phrase, place in places.items() if place >= 0}


def _merged(runs: Iterator[Run]) -> list[Run]:
    merged: list[Run] = []
    for i, j, length in runs:
        if merged and (merged[-1][0] + merged[-1][2], merged[-1][1] + merged[-1][2]) == (i, j):
            merged[-1] = (*merged[-1][:2], merged[-1][2] + length)
        elif length:
            merged.append((i, j, length))
    return merged
