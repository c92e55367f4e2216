"""Choose a page's main blocks: a linear score, boosted trees over it, and a cut along the edges of elements."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import BLOCK_COLUMNS, CHOSEN, ELEMENT, PARENT, TRAITS, WORDS
from lshdedup.html.markup import NOT_CHOSEN
from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import Bytes, Table
from lshdedup.regions import thresholds as t
from lshdedup.regions.cues import Floats, cues_of, first_scores
from lshdedup.regions.doubt import is_doubtful
from lshdedup.regions.feature_columns import REPEATS
from lshdedup.regions.features import features_of
from lshdedup.regions.landmarks import CANDIDATE, FRAME, SURE_MAIN, find_candidates
from lshdedup.regions.trees import Trees, believe

WEIGHTS = Path(__file__).with_name("model.npz")

# Columns of the cut's table, for an element that is left out of main and for one that is taken.
_LEFT, _TAKEN = range(2)


@dataclass(frozen=True)
class Model:
    cues: Floats  # [65536, 3]
    trees: Trees

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path, allow_pickle=False) as arrays:
            return cls(arrays["cues"], Trees(*(arrays[name] for name in Trees._fields)))

    def save(self, path: Path) -> None:
        np.savez_compressed(path, cues=self.cues, **self.trees._asdict())


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)


def find_main(outline: Outline, model: Model) -> tuple[NDArray[np.bool_], bool]:
    """Which blocks are main, and whether that is only a guess."""
    is_main = np.empty(len(outline.blocks), np.bool_)
    guess = _find_main(outline.elements, outline.blocks, outline.names, outline.text, model.cues, *model.trees, is_main)
    return is_main, guess


@kernel
def _find_main(
    elements: Table,
    blocks: Table,
    names: NDArray[np.uint16],
    text: Bytes,
    weights: Floats,
    asked: NDArray[np.uint8],  # this and the next two are the trees
    thresholds: Floats,
    leaves: Floats,
    is_main: NDArray[np.bool_],  # out
) -> bool:
    standing, to_judge, guess = find_candidates(elements, blocks)
    count = words = 0
    for block in range(len(blocks)):
        is_main[block] = standing[block] != FRAME
        count, words = count + is_main[block], words + is_main[block] * blocks[block, WORDS]
    if not to_judge or count > t.MOST_BLOCKS:
        if guess and not words:  # the page marks all its text as frame, so take it all
            for block in range(len(blocks)):
                is_main[block] |= elements[blocks[block, ELEMENT], CHOSEN] == NOT_CHOSEN
        return guess

    judged = _without_frame(blocks, standing, count)
    cues = cues_of(elements, judged, text)
    features = features_of(elements, judged, cues, first_scores(elements, judged, names, cues, weights))
    beliefs, repeats, taken = np.empty(count, np.float32), np.empty(count, np.float32), np.empty(count, np.int8)
    believe(features, asked, thresholds, leaves, beliefs)
    for row in range(count):
        beliefs[row] = 1 if standing[row] == SURE_MAIN else beliefs[row]
    if not _cut(elements, judged, standing, beliefs, _break_even(judged, beliefs), taken):
        return True

    row = kept = 0
    for block in range(len(blocks)):
        if is_main[block]:
            is_main[block], beliefs[kept], repeats[kept] = taken[row], beliefs[row], features[row, REPEATS]
            row, kept = row + 1, kept + taken[row]
    return guess or is_doubtful(elements, blocks, is_main, beliefs, repeats)


@kernel
def _without_frame(blocks: Table, standing: NDArray[np.int8], count: int) -> Table:
    """The `count` blocks that may be main. Their standing moves to the same rows."""
    judged, row = np.empty((count, BLOCK_COLUMNS), np.int32), 0
    for block in range(len(blocks)):
        if standing[block] != FRAME:
            for column in range(BLOCK_COLUMNS):
                judged[row, column] = blocks[block, column]
            standing[row], row = standing[block], row + 1
    return judged


@kernel
def _break_even(blocks: Table, beliefs: Floats) -> float:
    """The belief above which a word of this page is worth taking."""
    expected = 0.0
    for _ in range(t.BREAK_EVEN_ROUNDS):
        found = sizes = mass = 0.0
        for block in range(len(blocks)):
            words, taken = blocks[block, WORDS], 2 * beliefs[block] > expected
            found += words * beliefs[block] * taken
            sizes, mass = sizes + words * taken, mass + words * beliefs[block]
        expected = 2 * found / max(1.0, sizes + mass)
    return t.BREAK_EVEN * expected * expected * min(1.0, mass / t.FULL_BAR_WORDS)


@kernel
def _cut(
    elements: Table,
    blocks: Table,
    standing: NDArray[np.int8],
    beliefs: Floats,
    break_even: float,
    taken: NDArray[np.int8],  # out
) -> int:
    """Take or leave each element so as to gain most, where each change from the parent has a cost (Viterbi on a tree).

    So a price or a heading stays with the text around it, and a small change in belief seldom moves an edge.
    Returns how many blocks are taken.
    """
    worth = np.zeros((len(elements), 2), np.float64)  # the most that each can gain if left, and if taken
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - break_even)
        worth[blocks[block, ELEMENT], _LEFT] += max(0.0, gain - t.JOIN_COST)
        worth[blocks[block, ELEMENT], _TAKEN] += max(gain, -t.PLAIN_CUT_COST)
    for element in range(len(elements) - 1, 0, -1):
        parent = elements[element, PARENT]
        cost = t.NAMED_CUT_COST if elements[element, TRAITS] & v.NAMED else t.PLAIN_CUT_COST
        left, kept = worth[element, _LEFT], worth[element, _TAKEN]
        worth[parent, _LEFT] += max(left, kept - t.JOIN_COST)
        worth[parent, _TAKEN] += max(kept, left - cost)
        # The row now says whether to take the element, if its parent is left and if its parent is taken.
        worth[element, _LEFT], worth[element, _TAKEN] = kept - t.JOIN_COST > left, kept >= left - cost
    is_taken, count = np.empty(len(elements), np.int8), 0
    is_taken[0] = worth[0, _TAKEN] > worth[0, _LEFT]
    for element in range(1, len(elements)):
        is_taken[element] = worth[element, _TAKEN if is_taken[elements[element, PARENT]] else _LEFT] != 0
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - break_even)
        needed = -t.PLAIN_CUT_COST if is_taken[blocks[block, ELEMENT]] else t.JOIN_COST
        taken[block] = standing[block] != CANDIDATE or gain > needed
        count += taken[block]
    return count
