"""Sketch the frames of pages, learn each frame's template, and take it out of their text."""

from collections import namedtuple

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from lshdedup.matching.mains cimport Mains, check_rows, evidence_size, open_mains, page_of
from lshdedup.matching.templates cimport sketching
from lshdedup.matching.templates.learning cimport MOST_SAMPLES, Learner, learn_template, template_key
from lshdedup.matching.templates.marking cimport revise_page
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of, slots_for
from lshdedup.matching.verdict.workspace cimport close_workspace, new_workspace
from lshdedup.sketches.evidence.page cimport COMMON, Page, block_key

from lshdedup.sketches.minhash import permutations

FRAME_VALUES = sketching.FRAME_VALUES
# For each block of a template: its frame, in ascending order, and its `template_key`.
Templates = namedtuple("Templates", ["frames", "blocks"])


def sketch_frames(arrays, const int64_t[::1] rows, scratch):
    """(len(rows), FRAME_VALUES)"""
    cdef Mains mains = open_mains(arrays)
    cdef Py_ssize_t place
    cdef Page page
    check_pages(&mains, rows)
    sketches = scratch.array((len(rows), sketching.FRAME_VALUES), np.uint32)
    cdef uint32_t[:, ::1] out = sketches
    cdef const uint32_t[::1] multipliers = permutations(0)[0, :FRAME_VALUES]
    with nogil:
        for place in range(len(rows)):
            page = page_of(&mains, rows[place])
            sketching.sketch_frame(&page, &multipliers[0], &out[place, 0])
    return sketches


def support(const uint64_t[::1] keys, const uint32_t[:, ::1] sketches, orders):
    """For each page, about how many others share its key and have a like frame. `orders` are the pages' copy keys."""
    if len(sketches) != len(keys) or sketches.shape[1] != sketching.FRAME_VALUES:
        raise ValueError("Each page needs a key and the sketch of its frame.")
    cdef const int64_t[::1] order = np.lexsort((orders, keys))
    supports = np.zeros(len(keys), np.uint32)
    cdef uint32_t[::1] out = supports
    cdef Py_ssize_t start = 0, stop
    with nogil:
        for stop in range(1, len(order) + 1):
            if stop == len(order) or keys[order[stop]] != keys[order[start]]:
                if keys[order[start]] != 0:  # the key of pages without a frame
                    sketching.count_support(&sketches[0, 0], &order[start], stop - start, &out[0])
                start = stop
    return supports


def learn(arrays, const int64_t[::1] samples, const uint64_t[::1] frames):
    """From the rows that `choose_samples` gave, and the frame of each."""
    cdef Learner learner
    learner.mains, learner.space = open_mains(arrays), new_workspace()
    if len(frames) != len(samples):
        raise ValueError("Each sample needs its frame.")
    check_pages(&learner.mains, samples)
    cdef Py_ssize_t stop, at, found, start = 0, count = 0, room = count_blocks(&learner.mains, samples)
    frames_found, blocks_found = np.empty(room, np.uint64), np.empty(room, np.uint64)
    cdef uint64_t[::1] out_frames = frames_found, out_blocks = blocks_found
    cdef uint64_t[::1] slots = np.empty(slots_for(room), np.uint64)
    cdef uint32_t[::1] shown_by = np.empty(len(slots), np.uint32)
    learner.blocks.entries, learner.shown_by = &slots[0], &shown_by[0]
    with nogil:
        for stop in range(1, len(samples) + 1):
            if stop == len(samples) or frames[stop] != frames[start]:
                learner.samples, learner.sample_count = &samples[start], min(stop - start, <Py_ssize_t>MOST_SAMPLES)
                found = learn_template(&learner, frames[start], &out_blocks[count])
                for at in range(count, count + found):
                    out_frames[at] = frames[start]
                start, count = stop, count + found
    close_workspace(&learner.space)
    return Templates(frames_found[:count], blocks_found[:count])


cdef class TemplateSet:
    """The blocks of some templates, ready to be looked up."""

    cdef uint64_t[::1] slots
    cdef KeySet keys

    def __cinit__(self, const uint64_t[::1] blocks):
        cdef Py_ssize_t at
        self.slots = np.empty(slots_for(len(blocks)), np.uint64)
        self.keys = empty_set(&self.slots[0], len(blocks))
        for at in range(len(blocks)):
            add(self.keys, blocks[at], 1)

    def take_out(self, arrays, const int64_t[::1] rows, const uint64_t[::1] frames):
        """Change these pages' roles and guards. Returns the words of each own text that changed, and their offsets."""
        cdef Mains mains = open_mains(arrays)
        cdef Py_ssize_t place, block, room = 0
        cdef Page page
        if len(frames) != len(rows):
            raise ValueError("Each page needs its frame.")
        check_pages(&mains, rows)
        for place in range(len(rows)):
            room += page_of(&mains, rows[place]).word_count
        words, offsets = np.empty(room, np.uint64), np.zeros(len(rows) + 1, np.int64)
        cdef uint64_t[::1] out = words
        cdef int64_t[::1] ends = offsets
        cdef uint8_t[::1] common = np.empty(count_blocks(&mains, rows), np.uint8)
        with nogil:
            for place in range(len(rows)):
                page = page_of(&mains, rows[place])
                for block in range(page.block_count):
                    common[block] = holders_of(self.keys, template_key(frames[place], block_key(page.blocks[block])))
                    page.blocks[block].role |= COMMON if common[block] else 0
                ends[place + 1] = ends[place]
                ends[place + 1] += revise_page(&page, &mains.profiles[rows[place]], &common[0], &out[ends[place]])
        return words, offsets


cdef int check_pages(const Mains* mains, const int64_t[::1] rows) except -1:
    cdef Py_ssize_t place
    check_rows(rows, mains.count)
    for place in range(len(rows)):
        if evidence_size(mains, rows[place]) == 0:
            raise ValueError("A page without evidence has no frame.")
    return 0


cdef Py_ssize_t count_blocks(const Mains* mains, const int64_t[::1] rows) noexcept:
    cdef Py_ssize_t place, count = 0
    for place in range(len(rows)):
        count += page_of(mains, rows[place]).block_count
    return count
