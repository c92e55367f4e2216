"""The model's first stage: a linear score from the names around a block, its first words and its shape."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.blocks import (
    DIGITS,
    ELEMENT,
    LINKED,
    NAMES_START,
    NAMES_STOP,
    PARENT,
    START,
    STOP,
    STOPS,
    TAG,
    WORDS,
)
from lshdedup.html.vocabulary import Bytes, Table, bucket_of, mix, signed, start_hash, unsigned
from lshdedup.regions import thresholds as t

Floats = NDArray[np.float32]

# Columns of the weights. A name's FAR weight counts in full for all inside its element, and its NEAR weight fades at
# each level inward. TEXT weighs a block's own cues.
FAR, NEAR, TEXT = range(3)
# Scores have those three columns, then the lowest and highest FAR score of one element around, and the three's sum.
LOWEST, HIGHEST, TOTAL = range(3, 6)

# Columns of the cues. The first four describe a block's shape, each together with its size: its links and full stops,
# its tag, its last character, and the signs near its start. One column follows for each of its first words.
SHAPES = 4
COUNTS, KIND, ENDING, SIGNS = range(SHAPES)
CUES = SHAPES + t.FIRST_WORDS
PRICE, TIME = 1, 8  # the bits of SIGNS for a currency sign, and for a time or a date in digits
LAST_MARK = 127  # the bits of ENDING that hold the block's last mark: its code in ASCII, or one of these two
ELLIPSIS, NO_MARK = 1, 64
FULL_STOP, EXCLAMATION, QUESTION, QUOTE = b'.!?"'


@inlined
def belief(score: float) -> float:
    """A sigmoid without `exp`, whose last digits differ from one machine to the next."""
    return 0.5 + 0.5 * score / np.sqrt(3.0 + score * score)


@inlined
def _magnitude(count: int) -> int:
    """0, 1, 2, 3 for 3-4, 4 for 5-8 and so on, up to 9."""
    magnitude = 0
    for step in (0, 1, 2, 4, 8, 16, 32, 64, 128):
        magnitude += count > step
    return magnitude


@inlined
def _signs(text: Bytes, start: int, stop: int) -> int:
    """Bits for a currency sign ($, £, ¥, and € with its neighbours in Unicode), a copyright sign and a bar."""
    signs = 0
    for at in range(unsigned(start), unsigned(stop)):
        before, byte = text[at - unsigned(1)], text[at]
        price = (byte == 36) | (before == 0xC2) & ((byte == 0xA3) | (byte == 0xA5)) | (before == 0xE2) & (byte == 0x82)
        signs |= price | ((before == 0xC2) & (byte == 0xA9)) << 1 | (byte == 124) << 2
    return signs


@inlined
def _has_time(text: Bytes, start: int, stop: int) -> bool:
    """Whether it holds the like of `9:30`, or of the middle of `5.03.2011`, `2011-03-05` or `5/03/11`."""
    kinds, found = 0, False  # two bits for each of the last bytes: 1 for a digit, 2 for a colon, and 3 for - . /
    for at in range(unsigned(start), unsigned(stop)):
        byte = text[at]
        kinds = (kinds << 2 | (48 <= byte <= 57) | (byte == 58) << 1 | (45 <= byte <= 47) * 3) & 0x3FF
        found |= (kinds & 0xFF == 0b01_10_01_01) | (kinds == 0b01_11_01_01_11)
    return found


@inlined
def _last_mark(text: Bytes, start: int, stop: int) -> int:
    """The punctuation that ends a block, as its like in ASCII, so that what one script teaches holds for the others."""
    tail = 0  # the last three bytes
    for at in range(max(start, stop - 3), stop):
        tail = tail << 8 | signed(text[at])
    if tail in (0x2E2E2E, 0xE280A6):  # three dots, and the same as one character
        return ELLIPSIS
    if tail in (0xE38082, 0xE0A5A4) or tail & 0xFFFF == 0xDB94:  # of Chinese, Hindi and Urdu
        return FULL_STOP
    if tail in (0xE28099, 0xE2809C, 0xE2809D, 0xE3808D) or tail & 0xFFFF in (0xC2AB, 0xC2BB):
        return QUOTE
    last = (tail & 0xFF) - 0x60 * (tail >> 8 == 0xEFBC)  # the wide forms of ASCII
    return last if 32 < last < 48 or 57 < last < 64 else NO_MARK


@kernel
def read_cues(elements: Table, blocks: Table, text: Bytes, cues: NDArray[np.uint16]) -> None:
    """Fill cues [blocks, CUES] with rows of the weights. Row 0 is padding, and weighs nothing."""
    for block in range(len(blocks)):
        words, at, stop = blocks[block, WORDS], signed(blocks[block, START]), blocks[block, STOP] - 1
        size, linked = _magnitude(words), (3 * blocks[block, LINKED] + words // 2) // max(1, words)
        cues[block, COUNTS] = 1 + size + 10 * linked + 40 * min(3, blocks[block, STOPS])
        cues[block, KIND] = bucket_of(elements[blocks[block, ELEMENT], TAG] + 4 * (size // 2) + linked)
        cues[block, ENDING] = 256 + _last_mark(text, at, stop) + 128 * (size // 3) + 512 * (blocks[block, DIGITS] > 0)
        count, stop = SHAPES, min(stop, at + t.FIRST_BYTES)
        timed = _has_time(text, at, stop if blocks[block, DIGITS] >= 3 else at)  # most blocks need no search
        cues[block, SIGNS] = 2048 + _signs(text, at, stop) + TIME * timed + 16 * size
        while at < stop and count < CUES:
            hashed = start_hash(v.WORD_SEED)
            while at < stop and (text[at] | 32) > 96:  # letters; digits change too often to say anything
                hashed = mix(hashed, text[at])
                at += 1
            if hashed != start_hash(v.WORD_SEED):
                cues[block, count] = bucket_of(hashed)
                count += 1
            at += 1
        for padding in range(count, CUES):
            cues[block, padding] = 0


@kernel
def score_cues(
    elements: Table,
    blocks: Table,
    names: NDArray[np.uint16],
    cues: NDArray[np.uint16],
    weights: Floats,  # [65536, 3]
    around: Floats,  # scratch [elements, 6]
    scores: Floats,  # out [blocks, 6]
) -> None:
    for column in range(TOTAL):
        around[0, column] = 0
    for element in range(1, len(elements)):
        parent, start, stop = elements[element, PARENT], elements[element, NAMES_START], elements[element, NAMES_STOP]
        far = near = 0.0
        for name in range(start, stop):
            far += weights[names[name], FAR]
            near += weights[names[name], NEAR]
        scale = 1 / np.sqrt(max(1.0, stop - start))
        around[element, FAR] = around[parent, FAR] + far * scale
        around[element, NEAR] = around[parent, NEAR] * t.FADE + near * scale
        around[element, LOWEST] = min(around[parent, LOWEST], np.float32(far * scale))
        around[element, HIGHEST] = max(around[parent, HIGHEST], np.float32(far * scale))
    for block in range(len(blocks)):
        for column in (FAR, NEAR, LOWEST, HIGHEST):
            scores[block, column] = around[blocks[block, ELEMENT], column]
        own = 0.0
        for cue in range(CUES):
            own += weights[cues[block, cue], TEXT]
        scores[block, TEXT] = own
        scores[block, TOTAL] = own + scores[block, FAR] + scores[block, NEAR]


@kernel
def first_scores(
    elements: Table, blocks: Table, names: NDArray[np.uint16], cues: NDArray[np.uint16], weights: Floats
) -> Floats:
    scores = np.empty((len(blocks), TOTAL + 1), np.float32)
    score_cues(elements, blocks, names, cues, weights, np.empty((len(elements), TOTAL + 1), np.float32), scores)
    return scores


@kernel
def cues_of(elements: Table, blocks: Table, text: Bytes) -> NDArray[np.uint16]:
    cues = np.empty((len(blocks), CUES), np.uint16)
    read_cues(elements, blocks, text, cues)
    return cues
