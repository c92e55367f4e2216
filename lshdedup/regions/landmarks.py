"""What a page's landmarks, roles and names settle: which blocks may be main, and where the others belong."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import CHOSEN, ELEMENT, LINKED, PARENT, SAYS, TRAITS, WITHIN, WORDS
from lshdedup.html.markup import NOT_CHOSEN
from lshdedup.html.vocabulary import Table
from lshdedup.regions import thresholds as t
from lshdedup.settings import MAIN, REGIONS

HEADER, NAV, ASIDE, FOOTER = (REGIONS.index(name) for name in ("header", "nav", "aside", "footer"))
UNSORTED = -1

# A block's standing before the model has seen it. The model decides whether a CANDIDATE is main. A KEPT block is main,
# but a low belief in it can make main a guess. A SURE_MAIN block is main whatever the model believes.
FRAME, CANDIDATE, KEPT, SURE_MAIN = range(4)

# Columns of what is known of each element from its content: its unlinked words, whether it holds an <h1> or a <main>,
# how many of its children are ordinary text, and whether it has any words.
_UNLINKED, _HOLDS, _ORDINARY, _ANY_WORDS = range(4)
# And from the elements around it: whether one is frame, what their names suggest, and whether one below <main> is
# named, hidden, a form or a footer.
_IN_FRAME, _SAID, _NAMED = range(4, 7)
_CERTAIN_FRAME = (v.SAYS_HEADER | v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER) << v.CERTAIN
FRAME_LANDMARK = v.HEADER | v.NAV | v.ASIDE | v.FOOTER


@kernel
def find_candidates(elements: Table, blocks: Table) -> tuple[NDArray[np.int8], bool, bool]:
    """Each block's standing; whether the model has anything to judge; and whether any main can only be a guess.

    The model sees nothing of the FRAME blocks, so no change to them can move the edge of main.
    """
    known, standing = np.zeros((len(elements), _NAMED + 1), np.int32), np.empty(len(blocks), np.int8)
    _find_frame(elements, blocks, known)
    to_judge, guess = _set_standing(elements, blocks, known, standing)
    return standing, to_judge, guess


@inlined
def _is_frame(traits: int, says: int, around: int, in_flow: bool) -> bool:
    """Whether an element calls itself a part of the frame, given the traits of the elements around it."""
    if traits & (v.NAV | v.ASIDE):
        return not traits & v.NOTE
    if traits & v.SECTION:  # its id is often made from its title, which may be anything
        says = 0
    if says & v.SAYS_ADVERT << v.CERTAIN:
        return True
    if says & v.SAYS_ASIDE << v.CERTAIN:
        return not in_flow
    if around & (v.MAIN_LANDMARK | v.ARTICLE):  # here a header or a footer is the article's own
        return False
    if traits & v.HEADER and around & v.SECTION:  # HTML gives it to the section, and not to the page
        return False
    return traits & (v.HEADER | v.FOOTER) != 0 or says & _CERTAIN_FRAME != 0


@kernel
def _find_frame(elements: Table, blocks: Table, known: Table) -> None:
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        known[element, _UNLINKED] += blocks[block, WORDS] - blocks[block, LINKED]
        known[element, _HOLDS] |= elements[element, WITHIN] & v.H1
        known[element, _ANY_WORDS] |= blocks[block, WORDS] > 0
        parent = elements[element, PARENT]
        prose = blocks[block, WORDS] - blocks[block, LINKED] >= t.PARAGRAPH_WORDS and elements[element, SAYS] == 0
        if (
            prose
            and elements[parent, TRAITS] & v.NAMED
            and not elements[parent, WITHIN] & (v.MAIN_LANDMARK | v.ARTICLE)
        ):
            known[parent, _ORDINARY] += t.FLOW_SIBLINGS  # one paragraph is enough to show running text
    for element in range(len(elements) - 1, 0, -1):
        parent, traits = elements[element, PARENT], elements[element, TRAITS]
        known[element, _HOLDS] |= traits & v.MAIN_LANDMARK
        known[parent, _HOLDS] |= known[element, _HOLDS]
        known[parent, _UNLINKED] += known[element, _UNLINKED]
        known[parent, _ANY_WORDS] |= known[element, _ANY_WORDS]
        if known[element, _ANY_WORDS] and not traits & FRAME_LANDMARK:
            known[parent, _ORDINARY] += elements[element, SAYS] == 0

    for element in range(1, len(elements)):
        parent, traits, says = elements[element, PARENT], elements[element, TRAITS], elements[element, SAYS]
        around, holds, unlinked = elements[parent, WITHIN], known[element, _HOLDS], known[element, _UNLINKED]
        # A wrapper around the content is not frame, be it an unclosed <header> or a <div class="right-sidebar">.
        wraps = holds & v.MAIN_LANDMARK != 0
        if holds & v.H1 and unlinked >= t.WRAPPER_WORDS and (around | ~known[0, _HOLDS]) & v.MAIN_LANDMARK:
            wraps |= not traits & FRAME_LANDMARK or unlinked > t.WRAPPER_SHARE * known[0, _UNLINKED]
        if says & v.SAYS_ADVERT << v.CERTAIN and not traits & FRAME_LANDMARK:
            wraps |= unlinked >= t.ADVERT_WORDS and 2 * unlinked > known[0, _UNLINKED]
        frame = not wraps and _is_frame(traits, says, around, known[parent, _ORDINARY] >= t.FLOW_SIBLINGS)
        known[element, _IN_FRAME] = known[parent, _IN_FRAME] | frame | (elements[element, CHOSEN] != NOT_CHOSEN)
        if (known[parent, _SAID] | says) & v.SAYS_COMMENTS:  # a `thread` among comments does not make the page a forum
            says &= ~v.SAYS_FORUM
        known[element, _SAID] = (known[parent, _SAID] | says) & (v.SAYS_FORUM if wraps else -1)
        if not traits & v.MAIN_LANDMARK:
            known[element, _NAMED] = known[parent, _NAMED] | traits & (v.NAMED | v.HIDDEN | v.FORM | v.FOOTER)


@kernel
def _set_standing(elements: Table, blocks: Table, known: Table, standing: NDArray[np.int8]) -> tuple[bool, bool]:
    outside = 0  # the most words in something like an article outside <main>
    for element in range(len(elements)):
        if elements[element, CHOSEN] == MAIN:
            for block in range(len(blocks)):
                standing[block] = SURE_MAIN if elements[blocks[block, ELEMENT], CHOSEN] == MAIN else FRAME
            return False, False
        traits = elements[element, WITHIN] | known[element, _HOLDS]
        if traits & (v.H1 | v.ARTICLE) and not traits & v.MAIN_LANDMARK and not known[element, _IN_FRAME]:
            outside = max(outside, 0 if known[element, _SAID] & v.SAYS_HEADER else known[element, _UNLINKED])

    words_before = main_words = 0
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        comment = known[element, _SAID] & v.SAYS_COMMENTS << v.CERTAIN and not known[element, _SAID] & v.SAYS_FORUM
        if known[element, _IN_FRAME] or (comment and words_before >= t.ARTICLE_WORDS):
            standing[block] = FRAME
        else:
            standing[block] = CANDIDATE
            words_before += 0 if comment else blocks[block, WORDS] - blocks[block, LINKED]
            main_words += blocks[block, WORDS] if elements[element, WITHIN] & v.MAIN_LANDMARK else 0

    misplaced = outside >= max(t.ARTICLE_WORDS, t.MISPLACED_MAIN_RATIO * main_words)
    to_judge = False
    for block in range(len(blocks)):
        element = blocks[block, ELEMENT]
        if main_words and not misplaced and standing[block] == CANDIDATE:
            if not elements[element, WITHIN] & v.MAIN_LANDMARK:
                standing[block] = FRAME
            elif not known[element, _NAMED]:
                standing[block] = SURE_MAIN
            elif main_words <= t.TINY_MAIN_WORDS and not known[element, _SAID] & (
                v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_COMMENTS
            ):
                standing[block] = KEPT
        to_judge |= FRAME < standing[block] < SURE_MAIN
    empty_main = known[0, _HOLDS] & v.MAIN_LANDMARK != 0 and not misplaced
    return to_judge, main_words == 0 and (empty_main or not to_judge)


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
            own_edge = of_content and called[parent] == UNSORTED and region in (HEADER, FOOTER)
            called[element] = ASIDE if own_edge else region

    # Blocks between main and the footer are aside. If no footer is marked, the page's last branch is the footer.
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
            regions[block] = NAV if blocks[block, LINKED] > t.NAV_LINKED_SHARE * blocks[block, WORDS] else HEADER
        else:
            regions[block] = FOOTER
