"""Split parsed pages into their regions. For training, the model's stages can also be run one by one."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, int64_t, uint16_t, uint8_t

from lshdedup.html.buffers cimport Buffers, free_buffers, take, take_zeros
from lshdedup.html.outline cimport Outline
from lshdedup.html.scanner cimport arrays_of, scan_into, view_arrays
from lshdedup.html.vocabulary cimport BUCKET_BITS, IS_BASE, IS_CANONICAL, IS_DESCRIPTION, IS_ROBOTS, IS_TITLE
from lshdedup.regions.choosing cimport choose_main
from lshdedup.regions.cues cimport Cues, Scores, Weight, read_cues, score_cues
from lshdedup.regions.describing cimport describe_blocks
from lshdedup.regions.features cimport Features
from lshdedup.regions.landmarks cimport FRAME, SURE_MAIN, Candidates, find_candidates
from lshdedup.regions.laying_out cimport declared_language, end_blocks, find_roles, has_script, hash_targets
from lshdedup.regions.main_targets cimport find_main_targets
from lshdedup.regions.roles cimport REGION_COUNT
from lshdedup.regions.sorting cimport join_region, sort_blocks
from lshdedup.regions.thresholds cimport FADE as NEAR_FADE
from lshdedup.regions.trees cimport TREE_DEPTH, TREE_LEAVES, Forest, walk_trees
from lshdedup.regions.wholes cimport find_wholes
from lshdedup.regions.zones cimport find_zones
from lshdedup.spans cimport Bytes, bytes_of

from html import unescape

import numpy as np

from lshdedup.html.addresses import resolved
from lshdedup.regions.ignoring import outline_without
from lshdedup.regions.layout import Layout
from lshdedup.regions.patterns import without_matches
from lshdedup.regions.split import Split


cdef enum:
    LARGE_MARKUP = 1 << 19  # the buffers of a larger page are freed, so that they count against no other page's memory
    CUES = sizeof(Cues) // sizeof(uint16_t)
    FEATURES = sizeof(Features) // sizeof(float)


def split_markups(markups, ignored, model, bint with_outlines, starting):
    cdef const Weight* weights = _weights_of(model.cues)
    cdef Forest forest = _forest_of(model.trees, FEATURES)
    cdef _Workspace workspace = _Workspace()
    splits = []
    for place, markup in enumerate(markups):
        starting(place)
        try:
            split = _split(&workspace.buffers, markup, ignored[place], weights, &forest, with_outlines)
        except MemoryError:
            split = None
        if split is None or len(markup) > LARGE_MARKUP:
            free_buffers(&workspace.buffers)
        splits.append(split)
    return splits


def targets_in_main(arrays, main_blocks):
    cdef _Workspace workspace = _Workspace()
    cdef const uint8_t[::1] is_main = main_blocks.view(np.uint8)
    cdef Outline outline
    view_arrays(arrays, &outline)
    if is_main.shape[0] != outline.block_count:
        raise ValueError("Each block must be said to be main or not.")
    cdef uint8_t* in_main = <uint8_t*>take(&workspace.buffers, outline.target_count, 1)
    cdef uint8_t* zones = <uint8_t*>take(&workspace.buffers, outline.element_count, 1)
    cdef uint8_t* has_text = <uint8_t*>take_zeros(&workspace.buffers, outline.element_count, 1)
    with nogil:
        find_main_targets(&outline, &is_main[0], zones, has_text, in_main)
    return _array(in_main, outline.target_count, np.bool_)


cdef class _Workspace:
    cdef Buffers buffers

    def __dealloc__(self):
        free_buffers(&self.buffers)


cdef object _split(
    Buffers* buffers, bytes markup, ignored, const Weight* weights, const Forest* forest, bint with_outline
):
    cdef Bytes source = bytes_of(markup)
    cdef Outline outline
    cdef uint8_t* is_main
    cdef bint guess
    buffers.taken = 0
    with nogil:
        scan_into(buffers, source, &outline)
    arrays = arrays_of(&outline) if ignored or with_outline else None
    if ignored:
        arrays = outline_without(arrays, ignored)
        view_arrays(arrays, &outline)
    with nogil:
        is_main = <uint8_t*>take(buffers, outline.block_count, 1)
        guess = choose_main(buffers, &outline, weights, forest, is_main)
    return Split(
        _region_texts(buffers, &outline, is_main),
        without_matches(_metadata(markup, &outline, IS_TITLE), ignored),
        without_matches(_metadata(markup, &outline, IS_DESCRIPTION), ignored),
        _metadata(markup, &outline, IS_ROBOTS),
        resolved(_metadata(markup, &outline, IS_CANONICAL), _metadata(markup, &outline, IS_BASE)),
        guess,
        _lay_out(buffers, source, &outline, is_main),
        _array(is_main, outline.block_count, np.bool_),
        arrays if with_outline else None,
    )


cdef tuple _region_texts(Buffers* buffers, const Outline* outline, const uint8_t* is_main):
    cdef const uint8_t* regions = sort_blocks(buffers, outline, is_main)
    cdef uint8_t* text = <uint8_t*>take(buffers, outline.text_size, 1)
    cdef int region
    return tuple([text[: join_region(outline, regions, region, text)] for region in range(REGION_COUNT)])


cdef str _metadata(bytes markup, const Outline* outline, int kind):
    """The first note of a kind, on one line. Rules for robots add up, so all of those are joined."""
    cdef Py_ssize_t row
    values = []
    for row in range(outline.note_count):
        if outline.notes[row].kind == kind and (kind == IS_ROBOTS or not values):
            values.append(markup[outline.notes[row].start : outline.notes[row].stop])
    return " ".join(unescape(b", ".join(values).decode("utf-8", "replace")).split()) if values else ""


cdef object _lay_out(Buffers* buffers, Bytes markup, const Outline* outline, const uint8_t* is_main):
    cdef uint8_t* zones = <uint8_t*>take(buffers, outline.element_count, 1)
    cdef uint8_t* text = <uint8_t*>take(buffers, outline.text_size, 1)
    cdef uint16_t* roles = <uint16_t*>take(buffers, outline.block_count, sizeof(uint16_t))
    cdef int64_t* hashes = <int64_t*>take(buffers, outline.target_count, sizeof(int64_t))
    cdef const int32_t* wholes = find_wholes(buffers, outline)
    cdef Py_ssize_t hash_count
    cdef bint scripted
    with nogil:
        find_zones(outline, is_main, zones)
        end_blocks(outline, text)
        find_roles(outline, is_main, zones, wholes, roles)
        hash_count = hash_targets(markup, outline, is_main, zones, hashes)
        scripted = has_script(markup)
    return Layout(
        text[: outline.text_size - 1],
        _array(roles, outline.block_count * sizeof(uint16_t), np.uint16),
        _array(hashes, hash_count * sizeof(int64_t), np.int64),
        scripted,
        declared_language(markup),
    )


cdef object _array(const void* data, Py_ssize_t size, dtype):
    """A copy of `size` bytes."""
    return np.frombuffer(PyByteArray_FromStringAndSize(<char*>data, size), dtype)


cdef const Weight* _weights_of(const float[:, ::1] weights) except NULL:
    """Valid for as long as the array lives."""
    if weights.shape[0] != 1 << BUCKET_BITS or weights.shape[1] * sizeof(float) != sizeof(Weight):
        raise ValueError("The model's weights have the wrong shape.")
    return <const Weight*>&weights[0, 0]


cdef Forest _forest_of(trees, Py_ssize_t feature_count):
    """Valid for as long as the trees live."""
    cdef const uint8_t[:, ::1] features = trees.features
    cdef const float[:, ::1] thresholds = trees.thresholds
    cdef const float[:, ::1] leaves = trees.leaves
    cdef Py_ssize_t count = leaves.shape[0]
    if [array.shape for array in trees] != [(count, TREE_DEPTH), (count, TREE_DEPTH), (count, TREE_LEAVES)]:
        raise ValueError("The model's trees have the wrong shape.")
    if trees.features.max() >= feature_count:
        raise ValueError("The model's trees ask for a feature that does not exist.")
    return Forest(&features[0, 0], &thresholds[0, 0], &leaves[0, 0], count)


# The stages one by one.

cdef Features _example
FEATURE_TYPE = np.asarray(<Features[:1]>&_example).dtype
DEPTH, FADE = TREE_DEPTH, NEAR_FADE


def candidates_of(arrays):
    cdef _Workspace workspace = _Workspace()
    cdef Outline outline
    cdef Candidates found
    view_arrays(arrays, &outline)
    find_candidates(&workspace.buffers, &outline, &found)
    standings = _array(found.standings, outline.block_count, np.uint8)
    return standings != FRAME, (standings != FRAME) & (standings != SURE_MAIN)


def cues_of(arrays):
    cdef Outline outline
    view_arrays(arrays, &outline)
    cdef uint16_t[:, ::1] cues = np.empty((outline.block_count, CUES), np.uint16)
    read_cues(&outline, <Cues*>&cues[0, 0])
    return cues.base


def first_scores(arrays, const uint16_t[:, ::1] cues, weights):
    cdef _Workspace workspace = _Workspace()
    cdef Outline outline
    view_arrays(arrays, &outline)
    cdef Scores[::1] scores = np.empty(outline.block_count, FEATURE_TYPE["scores"])
    score_cues(&workspace.buffers, &outline, _cues_for(&outline, cues), _weights_of(weights), &scores[0])
    return scores.base


def features_of(arrays, const uint16_t[:, ::1] cues, const Scores[::1] scores):
    cdef _Workspace workspace = _Workspace()
    cdef Outline outline
    view_arrays(arrays, &outline)
    if not 0 < scores.shape[0] == outline.block_count:
        raise ValueError("Features need one block or more, and scores for each.")
    cdef float[:, ::1] rows = np.empty((outline.block_count, FEATURES), np.float32)
    describe_blocks(&workspace.buffers, &outline, _cues_for(&outline, cues), &scores[0], <Features*>&rows[0, 0])
    return rows.base


def beliefs_of(const float[:, ::1] rows, trees):
    cdef _Workspace workspace = _Workspace()
    cdef Forest forest = _forest_of(trees, rows.shape[1])
    cdef float[::1] beliefs = np.empty(rows.shape[0], np.float32)
    walk_trees(&workspace.buffers, &forest, &rows[0, 0], rows.shape[0], rows.shape[1], &beliefs[0])
    return beliefs.base


cdef const Cues* _cues_for(const Outline* outline, const uint16_t[:, ::1] cues) except? NULL:
    if cues.shape[0] != outline.block_count or cues.shape[1] != CUES:
        raise ValueError("The cues are not those of these blocks.")
    return <const Cues*>&cues[0, 0]
