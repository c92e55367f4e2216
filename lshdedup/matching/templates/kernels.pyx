# cython: infer_types=True
"""Sketch the frames of pages, learn each frame's template, and take it out of their text."""

from collections import namedtuple

import numpy as np

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memset

from lshdedup.matching.mains cimport Mains, check_rows, open_mains, page_of
from lshdedup.matching.templates.blocks cimport MOST_SAMPLES, Learner, learn_template, revise_page, template_key
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of, slots_for
from lshdedup.matching.verdict.workspace cimport close_workspace, new_workspace
from lshdedup.sketches.evidence.page cimport COMMON, Page, block_key, is_frame_text

from lshdedup.sketches.minhash import permutations

cpdef enum:
    FRAME_VALUES = 16  # in the MinHash of a frame
    END_BLOCKS = 32  # a frame is known by its first and last blocks, since comments and teasers lie between
    AGREEING_VALUES = 6  # two frames are alike from here on; one key may agree by a common word such as "Home"
    WITNESSES = 16  # a page is compared with so many of those that share a key

# For each block of a template: its frame, in ascending order, and its `template_key`.
Templates = namedtuple("Templates", ["frames", "blocks"])


def sketch_frames(arrays, const int64_t[::1] rows, scratch):
    """(len(rows), FRAME_VALUES)"""
    cdef Mains mains = open_mains(arrays)
    check_rows(rows, mains.count)
    sketches = scratch.array((len(rows), FRAME_VALUES), np.uint32)
    cdef uint32_t[:, ::1] out = sketches
    cdef const uint32_t[::1] multipliers = permutations(0)[0, :FRAME_VALUES]
    with nogil:
        for place in range(len(rows)):
            page = page_of(&mains, rows[place])
            sketch_frame(&page, &multipliers[0], &out[place, 0])
    return sketches


cdef inline void sketch_frame(const Page* page, const uint32_t* multipliers, uint32_t* sketch) noexcept nogil:
    """All zeros for a page without a frame."""
    cdef Py_ssize_t from_end, at, block, column, taken = 0
    memset(sketch, 0xFF, FRAME_VALUES * sizeof(uint32_t))
    for from_end in range(2):
        taken = 0
        for at in range(1, page.block_count):
            block = page.block_count - at if from_end else at
            if is_frame_text(page, block):
                hashed, taken = <uint32_t>block_key(page.blocks[block]), taken + 1
                for column in range(FRAME_VALUES):
                    sketch[column] = min(sketch[column], <uint32_t>(hashed * multipliers[column]))
                if taken == END_BLOCKS:
                    break
        if taken < END_BLOCKS:
            break
    if taken == 0:
        memset(sketch, 0, FRAME_VALUES * sizeof(uint32_t))


def support(const uint64_t[::1] keys, const uint32_t[:, ::1] sketches, orders):
    """For each page, about how many others share its key and have a like frame. `orders` are the pages' copy keys."""
    if len(sketches) != len(keys) or sketches.shape[1] != FRAME_VALUES:
        raise ValueError("Each page needs a key and the sketch of its frame.")
    cdef const int64_t[::1] order = np.lexsort((orders, keys))
    supports = np.zeros(len(keys), np.uint32)
    cdef uint32_t[::1] out = supports
    cdef Py_ssize_t start = 0, stop
    with nogil:
        for stop in range(1, len(order) + 1):
            if stop == len(order) or keys[order[stop]] != keys[order[start]]:
                if keys[order[start]] != 0:  # the key of pages without a frame
                    count_support(&sketches[0, 0], &order[start], stop - start, &out[0])
                start = stop
    return supports


cdef inline void count_support(
    const uint32_t* sketches, const int64_t* pages, Py_ssize_t count, uint32_t* supports
) noexcept nogil:
    """For some pages that share a key."""
    cdef Py_ssize_t at, witness, alike, witnesses = min(count, <Py_ssize_t>WITNESSES)
    for at in range(count):
        alike = 0
        for witness in range(witnesses):
            alike += are_alike(sketches + pages[at] * FRAME_VALUES, sketches + pages[witness] * FRAME_VALUES)
        # In a small bucket a page is its own witness. Where most of a large one agree, all its pages count.
        supports[pages[at]] = count - 1 if 2 * alike > witnesses else max(0, alike - 1)


cdef inline bint are_alike(const uint32_t* sketch, const uint32_t* other) noexcept nogil:
    cdef int column, agreeing = 0
    for column in range(FRAME_VALUES):
        agreeing += sketch[column] == other[column]
    return agreeing >= AGREEING_VALUES


def learn(arrays, const int64_t[::1] samples, const uint64_t[::1] frames):
    """From the rows that `choose_samples` gave, and the frame of each."""
    cdef Learner learner
    learner.mains, learner.space = open_mains(arrays), new_workspace()
    if len(frames) != len(samples):
        raise ValueError("Each sample needs its frame.")
    check_rows(samples, learner.mains.count)
    cdef Py_ssize_t stop, at, found, start = 0, count = 0, room = 0
    for at in range(len(samples)):
        room += page_of(&learner.mains, samples[at]).block_count
    cdef uint64_t[::1] out_frames = np.empty(room, np.uint64), out_blocks = np.empty(room, np.uint64)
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
    return Templates(out_frames.base[:count], out_blocks.base[:count])


def take_out(arrays, const int64_t[::1] rows, const uint64_t[::1] frames, const uint64_t[::1] blocks):
    """Change these pages' roles and profiles by the blocks of some templates. Returns whose own text has changed."""
    cdef Mains mains = open_mains(arrays)
    if len(frames) != len(rows):
        raise ValueError("Each page needs its frame.")
    check_rows(rows, mains.count)
    cdef uint64_t[::1] slots = np.empty(slots_for(len(blocks)), np.uint64)
    cdef KeySet common = empty_set(&slots[0], len(blocks))
    cdef uint8_t[::1] changed = np.empty(len(rows), np.uint8)
    with nogil:
        for block in range(len(blocks)):
            add(common, blocks[block], 1)
        for place in range(len(rows)):
            page = page_of(&mains, rows[place])
            for block in range(page.block_count):
                if holders_of(common, template_key(frames[place], block_key(page.blocks[block]))):
                    page.blocks[block].role |= COMMON
            changed[place] = revise_page(&page, &mains.profiles[rows[place]])
    return changed.base.view(np.bool_)
