"""Main is only a guess when the model's choice is too uncertain for a page to be dropped on it."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions import thresholds as t
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import ELEMENT, IMAGES, LINKED, PARENT, WITHIN, WORDS
from lshdedup.regions.cues import Floats
from lshdedup.regions.landmarks import FRAME_LANDMARK
from lshdedup.regions.vocabulary import Table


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
    if words < t.CAPTION_WORDS and _largest_gallery(elements, blocks) >= t.GALLERY_IMAGES:
        needed = t.SURE_BESIDE_GALLERY
    return (
        mass <= needed * words
        or (words > t.SHORT_WORDS and repeated > t.MOST_REPEATED * words)
        or left_out > max(t.MUCH_PROSE, t.LEFT_OUT_RATIO * words)
    )


@kernel
def _largest_gallery(elements: Table, blocks: Table) -> int:
    """The most images in one element that has no text, outside the frame's landmarks."""
    images, has_text = np.zeros(len(elements), np.int32), np.zeros(len(elements), np.bool_)
    for block in range(len(blocks)):
        has_text[blocks[block, ELEMENT]] = True
    largest = 0
    for element in range(len(elements) - 1, 0, -1):
        if not elements[element, WITHIN] & FRAME_LANDMARK:
            images[element] += elements[element, IMAGES]
        images[elements[element, PARENT]] += images[element]
        has_text[elements[element, PARENT]] |= has_text[element]
        largest = largest if has_text[element] else max(largest, images[element])
    return largest
