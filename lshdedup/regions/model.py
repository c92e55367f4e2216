"""Choose a page's main blocks: a linear score, boosted trees over it, and a cut along the edges of elements."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import CHOSEN, ELEMENT, LINKED, PARENT, TRAITS, WORDS
from lshdedup.regions.cues import Floats, cues_of, first_scores
from lshdedup.regions.features import belief, features_of
from lshdedup.regions.landmarks import CANDIDATE, FRAME, OWN, find_candidates
from lshdedup.regions.markup import NOT_CHOSEN
from lshdedup.regions.outline import Outline
from lshdedup.regions.vocabulary import Table

WEIGHTS = Path(__file__).with_name("model.npz")
DEPTH = 6
# Most blocks are obvious. After each round of this many trees, one whose score is this far from 0 is settled.
ROUND, SETTLED = 20, 3.0

BREAK_EVEN = 0.45  # the belief at which a word is worth taking
# What it costs, in words, to treat an element unlike the one around it.
NAMED_CUT, PLAIN_CUT, JOIN = 1.5, 4.0, 1.0
SURE = 0.55  # a main whose words have a lower mean belief is only a guess


@dataclass(frozen=True)
class Model:
    cues: Floats  # [65536, 3]
    splits: NDArray[np.uint8]  # [trees, 2**DEPTH]: node 1 is the root, and n has the children 2n and 2n + 1
    thresholds: Floats  # the same shape; a feature above it goes to 2n + 1
    leaves: Floats  # the same shape

    @classmethod
    def load(cls, path: Path) -> "Model":
        with np.load(path) as arrays:
            return cls(**arrays)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **vars(self))


@cache
def shipped_model() -> Model:
    return Model.load(WEIGHTS)


def find_main(outline: Outline, model: Model) -> tuple[NDArray[np.bool_], bool]:
    """Which blocks are main, and whether that is only a guess."""
    elements, blocks = outline.elements, outline.blocks
    standing, to_judge, guess = find_candidates(elements, blocks)
    is_main = standing != FRAME
    if to_judge:
        live, standing = blocks[is_main], standing[is_main]
        cues = cues_of(elements, live, outline.text)
        features = features_of(elements, live, cues, first_scores(elements, live, outline.names, cues, model.cues))
        beliefs, taken = np.empty(len(live), np.float32), np.empty(len(live), np.bool_)
        _believe(features, standing, model.splits, model.thresholds, model.leaves, beliefs)
        words, mass = _cut(
            elements,
            live,
            standing,
            beliefs,
            np.zeros((len(elements), 2)),
            taken,
            (BREAK_EVEN, NAMED_CUT, PLAIN_CUT, JOIN),
        )
        if words:
            is_main[is_main.copy()] = taken
        guess = guess or mass <= SURE * words
    elif guess and not blocks[is_main, WORDS].any():  # all is frame, or so it says
        is_main |= elements[blocks[:, ELEMENT], CHOSEN] == NOT_CHOSEN
    return is_main, guess


@kernel
def _believe(
    features: Floats,
    standing: NDArray[np.int8],
    splits: NDArray[np.uint8],
    thresholds: Floats,
    leaves: Floats,
    beliefs: Floats,
) -> None:
    for block in range(len(features)):
        score, first = 0.0, 0
        while standing[block] != OWN and first < len(splits) and abs(score) < SETTLED:
            for tree in range(first, min(first + ROUND, len(splits))):
                node = np.uintp(1)
                for _ in range(DEPTH):
                    right = features[np.uintp(block), splits[np.uintp(tree), node]] > thresholds[np.uintp(tree), node]
                    node = node + node + np.uintp(right)
                score += leaves[np.uintp(tree), node - np.uintp(1 << DEPTH)]
            first += ROUND
        beliefs[block] = 1 if standing[block] == OWN else belief(score)


@kernel
def _cut(
    elements: Table,
    blocks: Table,
    standing: NDArray[np.int8],
    beliefs: Floats,
    worth: NDArray[np.float64],  # zeros [elements, 2]: the best that each can do if left, and if taken
    taken: NDArray[np.bool_],  # out
    costs,
) -> tuple[int, float]:
    """Take or leave each element so as to gain most, where each change from the parent has a cost (Viterbi on a tree).

    So a price or a heading stays with the text around it, and a small change in belief seldom moves an edge.
    Returns the words taken, and their sum of belief.
    """
    BREAK_EVEN, NAMED_CUT, PLAIN_CUT, JOIN = costs
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - BREAK_EVEN)
        worth[blocks[block, ELEMENT], 0] += max(0.0, gain - JOIN)
        worth[blocks[block, ELEMENT], 1] += max(gain, -PLAIN_CUT)
    for element in range(len(elements) - 1, 0, -1):
        parent, cost = elements[element, PARENT], NAMED_CUT if elements[element, TRAITS] & v.NAMED else PLAIN_CUT
        left, kept = worth[element, 0], worth[element, 1]
        worth[parent, 0] += max(left, kept - JOIN)
        worth[parent, 1] += max(kept, left - cost)
        # From here on a row holds its element's fate, if the parent is left and if it is taken.
        worth[element, 0], worth[element, 1] = kept - JOIN > left, kept >= left - cost
    worth[0, 0] = worth[0, 1] > worth[0, 0]
    for element in range(1, len(elements)):
        worth[element, 0] = worth[element, 1] if worth[elements[element, PARENT], 0] else worth[element, 0]
    words, mass = 0, 0.0
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - BREAK_EVEN)
        taken[block] = standing[block] != CANDIDATE or gain > (-PLAIN_CUT if worth[blocks[block, ELEMENT], 0] else JOIN)
        if taken[block]:
            words, mass = words + blocks[block, WORDS], mass + blocks[block, WORDS] * beliefs[block]
    return words, mass
