"""Which pages share a frame. They are found by MinHash over the blocks around main, so no URL is needed."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.matching.similarity import Mains
from lshdedup.scratch import Scratch
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, block_key, open_page, word_count

FRAME_VALUES = 16
FRAME_KEYS = FRAME_VALUES // 2  # each is two values side by side
END_BLOCKS = 32  # a frame is known by its first and last blocks, since comments and teasers lie between
AGREEING_VALUES = 6  # two frames are alike from here on; one key may agree by a common word such as "Home"
WITNESSES = 16  # a page is compared with so many of those that share a key
SAMPLES = 24  # pages of a frame from which its template is learnt

FrameSketches = NDArray[np.uint32]  # (n, FRAME_VALUES); all 0 for a page without a frame
Keys = NDArray[np.uint64]

_DRAW = np.random.RandomState(0)
_MULTIPLIERS = _DRAW.randint(0, 2**31, FRAME_VALUES, dtype=np.uint32) * np.uint32(2) + np.uint32(1)


def sketch_frames(mains: Mains, rows: NDArray[np.int64], scratch: Scratch) -> FrameSketches:
    sketches = scratch.array((len(rows), FRAME_VALUES), np.uint32)
    _sketch_frames(mains.evidence, mains.offsets, rows, sketches)
    return sketches


def frame_key(sketches: FrameSketches, column: int) -> Keys:
    return sketches.view(np.uint64)[:, column].copy()


def support(keys: Keys, sketches: FrameSketches, orders: Keys) -> NDArray[np.uint32]:
    """For each page, about how many others share its key and have a like frame. `orders` are the pages' copy keys."""
    supports = np.zeros(len(keys), np.uint32)
    _support(keys, sketches, np.lexsort((orders, keys)), supports)
    return supports


def choose_frames(sketches: FrameSketches, supports: NDArray[np.uint32]) -> tuple[NDArray[np.int64], Keys]:
    """The places of the pages that share a frame with another, and for each the key that most others share."""
    framed = np.flatnonzero(supports.any(axis=1))
    return framed, sketches.view(np.uint64)[framed, supports.argmax(axis=1)[framed]]


def choose_samples(frames: Keys, orders: Keys, texts: Keys) -> NDArray[np.int64]:
    """The places of some distinct pages of each frame, frame by frame. They depend on the pages and not their order.

    `texts` are the keys of their mains. One page of each goes first, or the recrawls of a few would fill the sample.
    """
    places = np.lexsort((orders, texts, frames))
    is_repeat, is_copy = np.zeros((2, len(places)), np.bool_)
    is_repeat[1:] = (np.diff(texts[places]) == 0) & (np.diff(frames[places]) == 0)
    is_copy[1:] = is_repeat[1:] & (np.diff(orders[places]) == 0)
    places, is_repeat = places[~is_copy], is_repeat[~is_copy]
    places = places[np.lexsort((orders[places], is_repeat, frames[places]))]
    return places[np.arange(len(places)) - np.searchsorted(frames[places], frames[places]) < SAMPLES]


@kernel
def _sketch_frames(evidence: Evidence, offsets: NDArray[np.int64], rows: NDArray[np.int64], out: FrameSketches) -> None:
    for place in range(len(rows)):
        page, least = open_page(evidence[offsets[rows[place]] : offsets[rows[place] + 1]]), out[place]
        first = True
        for backwards in range(2):
            taken = 0
            for step in range(1, len(page.blocks)):
                block = len(page.blocks) - step if backwards else step
                if taken < END_BLOCKS and not page.blocks[block] & p.OWN and word_count(page.ends, block):
                    hashed, taken = np.uint32(block_key(page.blocks[block])), taken + 1
                    for column in range(FRAME_VALUES):
                        value = np.uint32(hashed * _MULTIPLIERS[column])
                        least[column] = value if first else min(least[column], value)
                    first = False


@kernel
def _support(keys: Keys, sketches: FrameSketches, order: NDArray[np.int64], supports: NDArray[np.uint32]) -> None:
    start = 0
    while start < len(order):
        stop = start + 1
        while stop < len(order) and keys[order[stop]] == keys[order[start]]:
            stop += 1
        witnesses = min(WITNESSES, stop - start)
        for page in order[start : stop if keys[order[start]] else start]:
            alike = 0
            for witness in order[start : start + witnesses]:
                agreeing = 0
                for column in range(FRAME_VALUES):
                    agreeing += sketches[page, column] == sketches[witness, column]
                alike += agreeing >= AGREEING_VALUES
            # In a small bucket a page is its own witness. Where most of a large one agree, all its pages count.
            supports[page] = stop - start - 1 if 2 * alike > witnesses else max(0, alike - 1)
        start = stop
