"""Main is only a guess when the model's choice is uncertain. Less evidence then keeps a page from being dropped."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import ELEMENT, LINKED, WITHIN, WORDS
from lshdedup.html.vocabulary import Table
from lshdedup.regions import thresholds as t
from lshdedup.regions.cues import Floats


@kernel
def is_doubtful(elements: Table, blocks: Table, is_main: NDArray[np.bool_], beliefs: Floats, repeats: Floats) -> bool:
    """`beliefs` and `repeats` have one value for each block of main. Unlike the model, this may look at the frame."""
    words = repeated = left_out = at = 0
    mass, in_landmark = 0.0, True
    for block in range(len(blocks)):
        size = blocks[block, WORDS]
        if is_main[block]:
            words, mass = words + size, mass + size * beliefs[at]
            repeated += size if repeats[at] and size >= t.PHRASE_WORDS else 0
            in_landmark &= elements[blocks[block, ELEMENT], WITHIN] & v.MAIN_LANDMARK != 0
            at += 1
        elif size - blocks[block, LINKED] >= t.PROSE_WORDS:
            left_out += size - blocks[block, LINKED]
    needed = t.SURE_OF_SHORT_MAIN if in_landmark and words <= t.SHORT_WORDS else t.SURE
    return (
        mass <= needed * words
        or (words > t.SHORT_WORDS and repeated > t.MOST_REPEATED * words)
        or left_out > max(t.MUCH_PROSE, t.LEFT_OUT_RATIO * words)
    )
