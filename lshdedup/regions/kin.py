"""Features that compare a block with the page's running text. feature_columns.py defines *kin* and the *body*.

An article's paragraphs are marked up alike, and the captions, teasers and comments among and after them are not.
That holds in any language, and whatever the elements are called.
"""

import numpy as np

from lshdedup.compiled import kernel
from lshdedup.html import blocks as b
from lshdedup.html.vocabulary import Table, unsigned
from lshdedup.regions import feature_columns as f
from lshdedup.regions import thresholds as t
from lshdedup.regions.cues import FAR, NEAR, TOTAL, Floats, belief

# Columns of the sums over each set of kin. JOINED counts the blocks that directly follow one of their kin.
# NEAR_SCORES and NAME_SCORES weigh each block by its words.
SUMS = 6
WORDS, MASS, BLOCKS, JOINED, NEAR_SCORES, NAME_SCORES = range(SUMS)


@kernel
def find_kin(elements: Table, blocks: Table) -> Table:
    """int32[blocks]: the first block among each one's kin."""
    paths = np.zeros(len(elements), np.int32)
    for element in range(1, len(elements)):
        step = elements[element, b.TAG] + elements[element, b.NAMES_STOP] - elements[element, b.NAMES_START]
        paths[element] = (paths[unsigned(elements[element, b.PARENT])] * 0x01000193 + step) & 0x7FFFFFFF
    firsts, kin = np.full(2 * len(blocks), -1, np.int32), np.empty(len(blocks), np.int32)  # a hash table, by path
    for block in range(len(blocks)):
        path = paths[blocks[block, b.ELEMENT]]
        slot = path % len(firsts)
        while firsts[slot] >= 0 and paths[blocks[firsts[slot], b.ELEMENT]] != path:
            slot = (slot + 1) % len(firsts)
        if firsts[slot] < 0:
            firsts[slot] = block
        kin[block] = firsts[slot]
    return kin


@kernel
def describe_kin(blocks: Table, kin: Table, scores: Floats, total: float, out: Floats) -> None:
    sums = np.zeros((len(blocks), SUMS), np.float32)
    for block in range(len(blocks)):
        first, words = unsigned(kin[block]), blocks[block, b.WORDS]
        sums[first, WORDS] += words
        sums[first, MASS] += words * belief(scores[block, TOTAL])
        sums[first, BLOCKS] += 1
        sums[first, JOINED] += block > 0 and kin[block - 1] == kin[block]
        sums[first, NEAR_SCORES] += words * scores[block, NEAR]
        sums[first, NAME_SCORES] += words * (scores[block, NEAR] + scores[block, FAR])

    body, most, joined_share = 0, -1.0, 0.0
    for block in range(len(blocks)):
        if kin[block] == block:
            share = (sums[block, JOINED] + 1) / sums[block, BLOCKS]
            worth = sums[block, MASS] * (t.SCATTERED_WORTH + share)
            if worth > most:
                body, most, joined_share = block, worth, share

    before, per_word = 0, 1 / max(np.float32(1), sums[body, WORDS])
    for block in range(len(blocks)):
        first, near, far = unsigned(kin[block]), scores[block, NEAR], scores[block, FAR]
        out[block, f.KIN_BLOCKS] = sums[first, BLOCKS]
        out[block, f.KIN_MASS_SHARE] = sums[first, MASS] / total
        out[block, f.KIN_MEAN_BELIEF] = sums[first, MASS] / max(np.float32(1), sums[first, WORDS])
        out[block, f.BODY_SHARE_BEFORE] = before * per_word
        out[block, f.BODY_MASS_SHARE] = sums[body, MASS] / total
        out[block, f.BODY_JOINED_SHARE] = joined_share
        out[block, f.BODY_WORDS_PER_BLOCK] = sums[body, WORDS] / sums[body, BLOCKS]
        out[block, f.NEAR_SCORE_OVER_BODY] = near - sums[body, NEAR_SCORES] * per_word
        out[block, f.NAME_SCORE_OVER_BODY] = near + far - sums[body, NAME_SCORES] * per_word
        before += blocks[block, b.WORDS] * (kin[block] == body)
