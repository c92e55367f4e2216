"""Word diffs in bounded time: phrases that stand once in each text anchor it, and difflib fills the short gaps."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.comparing.words import cut_words

PHRASE = 3
MOST_ANCHORS = 50_000  # the longest are kept; the changes between two of them may then show as one
GAP_BUDGET = 250_000  # pairs of words that difflib may weigh in one gap; a larger gap shows as replaced
TOTAL_BUDGET = 4_000_000
CALL_COST = 100  # what it costs to ask difflib at all, in such pairs
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)

Run = tuple[int, int, int]  # where it starts in each text, and its length
Hashes = NDArray[np.uint64]


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added", "gap"]  # a gap stands for unchanged words that are left out
    text: str


def word_diff(a: str, b: str, context: int | None = 8) -> list[Piece]:
    """How to get from `a` to `b`, with `context` unchanged words around each change, or all of them for None."""

    def of_a(start: int, stop: int) -> str:
        return a[starts_a[start] : starts_a[stop]]

    def of_b(start: int, stop: int) -> str:
        return b[starts_b[start] : starts_b[stop]]

    def same(start: int, stop: int) -> Piece:
        """With the spacing of `b`. Its last word has none, and would run into the removed words that follow."""
        if start < stop == len(new):
            return Piece("same", of_b(start, stop - 1) + max(of_b(stop - 1, stop), of_a(i - 1, i), key=len))
        return Piece("same", of_b(start, stop))

    (starts_a, old), (starts_b, new) = cut_words(a), cut_words(b)
    pieces = []
    i = j = 0
    for start_old, start_new, length in [*_merged(_equal_runs(old, new)), (len(old), len(new), 0)]:
        pieces += [Piece("removed", of_a(i, start_old)), Piece("added", of_b(j, start_new))]
        i, j = start_old + length, start_new + length
        shown = length if context is None else context
        before = 0 if start_old == start_new == 0 else shown
        after = 0 if (i, j) == (len(old), len(new)) else shown
        if context is None or length <= before + after + 2:
            pieces.append(same(start_new, j))
        else:
            pieces += [same(start_new, start_new + before), Piece("gap", "… "), same(j - after, j)]
    return [piece for piece in pieces if piece.text]


def _equal_runs(old: Hashes, new: Hashes) -> Iterator[Run]:
    budget = TOTAL_BUDGET
    i = j = 0
    for anchor_old, anchor_new, length in [*_longest_chain(_anchors(old, new)), (len(old), len(new), 0)]:
        head = _common_start(old[i:anchor_old], new[j:anchor_new])
        yield i, j, head
        i, j = i + head, j + head
        tail = _common_start(old[i:anchor_old][::-1], new[j:anchor_new][::-1])
        stop_old, stop_new = anchor_old - tail, anchor_new - tail
        if 1 < (cost := (stop_old - i) * (stop_new - j)) <= min(GAP_BUDGET, budget):
            budget -= cost + CALL_COST
            matcher = SequenceMatcher(None, old[i:stop_old].tolist(), new[j:stop_new].tolist())
            yield from ((i + x, j + y, size) for x, y, size in matcher.get_matching_blocks())
        yield stop_old, stop_new, tail + length
        i, j = anchor_old + length, anchor_new + length


def _common_start(old: Hashes, new: Hashes) -> int:
    size = min(len(old), len(new))
    first = (old[:size] != new[:size]).tobytes().find(1)
    return size if first < 0 else first


def _anchors(old: Hashes, new: Hashes) -> list[Run]:
    """The runs of words that each start a phrase which stands once in each text, in the order of `old`."""
    (phrases, places), (others, other_places) = _lone_phrases(old), _lone_phrases(new)
    _, first, second = np.intersect1d(phrases, others, assume_unique=True, return_indices=True)
    shifts = np.full(len(old), len(new))  # how much later each word stands in `new`, if its phrase is one of those
    shifts[places[first]] = other_places[second] - places[first]
    changes = np.flatnonzero(np.diff(shifts, prepend=len(new), append=len(new)))
    starts, lengths = changes[:-1], np.diff(changes)
    found = np.flatnonzero(shifts[starts] != len(new))
    kept = np.sort(found[np.argsort(-lengths[found], kind="stable")[:MOST_ANCHORS]])
    starts = starts[kept]
    return list(zip(starts.tolist(), (starts + shifts[starts]).tolist(), lengths[kept].tolist(), strict=True))


def _lone_phrases(words: Hashes) -> tuple[Hashes, NDArray[np.int64]]:
    """The phrases that stand once, and where. The end of a text cuts its last phrases short."""
    phrases = phrase_hashes(np.append(words, np.zeros(PHRASE - 1, np.uint64)), PHRASE)
    phrases, places, counts = np.unique(phrases, return_index=True, return_counts=True)
    return phrases[counts == 1], places[counts == 1]


def phrase_hashes(words: Hashes, length: int) -> Hashes:
    """A hash of the so many words that start at each place."""
    phrases = np.zeros(max(0, len(words) - length + 1), np.uint64)
    for step in range(length):
        phrases = (phrases ^ phrases >> np.uint64(29) ^ words[step : step + len(phrases)]) * MULTIPLIER
    return phrases


def _longest_chain(anchors: list[Run]) -> list[Run]:
    """Those anchors that hold the most words while they keep the order of both texts (patience diff)."""
    # The chains that no other beats by both ending earlier in the new text and holding more words.
    ends, sizes, lasts = [-1], [0], [-1]
    previous = []
    for number, (_, place, length) in enumerate(anchors):
        at = bisect_left(ends, place)
        previous.append(lasts[at - 1])
        size = sizes[at - 1] + length
        beaten = slice(at, bisect_right(sizes, size))
        ends[beaten], sizes[beaten], lasts[beaten] = [place], [size], [number]
    chain, number = [], lasts[-1]
    while number >= 0:
        chain.append(anchors[number])
        number = previous[number]
    return chain[::-1]


def _merged(runs: Iterator[Run]) -> list[Run]:
    merged: list[Run] = []
    for i, j, length in runs:
        if merged and (merged[-1][0] + merged[-1][2], merged[-1][1] + merged[-1][2]) == (i, j):
            merged[-1] = (*merged[-1][:2], merged[-1][2] + length)
        elif length:
            merged.append((i, j, length))
    return merged
