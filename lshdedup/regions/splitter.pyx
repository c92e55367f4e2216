"""Split parsed pages into their regions."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

from lshdedup.html.buffers cimport Buffers, free_buffers, take
from lshdedup.html.outline cimport Outline
from lshdedup.html.scanner cimport arrays_of, scan_into, view_arrays
from lshdedup.html.vocabulary cimport IS_BASE, IS_CANONICAL, IS_DESCRIPTION, IS_ROBOTS, IS_TITLE, SAYS_SCRIPTED
from lshdedup.regions.choosing cimport Model, choose_main, model_of
from lshdedup.regions.laying_out cimport (
    declared_language, end_blocks, find_roles, find_zones, hash_targets, main_targets,
)
from lshdedup.regions.roles cimport REGION_COUNT
from lshdedup.regions.sorting cimport join_region, sort_blocks
from lshdedup.regions.wholes cimport find_wholes
from lshdedup.spans cimport Bytes, bytes_of

from html import unescape

import numpy as np

from lshdedup.html.addresses import resolved
from lshdedup.regions.ignoring import outline_without
from lshdedup.regions.layout import Layout, Split
from lshdedup.regions.patterns import without_matches


cdef enum:
    LARGE_MARKUP = 1 << 19  # the buffers of a larger page are freed, so that they count against no other page's memory

cdef object FLAG = np.dtype(np.bool_), ROLE = np.dtype(np.uint16), TARGET = np.dtype(np.int64)


def split_markups(markups, ignored, model, bint with_outlines, starting, bint all_regions=True):
    cdef Model stages = model_of(model)
    cdef _Workspace workspace = _Workspace()
    splits = []
    for place, markup in enumerate(markups):
        starting(place)
        try:
            split = _split(&workspace.buffers, markup, ignored[place], &stages, with_outlines, all_regions)
        except MemoryError:
            split = None
        if split is None or len(markup) > LARGE_MARKUP:
            free_buffers(&workspace.buffers)
        splits.append(split)
    return splits


cdef class _Workspace:
    cdef Buffers buffers

    def __dealloc__(self):
        free_buffers(&self.buffers)


cdef object _split(Buffers* buffers, bytes markup, ignored, const Model* model, bint with_outline, bint all_regions):
    cdef Bytes source = bytes_of(markup)
    cdef Outline outline
    buffers.taken = 0
    with nogil:
        scan_into(buffers, source, &outline)
    arrays = arrays_of(&outline) if ignored or with_outline else None
    if ignored:
        arrays = outline_without(arrays, ignored)
        view_arrays(arrays, &outline)
    with nogil:
        is_main = <uint8_t*>take(buffers, outline.block_count, 1)
        wholes = find_wholes(buffers, &outline)
        guess = choose_main(buffers, &outline, wholes, model, is_main)
        zones = find_zones(buffers, &outline, is_main)
    return Split(
        _region_texts(buffers, &outline, is_main, zones) if all_regions else _main_text(buffers, &outline, is_main),
        _metadata(markup, &outline, IS_TITLE, ignored),
        _metadata(markup, &outline, IS_DESCRIPTION, ignored),
        _metadata(markup, &outline, IS_ROBOTS, ()),
        resolved(_metadata(markup, &outline, IS_CANONICAL, ()), _metadata(markup, &outline, IS_BASE, ())),
        guess,
        _lay_out(buffers, source, &outline, is_main, zones, wholes),
        _array(is_main, outline.block_count, FLAG) if with_outline else (),
        arrays if with_outline else None,
        _array(main_targets(buffers, &outline, is_main, zones), outline.target_count, FLAG) if with_outline else (),
    )


cdef tuple _region_texts(Buffers* buffers, const Outline* outline, const uint8_t* is_main, const uint8_t* zones):
    cdef const uint8_t* regions = sort_blocks(buffers, outline, is_main, zones)
    cdef uint8_t* text = <uint8_t*>take(buffers, outline.text_size, 1)
    cdef int region
    return tuple([text[: join_region(outline, regions, region, text)] for region in range(REGION_COUNT)])


cdef tuple _main_text(Buffers* buffers, const Outline* outline, const uint8_t* is_main):
    cdef uint8_t* text = <uint8_t*>take(buffers, outline.text_size, 1)
    return b"", b"", text[: join_region(outline, is_main, True, text)], b"", b""


cdef str _metadata(bytes markup, const Outline* outline, int kind, ignored):
    """The first note of a kind, on one line. Rules for robots add up, so all of those are joined."""
    values = []
    for row in range(outline.note_count):
        if outline.notes[row].kind == kind and (kind == IS_ROBOTS or not values):
            values.append(markup[outline.notes[row].start : outline.notes[row].stop])
    text = " ".join(unescape(b", ".join(values).decode("utf-8", "replace")).split()) if values else ""
    return without_matches(text, ignored) if ignored else text


cdef object _lay_out(
    Buffers* buffers, Bytes markup, const Outline* outline, const uint8_t* is_main, uint8_t* zones, int32_t* wholes
):
    cdef uint8_t* text = <uint8_t*>take(buffers, outline.text_size, 1)
    cdef uint16_t* roles = <uint16_t*>take(buffers, outline.block_count, sizeof(uint16_t))
    cdef int64_t* hashes = <int64_t*>take(buffers, outline.target_count, sizeof(int64_t))
    cdef Py_ssize_t hash_count
    with nogil:
        end_blocks(outline, text)
        find_roles(outline, is_main, zones, wholes, roles)
        hash_count = hash_targets(markup, outline, is_main, zones, hashes)
    return Layout(
        text[: outline.text_size - 1],
        _array(roles, outline.block_count * sizeof(uint16_t), ROLE),
        _array(hashes, hash_count * sizeof(int64_t), TARGET),
        outline.elements[0].says & SAYS_SCRIPTED != 0,
        declared_language(markup),
    )


cdef object _array(const void* data, Py_ssize_t size, dtype):
    """A copy of `size` bytes."""
    return np.frombuffer(PyByteArray_FromStringAndSize(<char*>data, size), dtype)
