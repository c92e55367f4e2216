"""zones.pxd for the last numba kernel that needs it, in details.py. This file goes with that kernel."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import CHOSEN, ELEMENT, PARENT, SAYS, TRAITS, WITHIN
from lshdedup.html.vocabulary import NOT_CHOSEN, Table
from lshdedup.regions.roles import CHOSEN_FRAME, COMMENTS, EDGE, IN_MAIN, NAMED, NEAR, OUTER
from lshdedup.settings import MAIN

LANDMARKS = v.HEADER | v.NAV | v.ASIDE | v.FOOTER
SAYS_FRAME = v.SAYS_HEADER | v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER


@inlined
def find_zones(elements: Table, blocks: Table, is_main: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """An element that holds some of main is no part of the frame, whatever it calls itself."""
    zones, main_traits, selected = np.full(len(elements), NEAR, np.uint8), 0, False
    zones[0] = IN_MAIN
    for block in range(len(blocks)):
        if is_main[block]:
            element = blocks[block, ELEMENT]
            main_traits |= elements[element, WITHIN]
            selected |= elements[element, CHOSEN] == MAIN
            while zones[element] != IN_MAIN:
                zones[element], element = IN_MAIN, elements[element, PARENT]
    for element in range(1, len(elements)):
        parent, traits, chosen = elements[element, PARENT], elements[element, TRAITS], elements[element, CHOSEN]
        if zones[element] == IN_MAIN:
            continue
        if chosen != MAIN and (selected or chosen != NOT_CHOSEN):
            zone = CHOSEN_FRAME
        elif traits & LANDMARKS and not elements[parent, WITHIN] & (v.MAIN_LANDMARK | v.ARTICLE):
            zone = EDGE
        elif elements[element, SAYS] & v.SAYS_COMMENTS:
            zone = COMMENTS
        elif traits & LANDMARKS & ~v.HEADER or elements[element, SAYS] & SAYS_FRAME:
            zone = NAMED
        else:
            zone = OUTER if main_traits & ~elements[element, WITHIN] & v.MAIN_LANDMARK else NEAR
        zones[element] = max(zone, zones[parent])
    return zones
