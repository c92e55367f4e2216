"""What the trees know about a block: its own counts, its neighbours, and the elements around it.

Only blocks that may be main are given to these kernels. A block's *mass* is its words times the first stage's
belief in it. The *spine* is the chain of elements that each hold over half of the page's mass, and a block's *branch*
is the outermost element around it that is off the spine. A *group* is an element with more than one block.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.regions import blocks as b
from lshdedup.regions import vocabulary as v
from lshdedup.regions.cues import CUES, FAR, HIGHEST, LOWEST, NEAR, PRICE, SHAPES, SIGNS, TEXT, TOTAL, Floats
from lshdedup.regions.vocabulary import Table, signed

# Columns of the sums over each element.
WORDS, LINKED, MASS, BLOCKS, STOPS, IMAGES, HEADINGS, TITLES, PARAGRAPHS = range(9)
OFFERS, ELEMENTS, NAMES, CHILDREN, ALIKE, PEERS = range(9, 15)  # an offer is a price or a control
# Columns of each element's relatives.
GROUP, BRANCH, FORK, TITLED, LAST_CHILD, SAYS, PREVIOUS, NEXT, LATER, DEPTH = range(10)
REPEATS = 13  # the feature that counts earlier blocks with the same text

_FLAGS = (v.HEADING, v.H1, v.PARAGRAPH, v.ITEM, v.CELL, v.PRE, v.FORM, v.CONTROL, v.HIDDEN, v.QUOTE, v.ARTICLE)
_FLAGS += (v.MAIN_LANDMARK, v.HEADER | v.FOOTER)  # type: ignore[assignment]
_SAYINGS = (v.SAYS_CONTENT, v.SAYS_COMMENTS, v.SAYS_NAV | v.SAYS_ASIDE | v.SAYS_FOOTER)
_OWN, _EACH_WAY, _EACH_GROUP, _PLACE = 14 + len(_FLAGS) + len(_SAYINGS), 9, 12, 27
FEATURES = _OWN + 2 * _EACH_WAY + 4 * _EACH_GROUP + _PLACE


@inlined
def belief(score: float) -> float:
    """A sigmoid without `exp`, whose last digits differ from one machine to the next."""
    return 0.5 + 0.5 * score / np.sqrt(3.0 + score * score)


@kernel
def _sum_up(
    elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats, sums: Floats, relatives: Table
) -> None:
    for block in range(len(blocks)):
        element, words = blocks[block, b.ELEMENT], blocks[block, b.WORDS]
        within = elements[element, b.WITHIN]
        sums[element, WORDS] += words
        sums[element, LINKED] += blocks[block, b.LINKED]
        sums[element, MASS] += words * belief(scores[block, TOTAL])
        sums[element, BLOCKS] += 1
        sums[element, STOPS] += blocks[block, b.STOPS]
        sums[element, OFFERS] += (cues[block, SIGNS] & PRICE != 0 and not within & v.PRE) or within & v.CONTROL != 0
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
        sibling = relatives[parent, LAST_CHILD]
        relatives[element, NEXT], relatives[element, LATER] = sibling, sums[parent, CHILDREN]
        relatives[sibling, PREVIOUS] = element if sibling else 0
        sums[parent, CHILDREN] += 1
        if sibling and elements[sibling, b.TAG] == elements[element, b.TAG]:
            size = elements[element, b.NAMES_STOP] - elements[element, b.NAMES_START]
            same_names = size == elements[sibling, b.NAMES_STOP] - elements[sibling, b.NAMES_START]
            sums[parent, ALIKE] += same_names and abs(sums[sibling, BLOCKS] - sums[element, BLOCKS]) <= 1
        relatives[parent, LAST_CHILD] = element

    for element in range(1, len(elements)):
        parent = elements[element, b.PARENT]
        wrapped = sums[element, BLOCKS] == sums[parent, BLOCKS]
        on_spine = 2 * sums[element, MASS] > sums[0, MASS]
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
def _describe_blocks(
    elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats, relatives: Table, seen: Table, out: Floats
) -> None:
    for block in range(len(blocks)):
        element, words = blocks[block, b.ELEMENT], blocks[block, b.WORDS]
        per_word = 1 / max(1, words)
        for column in (FAR, NEAR, TEXT, LOWEST, HIGHEST, TOTAL):
            out[block, column] = scores[block, column]
        out[block, 6] = words
        for offset, column in enumerate((b.LINKED, b.STRONG, b.STOPS, b.COMMAS, b.DIGITS)):
            out[block, 7 + offset] = blocks[block, column] * per_word
        out[block, 12] = elements[element, b.TRAITS] & v.NAMED != 0

        key = signed(blocks[block, b.STOP] - blocks[block, b.START]) + 4099 * blocks[block, b.DIGITS]
        for cue in range(SHAPES, CUES):
            key = (key * 0x01000193 + cues[block, cue]) & 0x7FFFFFFF
        slot = key % len(seen)
        while seen[slot, 0] != 0 and seen[slot, 0] != key:
            slot = (slot + 1) % len(seen)
        seen[slot, 1] = seen[slot, 1] + 1 if seen[slot, 0] == key else 0
        seen[slot, 0], out[block, REPEATS] = key, seen[slot, 1]

        for offset, flag in enumerate(_FLAGS):
            out[block, 14 + offset] = elements[element, b.WITHIN] & flag != 0
        for offset, flag in enumerate(_SAYINGS):
            out[block, 14 + len(_FLAGS) + offset] = relatives[element, SAYS] & flag != 0


@kernel
def _describe_neighbours(elements: Table, blocks: Table, scores: Floats, total: float, out: Floats) -> None:
    """What comes before each block, and then what comes after it."""
    for way in range(2):
        at = _OWN + way * _EACH_WAY
        score = words = near = far = linked = mass = heading = since_heading = 0.0
        since_title = -1.0
        for step in range(len(blocks)):
            block = len(blocks) - 1 - step if way else step
            within = elements[blocks[block, b.ELEMENT], b.WITHIN]
            if within & v.HEADING:
                heading, since_heading = scores[block, TEXT], 0.0
            for offset, value in enumerate(
                (score, words, near, far, linked, mass / total, heading, since_heading, since_title)
            ):
                out[block, at + offset] = value
            score, words = scores[block, TOTAL], blocks[block, b.WORDS]
            believed = belief(score)
            near += (believed - near) * words / (words + 15)
            far += (believed - far) * words / (words + 120)
            linked += (blocks[block, b.LINKED] - linked * words) / (words + 15)
            mass += words * believed
            since_heading += words
            since_title = since_title + words if since_title >= 0 else 0.0 if within & v.H1 else -1.0


@kernel
def _describe_groups(
    elements: Table, blocks: Table, sums: Floats, relatives: Table, ratios: Floats, total: float, out: Floats
) -> None:
    for element in range(len(sums)):
        if sums[element, BLOCKS]:
            per_word = 1 / max(np.float32(1), sums[element, WORDS])
            ratios[element, 0] = sums[element, WORDS]
            ratios[element, 1] = sums[element, LINKED] * per_word
            ratios[element, 2] = sums[element, MASS] * per_word
            ratios[element, 3] = sums[element, MASS] / total
            ratios[element, 4] = sums[element, WORDS] / sums[element, BLOCKS]
            ratios[element, 5] = sums[element, IMAGES] * per_word
            ratios[element, 6] = sums[element, PARAGRAPHS] * per_word
            ratios[element, 7] = sums[element, HEADINGS]
            ratios[element, 8] = sums[element, PEERS]
            ratios[element, 9] = sums[element, OFFERS] / sums[element, BLOCKS]
            ratios[element, 10] = sums[element, ELEMENTS] / sums[element, BLOCKS]
            ratios[element, 11] = sums[element, NAMES] / max(np.float32(1), sums[element, ELEMENTS])
    core = 0
    for element in range(len(sums)):
        core = max(core, relatives[element, FORK])
    for block in range(len(blocks)):
        element = signed(blocks[block, b.ELEMENT])
        first = element if sums[element, BLOCKS] > 1 else signed(relatives[element, GROUP])
        second = signed(relatives[first, GROUP])
        branch, fork, titled = relatives[element, BRANCH], relatives[element, FORK], relatives[element, TITLED]
        at = _OWN + 2 * _EACH_WAY
        for group in (first, second, signed(relatives[second, GROUP]), signed(branch)):
            for column in range(_EACH_GROUP):
                out[block, at + column] = ratios[group, column]
            at += _EACH_GROUP
        out[block, at + 0] = ratios[fork, 3]
        out[block, at + 1] = ratios[fork, 2]
        out[block, at + 2] = sums[fork, CHILDREN]
        out[block, at + 3] = 0 if fork == core else 1 if branch > core else -1
        out[block, at + 4] = relatives[element, DEPTH]
        out[block, at + 5] = ratios[titled, 3] if sums[0, TITLES] else -1
        out[block, at + 6] = sums[titled, WORDS] / max(np.float32(1), sums[0, WORDS])
        out[block, at + 7] = sums[branch, TITLES]
        out[block, at + 8] = sums[core, TITLES]
        out[block, at + 9] = ratios[core, 2]
        out[block, at + 10] = ratios[core, 4]
        out[block, at + 11] = ratios[0, 1]
        out[block, at + 12] = ratios[0, 2]
        out[block, at + 13] = total
        out[block, at + 14] = sums[branch, STOPS] / max(np.float32(1), sums[branch, WORDS])
        out[block, at + 15] = ratios[branch, 2] - ratios[0, 2]
        for column in range(3):
            out[block, at + 16 + column] = ratios[0, 9 + column]
        at += 19
        for part in (
            signed(branch),
            signed(fork),
        ):  # its place among its siblings, and how much of each neighbour is links
            previous, following = relatives[part, PREVIOUS], relatives[part, NEXT]
            out[block, at + 0] = min(4, sums[elements[part, b.PARENT], CHILDREN] - 1 - relatives[part, LATER])
            out[block, at + 1] = min(4, relatives[part, LATER])
            out[block, at + 2] = ratios[previous, 1] if previous else -1
            out[block, at + 3] = ratios[following, 1] if following else -1
            at += 4


def features_of(elements: Table, blocks: Table, cues: NDArray[np.uint16], scores: Floats) -> Floats:
    """float32[blocks, FEATURES], for one block or more."""
    out = np.empty((len(blocks), FEATURES), np.float32)
    sums = np.zeros((len(elements), PEERS + 1), np.float32)
    relatives = np.zeros((len(elements), DEPTH + 1), np.int32)
    _sum_up(elements, blocks, cues, scores, sums, relatives)
    total = max(1.0, float(sums[0, MASS]))
    _describe_blocks(elements, blocks, cues, scores, relatives, np.zeros((4 * len(blocks) + 1, 2), np.int32), out)
    _describe_neighbours(elements, blocks, scores, total, out)
    _describe_groups(elements, blocks, sums, relatives, np.empty((len(elements), _EACH_GROUP), np.float32), total, out)
    return out
