"""Choose a page's main blocks: a linear score, boosted trees over it, and a cut along the edges of elements."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import CHOSEN, ELEMENT, PARENT, TRAITS, WORDS
from lshdedup.regions.cues import Floats, cues_of, first_scores
from lshdedup.regions.doubt import is_doubtful
from lshdedup.regions.features import REPEATS, features_of
from lshdedup.regions.landmarks import CANDIDATE, FRAME, OWN, find_candidates
from lshdedup.regions.markup import NOT_CHOSEN
from lshdedup.regions.outline import Outline
from lshdedup.regions.rivals import has_rival
from lshdedup.regions.trees import Trees, believe
from lshdedup.regions.vocabulary import Table

WEIGHTS = Path(__file__).with_name("model.npz")

# For the best F1, a word is worth taking if its belief exceeds half of the F1 that the page can expect (Lipton, Elkan
# and Naryanaswamy, "Thresholding classifiers to maximize F1 score"). The errors on one page come together, so the
# square of that F1 does better. And where few words are believed, any word may be what tells a page from its siblings.
BREAK_EVEN, SHORT_WORDS = 0.55, 300
# What it costs, in words, to treat an element unlike the one around it.
NAMED_CUT, PLAIN_CUT, JOIN = 2.5, 6.0, 1.5
# A page with more candidates than this is a table or a listing, and all of them are main. Judging takes 1 KB for each.
MOST_BLOCKS = 100_000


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
    if to_judge and len(places := is_main.nonzero()[0]) <= MOST_BLOCKS:
        live, standing = blocks.take(places, axis=0), standing.take(places)  # a mask over rows is far slower
        cues = cues_of(elements, live, outline.text)
        features = features_of(elements, live, cues, first_scores(elements, live, outline.names, cues, model.cues))
        beliefs, taken = np.empty(len(live), np.float32), np.empty(len(live), np.bool_)
        believe(features, *model.trees, beliefs)
        beliefs[standing == OWN] = 1
        _cut(elements, live, standing, beliefs, _break_even(live, beliefs), np.zeros((len(elements), 2)), taken)
        if not np.count_nonzero(taken):
            return is_main, True
        is_main[places] = taken
        guess = guess or is_doubtful(elements, blocks, is_main, beliefs[taken], features[:, REPEATS][taken])
    elif guess and not blocks[is_main, WORDS].any():  # all is frame, or so it says
        is_main |= elements[blocks[:, ELEMENT], CHOSEN] == NOT_CHOSEN
    return is_main, guess or has_rival(elements, blocks, is_main)


@kernel
def _break_even(blocks: Table, beliefs: Floats) -> float:
    """The belief above which a word of this page is worth taking."""
    expected = 0.0
    for _ in range(4):
        found = sizes = mass = 0.0
        for block in range(len(blocks)):
            words, taken = blocks[block, WORDS], 2 * beliefs[block] > expected
            found += words * beliefs[block] * taken
            sizes, mass = sizes + words * taken, mass + words * beliefs[block]
        expected = 2 * found / max(1.0, sizes + mass)
    return BREAK_EVEN * expected * expected * min(1.0, mass / SHORT_WORDS)


@kernel
def _cut(
    elements: Table,
    blocks: Table,
    standing: NDArray[np.int8],
    beliefs: Floats,
    break_even: float,
    worth: NDArray[np.float64],  # zeros [elements, 2]: the best that each can do if left, and if taken
    taken: NDArray[np.bool_],  # out
) -> None:
    """Take or leave each element so as to gain most, where each change from the parent has a cost (Viterbi on a tree).

    So a price or a heading stays with the text around it, and a small change in belief seldom moves an edge.
    """
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - break_even)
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
    for block in range(len(blocks)):
        gain = blocks[block, WORDS] * (beliefs[block] - break_even)
        taken[block] = standing[block] != CANDIDATE or gain > (-PLAIN_CUT if worth[blocks[block, ELEMENT], 0] else JOIN)
