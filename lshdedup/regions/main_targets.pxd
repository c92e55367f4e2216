"""Which of a page's links and pictures belong to its main region."""

from libc.stdint cimport uint8_t

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Outline, Target
from lshdedup.html.vocabulary cimport MAIN_LANDMARK, PLACEHOLDER_TARGET, QUOTE
from lshdedup.regions.roles cimport IN_MAIN, NEAR


cdef inline uint8_t* main_targets(
    Buffers* buffers, const Outline* outline, const uint8_t* is_main, uint8_t* zones
) except NULL nogil:
    """Whether each target does. It widens the zone of main, so nothing may read `zones` after it."""
    cdef uint8_t* in_main = <uint8_t*>take(buffers, outline.target_count, 1)
    cdef uint8_t* has_text = <uint8_t*>take_zeros(buffers, outline.element_count, 1)  # besides quotes and captions
    cdef Py_ssize_t first = outline.block_count, last = -1, row
    for row in range(outline.block_count):
        has_text[outline.blocks[row].element] |= not outline.elements[outline.blocks[row].element].within & QUOTE
        if is_main[row]:
            first, last = min(first, row), row
    for row in range(outline.element_count - 1, 0, -1):
        has_text[outline.elements[row].parent] |= has_text[row]
    # A picture that stands in no text goes with the nearest element that has some.
    for row in range(1, outline.element_count):
        if not has_text[row] and zones[row] == NEAR and zones[outline.elements[row].parent] == IN_MAIN:
            zones[row] = IN_MAIN

    cdef const Target* target
    cdef bint in_block, is_near
    for row in range(outline.target_count):
        target = &outline.targets[row]
        in_block = target.block < outline.block_count and outline.blocks[target.block].element == target.element
        if target.kind == PLACEHOLDER_TARGET:
            in_main[row] = False
        elif in_block and target.element and has_text[target.element]:
            in_main[row] = is_main[target.block]
        else:
            is_near = first <= target.block <= last + 1 or outline.elements[target.element].within & MAIN_LANDMARK != 0
            in_main[row] = zones[target.element] == IN_MAIN and is_near
    return in_main
