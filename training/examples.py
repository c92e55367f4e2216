"""A page as the model reads it, with the share of each block that is main."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.html.vocabulary import NOT_CHOSEN
from lshdedup.regions.rules import Rules
from lshdedup.settings import MAIN
from lshdedup.tokens import hash_texts, hash_words


@dataclass(frozen=True)
class Example:
    name: str
    kind: str
    fold: int
    outline: Outline
    labels: NDArray[np.float32]  # for each block, from 0 to 1


def read_outline(html: str, rules: Rules = Rules()) -> Outline:  # noqa: B008
    return scan(parse_html(html, selectors=rules.everywhere))


def label_by_selectors(name: str, kind: str, fold: int, html: str, main: str, leave_out: str = "") -> Example:
    outline = read_outline(html, Rules(((), (), (main,), (leave_out,) if leave_out else (), (), (), (), ())))
    labels = outline.elements["chosen"][outline.blocks["element"]] == MAIN
    outline.elements["chosen"] = NOT_CHOSEN
    return Example(name, kind, fold, outline, labels.astype(np.float32))


def label_by_text(name: str, kind: str, fold: int, html: str, main: str) -> Example:
    """A word is main if a run of words around it stands in the main text, as often as it does in the page."""
    outline = read_outline(html)
    words, offsets = _words_of(outline)
    wanted, credit = hash_words(main), np.zeros(len(words))
    for size in (3, 6):
        runs, true_runs = _runs(words, size), np.sort(_runs(wanted, size))
        _, places, counts = np.unique(runs, return_inverse=True, return_counts=True)
        share = (np.searchsorted(true_runs, runs, "right") - np.searchsorted(true_runs, runs)) / counts[places]
        for offset in range(size):
            covered = credit[offset : offset + len(runs)]
            np.maximum(covered, np.minimum(share, 1), out=covered)
    return Example(name, kind, fold, outline, _labels(credit, offsets))


def relabel_by_words(example: Example, main: str) -> Example:
    """Deal out the words of the main text, first to the blocks that have the highest labels on and around them.

    The cards of a listing are too short for runs of words, and a shop shows the same text once for each screen size.
    """
    words, offsets = _words_of(example.outline)
    around = np.convolve(np.append(example.labels, 0), [0.2, 0.2, 1, 0.2, 0.2])[2:-3].round(1)
    order = np.lexsort((-np.repeat(around, np.diff(offsets)), words))
    dealt, wanted, credit = words[order], np.sort(hash_words(main)), np.zeros(len(words))
    earlier = np.arange(len(dealt)) - np.searchsorted(dealt, dealt)
    credit[order] = earlier < np.searchsorted(wanted, dealt, "right") - np.searchsorted(wanted, dealt)
    return replace(example, labels=_labels(credit, offsets))


def _words_of(outline: Outline) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    text = outline.text.tobytes()
    return hash_texts([text[start:stop] for start, stop in outline.blocks[["start", "stop"]].tolist()])


def _labels(credit: NDArray[np.float64], offsets: NDArray[np.int64]) -> NDArray[np.float32]:
    """A few common phrases do not make a block main, and a few edits do not unmake it."""
    mean = np.diff(np.concatenate([[0], credit.cumsum()])[offsets]) / np.maximum(1, np.diff(offsets))
    return np.clip((mean - 0.15) / 0.7, 0, 1).astype(np.float32)


def _runs(words: NDArray[np.uint64], size: int) -> NDArray[np.uint64]:
    runs = np.zeros(max(0, len(words) - size + 1), np.uint64)
    for offset in range(size):
        runs = runs * np.uint64(0x9E3779B97F4A7C15) + words[offset : offset + len(runs)]
    return runs
