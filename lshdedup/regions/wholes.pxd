"""A table of data, a list and a listing of code are each a *whole*, which is taken and written entire or not at all."""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.html.outline cimport Element, Outline
from lshdedup.html.vocabulary cimport CELL, CONTROL, HEADING, ITEM, LIST, ONE_LINE, PRE, ROW, TABLE
from lshdedup.regions.thresholds cimport SMALL_TABLE_ELEMENTS


cdef inline int32_t* find_wholes(Buffers* buffers, const Outline* outline) except NULL nogil:
    """For each element, the outermost whole that it is part of, or 0.

    Lists and tables also lay out pages. So a whole reaches only one element deep into its items and cells.
    """
    cdef int32_t* wholes = <int32_t*>take_zeros(buffers, outline.element_count, sizeof(int32_t))
    cdef int32_t* lines = <int32_t*>take_zeros(buffers, outline.element_count, sizeof(int32_t))
    cdef int32_t* sizes = <int32_t*>take_zeros(buffers, outline.element_count, sizeof(int32_t))
    for row in range(outline.element_count - 1, 0, -1):  # a table's rows that are one line, less its other rows
        element = &outline.elements[row]
        sizes[element.parent] += sizes[row] + 1
        if element.kind & ROW:
            lines[element.parent] += 1 if element.kind & ONE_LINE else -1
        elif not element.kind & TABLE:
            lines[element.parent] += lines[row]
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        parent = &outline.elements[element.parent]
        if element.kind & TABLE and lines[row] < (0 if sizes[row] <= SMALL_TABLE_ELEMENTS else 1):
            continue
        if element.kind & (TABLE | LIST) or element.within & PRE:
            wholes[row] = wholes[element.parent] or row
        elif element.traits & ITEM:
            wholes[row] = wholes[element.parent] or element.parent
        elif element.kind & ROW or parent.kind & (TABLE | ROW) or parent.traits & (CELL | ITEM):
            wholes[row] = wholes[element.parent]
    return wholes


cdef inline bint is_data_row(const Outline* outline, Py_ssize_t block) noexcept nogil:
    return outline.elements[outline.blocks[block].element].kind & ONE_LINE != 0 and not outline.blocks[block].linked


cdef inline int complete_wholes(
    Buffers* buffers, const Outline* outline, const int32_t* wholes, uint8_t* is_taken
) except -1 nogil:
    """Take the rest of each whole that is partly taken, and the listings and tables that continue what is taken."""
    cdef uint8_t* is_wanted = <uint8_t*>take_zeros(buffers, outline.element_count, 1)
    cdef Py_ssize_t row, element
    cdef int32_t within
    cdef bint follows_taken = False, follows_heading = False  # the block before is taken, or heads what follows one
    for row in range(outline.block_count):
        element = outline.blocks[row].element
        within = outline.elements[element].within
        if follows_heading and wholes[element] and is_data_row(outline, row):
            is_taken[row - 1] = is_taken[row] = True
        is_taken[row] |= follows_taken and within & (PRE | CONTROL) == PRE
        is_wanted[wholes[element]] |= is_taken[row]
        follows_heading = follows_taken and within & HEADING != 0
        follows_taken = is_taken[row] or (wholes[element] != 0 and is_wanted[wholes[element]])
    is_wanted[0] = False
    for row in range(outline.block_count):
        is_taken[row] |= is_wanted[wholes[outline.blocks[row].element]]
    return 0
