"""The model's second stage: boosted oblivious trees, in which all nodes of a level ask the same question."""

from libc.stdint cimport uint8_t, uintptr_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.regions.cues cimport belief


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


cdef inline int walk_trees(
    Buffers* buffers, const Forest* forest, const float* rows, Py_ssize_t count, Py_ssize_t width, float* beliefs
) except -1 nogil:
    """Fill a belief for each row of `width` features."""
    cdef float* columns = <float*>take_zeros(buffers, (width + 1) * TREE_LANES, sizeof(float))
    cdef float sums[TREE_LANES]
    cdef Py_ssize_t lanes, lane, feature, first = 0
    columns = <float*>((<uintptr_t>columns + 63) // 64 * 64)  # so that no vector spans two cache lines
    while first < count:
        lanes = min(count - first, <Py_ssize_t>TREE_LANES)
        for lane in range(lanes):
            for feature in range(width):
                columns[feature * TREE_LANES + lane] = rows[(first + lane) * width + feature]
        sum_leaves(columns, forest.features, forest.thresholds, forest.leaves, forest.tree_count, sums)
        for lane in range(lanes):
            beliefs[first + lane] = belief(sums[lane])
        first += lanes
    return 0
