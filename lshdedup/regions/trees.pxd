"""The model's second stage: boosted oblivious trees, in which all nodes of a level ask the same question."""

from libc.stdint cimport uint8_t, uintptr_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.regions.cues cimport belief
from lshdedup.regions.landmarks cimport SURE_MAIN


cdef extern from "regions/trees.h" nogil:
    enum:
        TREE_DEPTH
        TREE_LEAVES
        TREE_LANES  # blocks that go through a tree together

    void sum_leaves(
        const float* columns, const uint8_t* features, const float* thresholds, const float* leaves, Py_ssize_t trees,
        float* sums,
    )


cdef struct Forest:
    const uint8_t* features  # the feature that each level of each tree asks for
    const float* thresholds  # a feature above the threshold of level n sets bit n of the leaf's number
    const float* leaves
    Py_ssize_t tree_count


cdef inline Forest forest_of(trees, Py_ssize_t feature_count):
    """Valid for as long as the Trees of model.py live."""
    cdef const uint8_t[:, ::1] features = trees.features
    cdef const float[:, ::1] thresholds = trees.thresholds, leaves = trees.leaves
    shapes = [(len(leaves), TREE_DEPTH), (len(leaves), TREE_DEPTH), (len(leaves), TREE_LEAVES)]
    if [array.shape for array in trees] != shapes or trees.features.max() >= feature_count:
        raise ValueError("The model's trees do not fit its features.")
    return Forest(&features[0, 0], &thresholds[0, 0], &leaves[0, 0], len(leaves))


cdef inline int walk_trees(
    Buffers* buffers, const Forest* forest, const float* rows, const uint8_t* standings, Py_ssize_t count,
    Py_ssize_t width, float* beliefs,
) except -1 nogil:
    """Fill a belief for each row of `width` features, unless it is sure to be main."""
    cdef float* columns = <float*>take_zeros(buffers, (width + 2) * TREE_LANES, sizeof(float))
    cdef Py_ssize_t walking[TREE_LANES]
    cdef Py_ssize_t row, lane, feature, lanes = 0
    columns = <float*>((<uintptr_t>columns + 63) // 64 * 64)  # so that no vector spans two cache lines
    cdef float* sums = columns + width * TREE_LANES
    for row in range(count):
        if standings[row] != SURE_MAIN:
            for feature in range(width):
                columns[feature * TREE_LANES + lanes] = rows[row * width + feature]
            walking[lanes] = row
            lanes += 1
        if lanes == TREE_LANES or (lanes and row == count - 1):
            sum_leaves(columns, forest.features, forest.thresholds, forest.leaves, forest.tree_count, sums)
            for lane in range(lanes):
                beliefs[walking[lane]] = belief(sums[lane])
            lanes = 0
    return 0
