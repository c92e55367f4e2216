"""Which pages share a frame. They are found by MinHash over the blocks around main, so no URL is needed."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.templates.kernels import FRAME_VALUES

FRAME_KEYS = FRAME_VALUES // 2  # each is two values side by side
SAMPLES = 24  # pages of a frame from which its template is learnt

FrameSketches = NDArray[np.uint32]  # (n, FRAME_VALUES); all 0 for a page without a frame
Keys = NDArray[np.uint64]


def frame_key(sketches: FrameSketches, column: int) -> Keys:
    return sketches.view(np.uint64)[:, column].copy()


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
