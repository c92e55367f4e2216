"""What a page's landmarks, roles and names settle: which blocks may be main, and where the others belong."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.regions import vocabulary as v
from lshdedup.regions.blocks import CHOSEN, ELEMENT, LINKED, PARENT, SAYS, TRAITS, WITHIN, WORDS
from lshdedup.regions.markup import NOT_CHOSEN
from lshdedup.regions.vocabulary import Table
from lshdedup.settings import MAIN, REGIONS

HEADER, NAV, ASIDE, FOOTER = (REGIONS.index(name) for name in ("header", "nav", "aside", "footer"))
UNSORTED = -1

# How a block stands before the model has seen it.
FRAME, CANDIDATE, OWN = range(3)

WRAPPER_WORDS = 60  # an element with the page's <h1> and this many unlinked words wraps the content, whatever its name
ARTICLE_WORDS = 150  # comments that follow this many words are comments under an article
TINY_WORDS = 120  # a <main> of up to this many words is taken whole
MAIN_SHARE = 0.1  # a <main> with less of the page's unlinked words than this may be misplaced

_CERTAIN_FRAME = (v.SAYS_HEADER | v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER) << v.CERTAIN
_ANY_FRAME = v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_COMMENTS


@inlined
def _is_frame(traits: int, says: int, around: int) -> bool:
    """Whether an element calls itself a part of the frame, given the traits of the elements around it."""
    if traits & (v.NAV | v.ASIDE):
        return not traits & v.NOTE
    if around & (v.MAIN_LANDMARK | v.ARTICLE):  # here a header or a footer is the article's own
        return says & v.SAYS_ASIDE << v.CERTAIN != 0 and not traits & v.SECTION
    return traits & (v.HEADER | v.FOOTER) != 0 or (says & _CERTAIN_FRAME != 0 and not traits & v.SECTION)


@kernel
def find_candidates(elements: Table, blocks: Table, standing: NDArray[np.int8]) -> None:
    """Set each block's standing: FRAME, CANDIDATE or OWN.

    The model sees nothing of the FRAME blocks, so no change to them can move the edge of main.
    """
    count = len(elements)
    unlinked, holds = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        unlinked[element] += blocks[block, WORDS] - blocks[block, LINKED]
        holds[element] |= elements[element, WITHIN] & v.H1
    main_chosen = False
    for element in range(count - 1, 0, -1):
        parent = elements[element, PARENT]
        holds[element] |= elements[element, TRAITS] & v.MAIN_LANDMARK
        unlinked[parent] += unlinked[element]
        holds[parent] |= holds[element]
        main_chosen |= elements[element, CHOSEN] == MAIN
    if main_chosen:
        for block in range(len(blocks)):
            standing[block] = OWN if elements[blocks[block, ELEMENT], CHOSEN] == MAIN else FRAME
        return

    frame = np.zeros(count, np.bool_)
    said = np.zeros(count, np.int64)  # what names say, from the <main> inwards
    named = np.zeros(count, np.bool_)
    for element in range(1, count):
        parent, traits, says = elements[element, PARENT], elements[element, TRAITS], elements[element, SAYS]
        around = elements[parent, WITHIN]
        wraps = holds[element] & v.MAIN_LANDMARK != 0 or (
            holds[element] & v.H1 != 0
            and unlinked[element] >= WRAPPER_WORDS
            and (around & v.MAIN_LANDMARK != 0 or not holds[0] & v.MAIN_LANDMARK)
            and (not traits & (v.HEADER | v.NAV | v.ASIDE | v.FOOTER) or unlinked[element] > 0.9 * unlinked[0])
        )
        frame[element] = frame[parent] or elements[element, CHOSEN] != NOT_CHOSEN
        frame[element] |= not wraps and _is_frame(traits, says, around)
        if not wraps:
            said[element] = said[parent] | says
        if not traits & v.MAIN_LANDMARK:
            named[element] = named[parent] or traits & (v.NAMED | v.HIDDEN | v.FORM | v.FOOTER) != 0

    before = inside = outside = main_words = 0
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        comment = said[element] & v.SAYS_COMMENTS << v.CERTAIN != 0
        standing[block] = FRAME if frame[element] or (comment and before >= ARTICLE_WORDS) else CANDIDATE
        if standing[block] == CANDIDATE:
            words = blocks[block, WORDS] - blocks[block, LINKED]
            before += 0 if comment else words
            if elements[element, WITHIN] & v.MAIN_LANDMARK:
                inside, main_words = inside + words, main_words + blocks[block, WORDS]
            else:
                outside += words

    if holds[0] & v.MAIN_LANDMARK:
        trusted = inside >= MAIN_SHARE * outside or main_words >= 10
        for block in range(len(blocks)):
            element = blocks[block, ELEMENT]
            if not elements[element, WITHIN] & v.MAIN_LANDMARK:
                standing[block] = FRAME if trusted else standing[block]
            elif standing[block] == CANDIDATE:
                plain = not named[element] or (main_words <= TINY_WORDS and not said[element] & _ANY_FRAME)
                standing[block] = OWN if plain else CANDIDATE


@inlined
def _region_of(traits: int, says: int, around: int) -> int:
    """The region that an element outside main calls itself, given the region of the element around it."""
    if around == FOOTER:
        return FOOTER
    if traits & v.NAV:
        return NAV
    if traits & v.ASIDE:
        return ASIDE
    if around == HEADER and says & v.SAYS_NAV:
        return NAV
    if around != UNSORTED:
        return around
    if traits & (v.HEADER | v.FOOTER):
        return HEADER if traits & v.HEADER else FOOTER
    if says & v.SAYS_COMMENTS:
        return ASIDE
    if says & v.SAYS_FOOTER:
        return FOOTER
    if says & v.SAYS_NAV:
        return NAV
    if says & v.SAYS_ASIDE:
        return ASIDE
    return HEADER if says & v.SAYS_HEADER else UNSORTED


@kernel
def sort_blocks(elements: Table, blocks: Table, is_main: NDArray[np.bool_], regions: NDArray[np.int8]) -> None:
    """Give each block its region: by the user's selectors, then landmarks and names, then position."""
    count = len(elements)
    holds_main = np.zeros(count, np.bool_)
    first, last = len(blocks), -1
    for block in range(len(blocks)):
        if is_main[block]:
            holds_main[blocks[block, ELEMENT]] = True
            first, last = min(first, block), block
    for element in range(count - 1, 0, -1):
        holds_main[elements[element, PARENT]] |= holds_main[element]

    called = np.full(count, UNSORTED, np.int64)
    branch = np.zeros(count, np.int64)  # the outermost element around this one that holds nothing of main
    for element in range(1, count):
        parent = elements[element, PARENT]
        branch[element] = element if holds_main[parent] else branch[parent]
        if not holds_main[element]:
            region = _region_of(elements[element, TRAITS], elements[element, SAYS], called[parent])
            of_content = elements[parent, WITHIN] & (v.MAIN_LANDMARK | v.ARTICLE)
            own_edge = of_content and called[parent] == UNSORTED and (region == HEADER or region == FOOTER)
            called[element] = ASIDE if own_edge else region

    # What follows main is beside it, up to the footer. With none named, the page's last branch is the footer.
    footer = len(blocks)
    for block in range(len(blocks) - 1, last, -1):
        footer = block if called[blocks[block, ELEMENT]] == FOOTER else footer
    if footer == len(blocks):
        while footer > last + 1 and branch[blocks[footer - 1, ELEMENT]] == branch[blocks[-1, ELEMENT]]:
            footer -= 1

    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        if is_main[block]:
            regions[block] = MAIN
        elif elements[element, CHOSEN] != NOT_CHOSEN:
            regions[block] = elements[element, CHOSEN]
        elif called[element] != UNSORTED:
            regions[block] = called[element]
        elif elements[element, WITHIN] & (v.MAIN_LANDMARK | v.ARTICLE) or first < block < footer:
            regions[block] = ASIDE
        elif block < first:
            regions[block] = NAV if 2 * blocks[block, LINKED] > blocks[block, WORDS] else HEADER
        else:
            regions[block] = FOOTER
