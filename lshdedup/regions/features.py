"""Work out what the trees know about a block: its own counts, its neighbours, and the elements around it.

feature_columns.py names the features and defines the terms. Only blocks that may be main are given to these kernels.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.html import blocks as b
from lshdedup.html import vocabulary as v
from lshdedup.html.vocabulary import Table, signed
from lshdedup.regions import cues as c
from lshdedup.regions import feature_columns as f
from lshdedup.regions import thresholds as t
from lshdedup.regions.cues import CUES, FAR, HIGHEST, LOWEST, NEAR, PRICE, SHAPES, SIGNS, TEXT, TOTAL, Floats, belief
from lshdedup.regions.kin import describe_kin, find_kin

# Columns of the sums over all that each element holds. Those before CHILDREN add up from child to parent.
WORDS, LINKED, MASS, BLOCKS, STOPS, IMAGES, HEADINGS, TITLES, PARAGRAPHS, OFFERS, ELEMENTS, NAMES = range(12)
TIMES, ENDED = range(12, 14)
# ALIKE counts the pairs of adjacent children that look alike, and PEERS is that count for the element's group.
CHILDREN, ALIKE, PEERS = range(14, 17)
# Columns of each element's relatives, as rows of the elements. TITLED is the innermost one around it with an <h1>.
GROUP, BRANCH, FORK, TITLED, FIRST_CHILD, PREVIOUS, NEXT = range(7)
# The same table holds what the names around it suggest, its count of later siblings, and its depth off the spine.
SAYS, LATER, DEPTH = range(7, 10)
# Columns of the hash table that counts repeated blocks.
KEY, COUNT = range(2)
DOCUMENT = 0  # the row of the element that holds all others


@kernel
def _sum_up(
    elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats, sums: Floats, relatives: Table
) -> None:
    """Fill sums and relatives, which have a row of zeros for each element."""
    for block in range(len(blocks)):
        element, words = blocks[block, b.ELEMENT], blocks[block, b.WORDS]
        within = elements[element, b.WITHIN]
        sums[element, WORDS] += words
        sums[element, LINKED] += blocks[block, b.LINKED]
        sums[element, MASS] += words * belief(scores[block, TOTAL])
        sums[element, BLOCKS] += 1
        sums[element, STOPS] += blocks[block, b.STOPS]
        sums[element, OFFERS] += (cues[block, SIGNS] & PRICE != 0 and not within & v.PRE) or within & v.CONTROL != 0
        last = cues[block, c.ENDING] & c.LAST_MARK
        sums[element, ENDED] += words * (last in (c.FULL_STOP, c.EXCLAMATION, c.QUESTION, c.QUOTE))
        sums[element, TIMES] += cues[block, SIGNS] & c.TIME != 0
        sums[element, HEADINGS] += within & v.HEADING != 0
        sums[element, TITLES] += within & v.H1 != 0
        sums[element, PARAGRAPHS] += words if within & v.PARAGRAPH else 0
    for element in range(len(elements) - 1, 0, -1):
        parent = elements[element, b.PARENT]
        if sums[element, BLOCKS] == 0:
            continue
        sums[element, IMAGES] += elements[element, b.IMAGES]
        sums[element, ELEMENTS] += 1
        sums[element, NAMES] += elements[element, b.NAMES_STOP] - elements[element, b.NAMES_START]
        for column in range(CHILDREN):
            sums[parent, column] += sums[element, column]
        sibling = relatives[parent, FIRST_CHILD]
        relatives[element, NEXT], relatives[element, LATER] = sibling, sums[parent, CHILDREN]
        relatives[sibling, PREVIOUS] = element if sibling else 0
        sums[parent, CHILDREN] += 1
        if sibling and elements[sibling, b.TAG] == elements[element, b.TAG]:
            size = elements[element, b.NAMES_STOP] - elements[element, b.NAMES_START]
            same_names = size == elements[sibling, b.NAMES_STOP] - elements[sibling, b.NAMES_START]
            sums[parent, ALIKE] += same_names and abs(sums[sibling, BLOCKS] - sums[element, BLOCKS]) <= 1
        relatives[parent, FIRST_CHILD] = element

    for element in range(1, len(elements)):
        parent = elements[element, b.PARENT]
        wrapped = sums[element, BLOCKS] == sums[parent, BLOCKS]  # the parent holds no other text
        on_spine = 2 * sums[element, MASS] > sums[DOCUMENT, MASS]
        sums[element, PEERS] = sums[parent, PEERS] if wrapped else sums[parent, ALIKE]
        if wrapped:
            sums[element, IMAGES] = sums[parent, IMAGES]
        relatives[element, GROUP] = relatives[parent, GROUP] if wrapped else parent
        relatives[element, FORK] = element if on_spine else relatives[parent, FORK]
        relatives[element, BRANCH] = element if relatives[parent, FORK] == parent else relatives[parent, BRANCH]
        relatives[element, TITLED] = element if sums[element, TITLES] else relatives[parent, TITLED]
        relatives[element, DEPTH] = 0 if on_spine else relatives[parent, DEPTH] + (not wrapped)
        relatives[element, SAYS] = relatives[parent, SAYS] | elements[element, b.SAYS]


@kernel
def _describe_blocks(elements: Table, blocks: Table, scores: Floats, relatives: Table, out: Floats) -> None:
    for block in range(len(blocks)):
        element, words = blocks[block, b.ELEMENT], blocks[block, b.WORDS]
        per_word = 1 / max(1, words)
        traits, within = elements[element, b.TRAITS], elements[element, b.WITHIN]
        out[block, f.FAR_SCORE] = scores[block, FAR]
        out[block, f.NEAR_SCORE] = scores[block, NEAR]
        out[block, f.TEXT_SCORE] = scores[block, TEXT]
        out[block, f.LOWEST_SCORE] = scores[block, LOWEST]
        out[block, f.HIGHEST_SCORE] = scores[block, HIGHEST]
        out[block, f.TOTAL_SCORE] = scores[block, TOTAL]
        out[block, f.WORDS] = words
        out[block, f.LINKED_SHARE] = blocks[block, b.LINKED] * per_word
        out[block, f.STRONG_SHARE] = blocks[block, b.STRONG] * per_word
        out[block, f.STOPS_PER_WORD] = blocks[block, b.STOPS] * per_word
        out[block, f.COMMAS_PER_WORD] = blocks[block, b.COMMAS] * per_word
        out[block, f.DIGITS_PER_WORD] = blocks[block, b.DIGITS] * per_word
        out[block, f.IS_NAMED] = traits & v.NAMED != 0
        out[block, f.IN_HEADING] = within & v.HEADING != 0
        out[block, f.IN_H1] = within & v.H1 != 0
        out[block, f.IN_PARAGRAPH] = within & v.PARAGRAPH != 0
        out[block, f.IN_ITEM] = within & v.ITEM != 0
        out[block, f.IN_CELL] = within & v.CELL != 0
        out[block, f.IN_PRE] = within & v.PRE != 0
        out[block, f.IN_FORM] = within & v.FORM != 0
        out[block, f.IN_CONTROL] = within & v.CONTROL != 0
        out[block, f.IN_HIDDEN] = within & v.HIDDEN != 0
        out[block, f.IN_QUOTE] = within & v.QUOTE != 0
        out[block, f.IN_ARTICLE] = within & v.ARTICLE != 0
        out[block, f.IN_MAIN] = within & v.MAIN_LANDMARK != 0
        out[block, f.IN_HEADER_OR_FOOTER] = within & (v.HEADER | v.FOOTER) != 0
        says = relatives[element, SAYS]
        out[block, f.NAMED_CONTENT] = says & v.SAYS_CONTENT != 0
        out[block, f.NAMED_COMMENTS] = says & v.SAYS_COMMENTS != 0
        out[block, f.NAMED_FRAME] = says & (v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER) != 0


@kernel
def _count_repeats(blocks: Table, cues: NDArray[np.uint16], seen: Table, out: Floats) -> None:
    """`seen` is an empty hash table, with more rows than there are blocks."""
    for block in range(len(blocks)):
        key = signed(blocks[block, b.STOP] - blocks[block, b.START]) + 4099 * blocks[block, b.DIGITS]
        for cue in range(SHAPES, CUES):
            key = (key * 0x01000193 + cues[block, cue]) & 0x7FFFFFFF
        slot = key % len(seen)
        while seen[slot, KEY] != 0 and seen[slot, KEY] != key:
            slot = (slot + 1) % len(seen)
        seen[slot, COUNT] = seen[slot, COUNT] + 1 if seen[slot, KEY] == key else 0
        seen[slot, KEY], out[block, f.REPEATS] = key, seen[slot, COUNT]


@kernel
def _describe_neighbours(
    elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats, total: float, out: Floats
) -> None:
    """What comes before each block, and then what comes after it."""
    for side in (f.BEFORE, f.AFTER):
        score = words = near = far = linked = mass = heading = since_heading = 0.0
        since_title, since_time = -1.0, f.NO_TIME
        for step in range(len(blocks)):
            block = len(blocks) - 1 - step if side == f.AFTER else step
            within = elements[blocks[block, b.ELEMENT], b.WITHIN]
            if within & v.HEADING:
                heading, since_heading = scores[block, TEXT], 0.0
            out[block, side + f.NEIGHBOUR_SCORE] = score
            out[block, side + f.NEIGHBOUR_WORDS] = words
            out[block, side + f.NEAR_BELIEF] = near
            out[block, side + f.FAR_BELIEF] = far
            out[block, side + f.NEAR_LINKED_SHARE] = linked
            out[block, side + f.SIDE_MASS_SHARE] = mass / total
            out[block, side + f.HEADING_SCORE] = heading
            out[block, side + f.WORDS_FROM_HEADING] = since_heading
            out[block, side + f.WORDS_FROM_H1] = since_title
            out[block, side + f.WORDS_FROM_TIME] = since_time
            score, words = scores[block, TOTAL], blocks[block, b.WORDS]
            believed = belief(score)
            near += (believed - near) * words / (words + t.NEAR_WORDS)
            far += (believed - far) * words / (words + t.FAR_WORDS)
            linked += (blocks[block, b.LINKED] - linked * words) / (words + t.NEAR_WORDS)
            mass += words * believed
            since_heading += words
            since_time = 0.0 if cues[block, SIGNS] & c.TIME else min(f.NO_TIME, since_time + words)
            since_title = since_title + words if since_title >= 0 else 0.0 if within & v.H1 else -1.0


@kernel
def _profile_elements(sums: Floats, total: float, profiles: Floats) -> None:
    """Fill profiles [elements, PROFILE_COLUMNS], for the elements that hold a block."""
    for element in range(len(sums)):
        if sums[element, BLOCKS]:
            per_word = 1 / max(np.float32(1), sums[element, WORDS])
            profiles[element, f.ALL_WORDS] = sums[element, WORDS]
            profiles[element, f.ALL_LINKED_SHARE] = sums[element, LINKED] * per_word
            profiles[element, f.MEAN_BELIEF] = sums[element, MASS] * per_word
            profiles[element, f.MASS_SHARE] = sums[element, MASS] / total
            profiles[element, f.WORDS_PER_BLOCK] = sums[element, WORDS] / sums[element, BLOCKS]
            profiles[element, f.IMAGES_PER_WORD] = sums[element, IMAGES] * per_word
            profiles[element, f.PARAGRAPH_SHARE] = sums[element, PARAGRAPHS] * per_word
            profiles[element, f.HEADINGS] = sums[element, HEADINGS]
            profiles[element, f.PEERS] = sums[element, PEERS]
            profiles[element, f.OFFERS_PER_BLOCK] = sums[element, OFFERS] / sums[element, BLOCKS]
            profiles[element, f.TIMES_PER_BLOCK] = sums[element, TIMES] / sums[element, BLOCKS]
            profiles[element, f.ENDED_SHARE] = sums[element, ENDED] * per_word
            profiles[element, f.ELEMENTS_PER_BLOCK] = sums[element, ELEMENTS] / sums[element, BLOCKS]
            profiles[element, f.NAMES_PER_ELEMENT] = sums[element, NAMES] / max(np.float32(1), sums[element, ELEMENTS])


@kernel
def _describe_groups(blocks: Table, sums: Floats, relatives: Table, profiles: Floats, out: Floats) -> None:
    for block in range(len(blocks)):
        element = signed(blocks[block, b.ELEMENT])
        inner = element if sums[element, BLOCKS] > 1 else signed(relatives[element, GROUP])
        middle = signed(relatives[inner, GROUP])
        outer, branch = signed(relatives[middle, GROUP]), signed(relatives[element, BRANCH])
        for column in range(f.PROFILE_COLUMNS):
            out[block, f.INNER_GROUP + column] = profiles[inner, column]
            out[block, f.MIDDLE_GROUP + column] = profiles[middle, column]
            out[block, f.OUTER_GROUP + column] = profiles[outer, column]
            out[block, f.BRANCH + column] = profiles[branch, column]


@kernel
def _describe_places(
    elements: Table, blocks: Table, sums: Floats, relatives: Table, profiles: Floats, total: float, out: Floats
) -> None:
    core = DOCUMENT
    for element in range(len(sums)):
        core = max(core, relatives[element, FORK])
    for block in range(len(blocks)):
        element = signed(blocks[block, b.ELEMENT])
        branch, fork, titled = relatives[element, BRANCH], relatives[element, FORK], relatives[element, TITLED]
        out[block, f.FORK_MASS_SHARE] = profiles[fork, f.MASS_SHARE]
        out[block, f.FORK_MEAN_BELIEF] = profiles[fork, f.MEAN_BELIEF]
        out[block, f.FORK_CHILDREN] = sums[fork, CHILDREN]
        out[block, f.SIDE_OF_CORE] = 0 if fork == core else 1 if branch > core else -1
        out[block, f.DEPTH_OFF_SPINE] = relatives[element, DEPTH]
        out[block, f.TITLED_MASS_SHARE] = profiles[titled, f.MASS_SHARE] if sums[DOCUMENT, TITLES] else -1
        out[block, f.TITLED_WORD_SHARE] = sums[titled, WORDS] / max(np.float32(1), sums[DOCUMENT, WORDS])
        out[block, f.BRANCH_TITLES] = sums[branch, TITLES]
        out[block, f.CORE_TITLES] = sums[core, TITLES]
        out[block, f.CORE_MEAN_BELIEF] = profiles[core, f.MEAN_BELIEF]
        out[block, f.CORE_WORDS_PER_BLOCK] = profiles[core, f.WORDS_PER_BLOCK]
        out[block, f.PAGE_LINKED_SHARE] = profiles[DOCUMENT, f.ALL_LINKED_SHARE]
        out[block, f.PAGE_MEAN_BELIEF] = profiles[DOCUMENT, f.MEAN_BELIEF]
        out[block, f.PAGE_MASS] = total
        out[block, f.BRANCH_STOPS_PER_WORD] = sums[branch, STOPS] / max(np.float32(1), sums[branch, WORDS])
        out[block, f.BRANCH_BELIEF_OVER_PAGE] = profiles[branch, f.MEAN_BELIEF] - profiles[DOCUMENT, f.MEAN_BELIEF]
        out[block, f.PAGE_OFFERS_PER_BLOCK] = profiles[DOCUMENT, f.OFFERS_PER_BLOCK]
        out[block, f.PAGE_ELEMENTS_PER_BLOCK] = profiles[DOCUMENT, f.ELEMENTS_PER_BLOCK]
        out[block, f.PAGE_NAMES_PER_ELEMENT] = profiles[DOCUMENT, f.NAMES_PER_ELEMENT]
        for place, part in ((f.BRANCH_PLACE, branch), (f.FORK_PLACE, fork)):
            previous, following = relatives[part, PREVIOUS], relatives[part, NEXT]
            earlier = sums[elements[part, b.PARENT], CHILDREN] - 1 - relatives[part, LATER]
            out[block, place + f.EARLIER_SIBLINGS] = min(t.MOST_SIBLINGS, earlier)
            out[block, place + f.LATER_SIBLINGS] = min(t.MOST_SIBLINGS, relatives[part, LATER])
            out[block, place + f.PREVIOUS_LINKED_SHARE] = profiles[previous, f.ALL_LINKED_SHARE] if previous else -1
            out[block, place + f.NEXT_LINKED_SHARE] = profiles[following, f.ALL_LINKED_SHARE] if following else -1


@kernel
def features_of(elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats) -> Floats:
    """float32[blocks, FEATURES], for one block or more."""
    out = np.empty((len(blocks), f.FEATURES), np.float32)
    sums = np.zeros((len(elements), PEERS + 1), np.float32)
    relatives = np.zeros((len(elements), DEPTH + 1), np.int32)
    profiles = np.empty((len(elements), f.PROFILE_COLUMNS), np.float32)
    _sum_up(elements, blocks, cues, scores, sums, relatives)
    total = max(1.0, float(sums[DOCUMENT, MASS]))
    _profile_elements(sums, total, profiles)
    _describe_blocks(elements, blocks, scores, relatives, out)
    _count_repeats(blocks, cues, np.zeros((4 * len(blocks) + 1, COUNT + 1), np.int32), out)
    _describe_neighbours(elements, blocks, cues, scores, total, out)
    _describe_groups(blocks, sums, relatives, profiles, out)
    _describe_places(elements, blocks, sums, relatives, profiles, total, out)
    describe_kin(blocks, find_kin(elements, blocks), scores, total, out)
    return out
