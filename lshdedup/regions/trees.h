/* The vector loop of trees.pxd: many blocks go through each tree together, one in each lane. */
#ifndef LSHDEDUP_TREES_H
#define LSHDEDUP_TREES_H

#include <stddef.h>

#include "vectors.h"

enum { TREE_DEPTH = 6, TREE_LEAVES = 1 << TREE_DEPTH, TREE_LANES = 32 };

/* `columns` holds each feature for all lanes. A lane's leaves are added in the order of the trees on any processor. */
FOR_EACH_PROCESSOR static void sum_leaves(const float *columns, const uint8_t *features, const float *thresholds,
                                          const float *leaves, ptrdiff_t trees, float *restrict sums) {
    memset(sums, 0, TREE_LANES * sizeof(float));
    for (; trees > 0; trees--, features += TREE_DEPTH, thresholds += TREE_DEPTH, leaves += TREE_LEAVES) {
        unsigned reached[TREE_LANES];
        for (int lane = 0; lane < TREE_LANES; lane++) {
            int leaf = 0;
            for (int level = TREE_DEPTH - 1; level >= 0; level--)
                leaf = 2 * leaf + (columns[features[level] * TREE_LANES + lane] > thresholds[level]);
            reached[lane] = leaf;
        }
        /* As a part of the loop above, this would keep gcc from using vectors for either. */
        for (int lane = 0; lane < TREE_LANES; lane++)
            sums[lane] += leaves[reached[lane]];
    }
}

#endif
