"""Choose a page's main blocks: a linear score, boosted trees over it, and a cut along the edges of elements."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions import thresholds as t
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import CHOSEN, ELEMENT, PARENT, TRAITS, WORDS
from lshdedup.regions.cues import Floats, cues_of, first_scores
from lshdedup.regions.doubt import is_doubtful
from lshdedup.regions.feature_columns import REPEATS
from lshdedup.regions.features import features_of
from lshdedup.regions.landmarks import CANDIDATE, FRAME, SURE_MAIN, find_candidates
from lshdedup.regions.markup import NOT_CHOSEN
from lshdedup.regions.outline import Outline
from lshdedup.regions.trees import Trees, believe
from lshdedup.regions.vocabulary import Table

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
    elements, blocks = outline.elements, outline.blocks
    standing, to_judge, guess = find_candidates(elements, blocks)
    is_main = standing != FRAME
    if to_judge and len(places := is_main.nonzero()[0]) <= t.MOST_BLOCKS:
        judged, standing = blocks.take(places, axis=0), standing.take(places)  # `take` is far faster than a mask
        cues = cues_of(elements, judged, outline.text)
        features = features_of(elements, judged, cues, first_scores(elements, judged, outline.names, cues, model.cues))
        beliefs, taken = np.empty(len(judged), np.float32), np.empty(len(judged), np.bool_)
        believe(features, *model.trees, beliefs)
        beliefs[standing == SURE_MAIN] = 1
        _cut(elements, judged, standing, beliefs, _break_even(judged, beliefs), np.zeros((len(elements), 2)), taken)
        if not np.count_nonzero(taken):
            return is_main, True
        is_main[places] = taken
        guess = guess or is_doubtful(elements, blocks, is_main, beliefs[taken], features[:, REPEATS][taken])
    elif guess and not blocks[is_main, WORDS].any():  # the page marks all its text as frame, so take it all
        is_main |= elements[blocks[:, ELEMENT], CHOSEN] == NOT_CHOSEN
    return is_main, guess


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
    worth: NDArray[np.float64],  # zeros [elements, 2]: the most that each can gain if left, and if taken
    taken: NDArray[np.bool_],  # out
) -> None:
    """Take or leave each element so as to gain most, where each change from the parent has a cost (Viterbi on a tree).

    So a price or a heading stays with the text around it, and a small change in belief seldom moves an edge.
    """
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
    is_taken = np.empty(len(elements), np.bool_)
    is_taken[0] = worth[0, _TAKEN] > worth[0, _LEFT]
    for element in range(1, len(elements)):
        is_taken[element] = worth[element, _TAKEN if is_taken[elements[element, PARENT]] else _LEFT] != 0
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - break_even)
        needed = -t.PLAIN_CUT_COST if is_taken[blocks[block, ELEMENT]] else t.JOIN_COST
        taken[block] = standing[block] != CANDIDATE or gain > needed
