"""Scan a parsed page into flat tables of its elements and blocks."""

import numpy as np

from lshdedup.html.outline import Outline as OutlineArrays
from lshdedup.tokens import CLASSES

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport INT32_MAX, uint8_t, uint16_t
from libc.string cimport memset

from lshdedup.arrays cimport start_of
from lshdedup.html.buffers cimport Buffers, free_buffers, take
from lshdedup.html.outline cimport Block, Element, Fact, Note, Outline, Target
from lshdedup.html.scanning.blocks cimport read_blocks
from lshdedup.html.scanning.lines cimport plan_lines
from lshdedup.html.scanning.markup cimport read_events
from lshdedup.html.scanning.page cimport Event, Page
from lshdedup.html.vocabulary cimport MOST_NAMES, known_words
from lshdedup.spans cimport Bytes, bytes_of
from lshdedup.vectors cimport WIDTH

cdef const uint8_t[::1] class_of_point = CLASSES

cdef enum:
    MOST_ADDED = 8  # the bytes that one event can add to the text, such as spaces, `~~` or lowered digits


cdef (Py_ssize_t, Py_ssize_t) count_marks(Bytes markup) noexcept nogil:
    """How many `<` and `=` there are. The compiler vectorises the inner loop, since its sums fit in a byte."""
    cdef Py_ssize_t all_tags = 0, all_values = 0, start, at
    cdef uint8_t tags, values
    for start in range(0, markup.size, 240):
        tags = values = 0
        for at in range(start, min(start + 240, markup.size)):
            tags += markup.data[at] == c"<"
            values += markup.data[at] == c"="
        all_tags, all_values = all_tags + tags, all_values + values
    return all_tags, all_values


cdef int scan_into(Buffers* buffers, Bytes markup, Outline* outline) except -1 nogil:
    cdef Page page
    cdef Py_ssize_t tags, values
    memset(&page, 0, sizeof(Page))
    page.markup, page.words, page.classes = markup, known_words(), &class_of_point[0]
    if markup.size >= INT32_MAX:
        with gil:
            raise MemoryError("the page is too large to scan")

    # A tag makes an event, and so does the text after it. A field's value makes two more.
    tags, values = count_marks(markup)
    page.events = <Event*>take(buffers, 2 * (tags + values) + 2, sizeof(Event))
    page.outline.names = <uint16_t*>take(buffers, min(MOST_NAMES * tags, markup.size), sizeof(uint16_t))
    page.outline.notes = <Note*>take(buffers, tags + values, sizeof(Note))
    page.outline.targets = <Target*>take(buffers, tags + values, sizeof(Target))
    page.outline.facts = <Fact*>take(buffers, values, sizeof(Fact))
    read_events(&page)

    cdef Py_ssize_t bars = plan_lines(&page)
    cdef Py_ssize_t room = markup.size + 2 * bars + MOST_ADDED * (page.event_count + 1) + WIDTH
    page.outline.elements = <Element*>take(buffers, tags + 1, sizeof(Element))
    page.outline.blocks = <Block*>take(buffers, page.event_count + 1, sizeof(Block))
    page.outline.text = <uint8_t*>take(buffers, room, 1)
    page.outline.styles = <uint8_t*>take(buffers, room, 1)
    read_blocks(&page)
    outline[0] = page.outline
    return 0


def scan(bytes markup not None):
    cdef Bytes source = bytes_of(markup)
    cdef Outline outline
    cdef Buffers buffers
    memset(&buffers, 0, sizeof(Buffers))
    try:
        with nogil:
            scan_into(&buffers, source, &outline)
        return arrays_of(&outline)
    finally:
        free_buffers(&buffers)


# Between the outline's structs and numpy's arrays.

cdef object row_type(dict fields):
    """Cython turns a struct into a dict of its fields."""
    return np.dtype([(name, np.int32) for name in fields])


ELEMENT = row_type(Element(0, 0, 0, 0, 0, 0, 0, 0, 0, 0))
BLOCK = row_type(Block(0, 0, 0, 0, 0, 0, 0, 0))
NOTE = row_type(Note(0, 0, 0))
TARGET = row_type(Target(0, 0, 0, 0, 0))
FACT = row_type(Fact(0, 0, 0, 0))
NAME, BYTE = np.dtype(np.uint16), np.dtype(np.uint8)


cdef object array_of(const void* rows, Py_ssize_t count, dtype):
    return np.frombuffer(PyByteArray_FromStringAndSize(<char*>rows, count * dtype.itemsize), dtype)


cdef object arrays_of(const Outline* outline):
    return OutlineArrays(
        array_of(outline.elements, outline.element_count, ELEMENT),
        array_of(outline.blocks, outline.block_count, BLOCK),
        array_of(outline.names, outline.name_count, NAME),
        array_of(outline.text, outline.text_size, BYTE),
        array_of(outline.notes, outline.note_count, NOTE),
        array_of(outline.targets, outline.target_count, TARGET),
        array_of(outline.styles, outline.text_size, BYTE),
        array_of(outline.facts, outline.fact_count, FACT),
    )


cdef int view_arrays(object arrays, Outline* outline) except -1:
    if len(arrays.styles) != len(arrays.text):
        raise ValueError("an outline needs a style for each byte of its text")
    outline[0] = Outline(
        <Element*>start_of(arrays.elements), len(arrays.elements),
        <Block*>start_of(arrays.blocks), len(arrays.blocks),
        <uint16_t*>start_of(arrays.names), len(arrays.names),
        <uint8_t*>start_of(arrays.text), <uint8_t*>start_of(arrays.styles), len(arrays.text),
        <Note*>start_of(arrays.notes), len(arrays.notes),
        <Target*>start_of(arrays.targets), len(arrays.targets),
        <Fact*>start_of(arrays.facts), len(arrays.facts),
    )
    return 0
