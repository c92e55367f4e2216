"""A site's other pages say what on a page is template, and what is its own."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.corpus import Corpus
from lshdedup.matching.mains import Mains
from lshdedup.matching.templates.frames import FRAME_KEYS, choose_frames, choose_samples, frame_key
from lshdedup.matching.templates.kernels import learn, sketch_frames, support
from lshdedup.matching.templates.revising import revise
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.sketches.evidence.packing import make_as_stored
from lshdedup.sketches.evidence.page import read_headers

BYTES_TO_SORT_A_PAGE = 128
PAGES_AT_ONCE = 2**12  # a frame's pages are read for its template and for their revision while they are in memory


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


def _take_out(mains: Mains, copy_keys: NDArray[np.uint64], memory: int, folder: Path, progress: Progress) -> None:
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
