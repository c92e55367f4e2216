"""A short main may be a sidebar's text or a section's introduction, which many pages share.

The sign of that is a rival: something left out that looks like the page's own content.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions import thresholds as t
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import CHOSEN, ELEMENT, IMAGES, PARENT, PLAYERS, SAYS, TRAITS, WITHIN, WORDS
from lshdedup.regions.landmarks import FRAME_LANDMARK
from lshdedup.regions.vocabulary import Table
from lshdedup.settings import MAIN

_SAYS_FRAME = v.SAYS_HEADER | v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER
_ALL, _TAKEN, _MEDIA, _SECTION = range(4)  # columns of what each element holds, and the innermost one with more words


@kernel
def has_rival(elements: Table, blocks: Table, is_main: NDArray[np.bool_]) -> bool:
    total, in_landmark, titled = 0, 0, False
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        total += blocks[block, WORDS] * is_main[block]
        in_landmark += blocks[block, WORDS] if elements[element, WITHIN] & v.MAIN_LANDMARK else 0
        titled |= is_main[block] and elements[element, WITHIN] & v.H1 != 0
        if total >= (t.VERY_SHORT_WORDS if titled else t.SHORT_WORDS) or elements[element, CHOSEN] == MAIN:
            return False
    if total == 0:
        return False
    held, very_short = np.zeros((len(elements), _SECTION + 1), np.int32), total < t.VERY_SHORT_WORDS
    core = row = _sum_up(elements, blocks, is_main, total, held)
    if very_short and (in_landmark > t.LANDMARK_RATIO * total or held[core, _MEDIA] > t.GALLERY_IMAGES):
        return True
    while row and held[elements[row, PARENT], _ALL] == held[core, _ALL]:
        row = elements[row, PARENT]

    for element in range(blocks[0, ELEMENT] + 1, len(elements)):  # earlier ones hold the site's logo and name
        parent, section = elements[element, PARENT], held[element, _SECTION]
        picture = held[element, _MEDIA] and not held[element, _ALL] and held[parent, _TAKEN] == total and parent != core
        if picture and (very_short or row <= parent < element < core):
            return True
        if elements[element, TRAITS] & v.H1 and not (
            elements[element, WITHIN] & FRAME_LANDMARK or held[section, _TAKEN]
        ):
            column = elements[section, PARENT] == elements[row, PARENT] and held[section, _ALL] >= t.HEADED_COLUMN_WORDS
            if column or (very_short and held[section, _ALL] >= t.HEADED_WORDS):
                return True
    return False


@kernel
def _sum_up(elements: Table, blocks: Table, is_main: NDArray[np.bool_], total: int, held: Table) -> int:
    """Fill `held`, and return the core: the innermost element around all of main."""
    for block in range(len(blocks)):
        held[blocks[block, ELEMENT], _ALL] += blocks[block, WORDS]
        held[blocks[block, ELEMENT], _TAKEN] += blocks[block, WORDS] * is_main[block]
    core = 0
    for element in range(len(elements) - 1, 0, -1):
        held[element, _MEDIA] += elements[element, IMAGES] + elements[element, PLAYERS]
        if elements[element, WITHIN] & FRAME_LANDMARK or elements[element, SAYS] & _SAYS_FRAME:
            held[element, _MEDIA] = 0
        for column in range(_SECTION):
            held[elements[element, PARENT], column] += held[element, column]
        core = element if held[element, _TAKEN] == total and not core else core
    for element in range(1, len(elements)):
        parent = elements[element, PARENT]
        held[element, _SECTION] = held[parent, _SECTION] if held[element, _ALL] == held[parent, _ALL] else parent
    return core
