"""A site's other pages say what on a page is template, and what is its own.

The pages that share a frame are found by MinHash over the blocks around main, so no URL is needed.
"""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.corpus import Corpus, resketch
from lshdedup.matching.mains import Mains
from lshdedup.matching.templates.kernels import FRAME_VALUES, Templates, learn, sketch_frames, support, take_out
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.sketches.evidence.packing import make_as_stored
from lshdedup.sketches.evidence.page import read_headers

FRAME_KEYS = FRAME_VALUES // 2  # each is two values side by side
SAMPLES = 24  # pages of a frame from which its template is learnt
BYTES_TO_SORT_A_PAGE = 128
PAGES_AT_ONCE = 2**12  # a frame's pages are read for its template and for their revision while they are in memory

FrameSketches = NDArray[np.uint32]  # (n, FRAME_VALUES); all 0 for a page without a frame
Keys = NDArray[np.uint64]


def take_out_templates(corpus: Corpus, memory: int, progress: Progress = silent) -> None:
    """Make each page's own text, in place, what is left without its frame's template."""
    _take_out(corpus.mains(), corpus.pages["copy_key"].to_numpy(), memory, corpus.folder, progress)


def with_second_opinion(mains: Mains, memory: int, scratch: Scratch) -> Mains:
    """For pages from an index, which must be twins both as they are and without their templates.

    An index has too few of a page's words to sketch it anew, so here a template can part twins and never makes any.
    Nor is there a cross-check: a run may never meet a pair that reaches the threshold only by one.
    """
    if mains.words_only or not mains.exact or not mains.profiles["is_html"].any():
        return mains
    values, profiles, evidence = (_copied(each, scratch) for each in (mains.values, mains.profiles, mains.evidence))
    make_as_stored(evidence, mains.offsets)
    revised = mains._replace(values=values, profiles=profiles, evidence=evidence, cross_check=False)
    copy_keys = (profiles["key"] + read_headers(evidence, np.diff(mains.offsets))["digest"]) ^ profiles["guard"]
    _take_out(revised, copy_keys, memory, scratch.path, silent)
    return mains._replace(revised=revised)


def _copied(array: NDArray[Any], scratch: Scratch) -> NDArray[Any]:
    copy = scratch.array(array.shape, array.dtype)
    copy[:] = array
    return copy


def _take_out(mains: Mains, copy_keys: Keys, memory: int, folder: Path, progress: Progress) -> None:
    rows = np.flatnonzero(mains.profiles["is_html"])
    if len(rows) < 2:
        return
    progress("Finding templates", 0, len(rows))
    orders = copy_keys[rows]
    ranges = 1 + BYTES_TO_SORT_A_PAGE * len(rows) // (memory // 2)
    with Scratch(folder) as scratch:
        sketches, supports = sketch_frames(mains, rows, scratch), scratch.array((len(rows), FRAME_KEYS), np.uint32)
        for column in range(FRAME_KEYS):
            keys = frame_key(sketches, column)
            for part in range(ranges):
                places = np.flatnonzero(keys % ranges == part)
                supports[places, column] = support(keys[places], sketches[places], orders[places])
        framed, frames = choose_frames(sketches, supports)
    by_frame = np.argsort(frames, kind="stable")
    rows, frames, orders = rows[framed][by_frame], frames[by_frame], orders[framed][by_frame]
    start = 0
    while start < len(rows):
        some = slice(start, np.searchsorted(frames, frames[min(start + PAGES_AT_ONCE, len(rows)) - 1], "right"))
        samples = choose_samples(frames[some], orders[some], mains.profiles["key"][rows[some]])
        revise(mains, rows[some], frames[some], learn(mains, rows[some][samples], frames[some][samples]))
        progress("Finding templates", start := some.stop, len(rows))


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


def revise(mains: Mains, rows: NDArray[np.int64], frames: Keys, templates: Templates) -> None:
    """Change some pages in place, by the template of the frame that is given for each."""
    has_template = np.isin(frames, templates.frames)
    rows, frames = rows[has_template], frames[has_template]
    resketch(mains, rows[take_out(mains, rows, frames, templates.blocks)])
