"""A site's other pages say what on a page is template, and what is its own."""

import numpy as np

from lshdedup.matching.corpus import Corpus
from lshdedup.matching.templates.frames import FRAME_KEYS, choose_frames, choose_samples, frame_key
from lshdedup.matching.templates.kernels import learn, sketch_frames, support
from lshdedup.matching.templates.revising import revise
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch

BYTES_TO_SORT_A_PAGE = 128
PAGES_AT_ONCE = 2**12  # a frame's pages are read for its template and for their revision while they are in memory


def take_out_templates(corpus: Corpus, memory: int, progress: Progress = silent) -> None:
    """Make each page's own text, in place, what is left without its frame's template."""
    mains = corpus.mains()
    rows = np.flatnonzero(mains.profiles["is_html"])
    if len(rows) < 2:
        return
    progress("Finding templates", 0, len(rows))
    orders = corpus.pages["copy_key"].to_numpy()[rows]
    ranges = 1 + BYTES_TO_SORT_A_PAGE * len(rows) // (memory // 2)
    with Scratch(corpus.folder) as scratch:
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
