# distutils: extra_compile_args = -O1 -g0 -fwrapv -ffp-contract=off
# cython: boundscheck=False, wraparound=False, cdivision=True
"""The stages of the model one by one, from the package's own kernels. They trust their arguments."""

from libc.stdint cimport uint8_t, uint16_t

from lshdedup.html.buffers cimport Buffers, free_buffers
from lshdedup.html.outline cimport Outline
from lshdedup.html.scanner cimport view_arrays
from lshdedup.regions cimport thresholds
from lshdedup.regions.cues cimport Cues, Scores, Weight, read_cues, score_cues
from lshdedup.regions.describing cimport describe_blocks
from lshdedup.regions.features cimport Features
from lshdedup.regions.landmarks cimport FRAME, SURE_MAIN, Candidates, find_candidates
from lshdedup.regions.trees cimport forest_of, walk_trees

import numpy as np


cdef Features _example
FEATURE_TYPE = np.asarray(<Features[:1]>&_example).dtype  # by which a row of `features_of` can be read
FADE = thresholds.FADE


cdef class _Page:
    cdef Buffers buffers
    cdef Outline outline

    def __init__(self, arrays):
        view_arrays(arrays, &self.outline)

    def __dealloc__(self):
        free_buffers(&self.buffers)


def candidates_of(outline):
    """The blocks that the model sees, and those among them in which its belief counts."""
    cdef _Page page = _Page(outline)
    cdef Candidates found
    find_candidates(&page.buffers, &page.outline, &found)
    standings = np.frombuffer(found.standings[: page.outline.block_count], np.uint8)
    return standings != FRAME, (standings != FRAME) & (standings != SURE_MAIN)


def cues_of(outline):
    """For each block, the rows of the weights that its Cues name."""
    cdef _Page page = _Page(outline)
    cdef uint16_t[:, ::1] cues = np.empty((page.outline.block_count, sizeof(Cues) // sizeof(uint16_t)), np.uint16)
    read_cues(&page.outline, <Cues*>&cues[0, 0])
    return cues.base


def first_scores(outline, const uint16_t[:, ::1] cues, const float[:, ::1] weights):
    cdef _Page page = _Page(outline)
    cdef Scores[::1] scores = np.empty(page.outline.block_count, FEATURE_TYPE["scores"])
    score_cues(&page.buffers, &page.outline, <const Cues*>&cues[0, 0], <const Weight*>&weights[0, 0], &scores[0])
    return scores.base


def features_of(outline, const uint16_t[:, ::1] cues, const Scores[::1] scores):
    """For one block or more."""
    cdef _Page page = _Page(outline)
    cdef float[:, ::1] rows = np.empty((page.outline.block_count, sizeof(Features) // sizeof(float)), np.float32)
    describe_blocks(&page.buffers, &page.outline, <const Cues*>&cues[0, 0], &scores[0], <Features*>&rows[0, 0])
    return rows.base


def beliefs_of(const float[:, ::1] rows, trees):
    cdef _Page page = _Page.__new__(_Page)
    cdef float[::1] beliefs = np.empty(rows.shape[0], np.float32)
    cdef const uint8_t[::1] standings = np.zeros(rows.shape[0], np.uint8)
    forest = forest_of(trees, rows.shape[1])
    walk_trees(&page.buffers, &forest, &rows[0, 0], &standings[0], rows.shape[0], rows.shape[1], &beliefs[0])
    return beliefs.base
