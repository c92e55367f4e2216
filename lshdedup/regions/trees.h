/* The vector loop of trees.pxd: many blocks go through each tree together, one in each lane. */
#ifndef LSHDEDUP_TREES_H
#define LSHDEDUP_TREES_H

#include <stddef.h>

#include "vectors.h"

enum { TREE_DEPTH = 6, TREE_LEAVES = 1 << TREE_DEPTH, TREE_LANES = 32 };

#if defined(HAS_SSE2) && defined(__x86_64__)
#include <immintrin.h>

/* With AVX-512 a tree's leaves fit into four registers, so that 16 lanes look theirs up at once. */
__attribute__((target("avx512f"))) static void sum_in_registers(
    const float *columns, const uint8_t *features, const float *thresholds, const float *leaves, ptrdiff_t trees,
    __m512 *restrict sums) {
    for (; trees > 0; trees--, features += TREE_DEPTH, thresholds += TREE_DEPTH, leaves += TREE_LEAVES)
        for (int part = 0; part < TREE_LANES / 16; part++) {
            __m512i leaf = _mm512_setzero_si512();
            __mmask16 above = 0;
            for (int level = 0; level < TREE_DEPTH; level++) {
                __m512 values = _mm512_load_ps(columns + features[level] * TREE_LANES + 16 * part);
                above = _mm512_cmp_ps_mask(values, _mm512_set1_ps(thresholds[level]), _CMP_GT_OQ);
                leaf = _mm512_mask_or_epi32(leaf, above, leaf, _mm512_set1_epi32(1 << level));
            }
            __m512 low = _mm512_permutex2var_ps(_mm512_loadu_ps(leaves), leaf, _mm512_loadu_ps(leaves + 16));
            __m512 high = _mm512_permutex2var_ps(_mm512_loadu_ps(leaves + 32), leaf, _mm512_loadu_ps(leaves + 48));
            sums[part] += _mm512_mask_blend_ps(above, low, high);
        }
}
#endif

/* `columns` holds each feature for all lanes, and is aligned to 64 bytes, as `sums` is. A lane's leaves are added in
 * the order of the trees on any processor. */
FOR_EACH_PROCESSOR static void sum_leaves(const float *columns, const uint8_t *features, const float *thresholds,
                                          const float *leaves, ptrdiff_t trees, float *restrict sums) {
    memset(sums, 0, TREE_LANES * sizeof(float));
#if defined(HAS_SSE2) && defined(__x86_64__)
    if (__builtin_cpu_supports("avx512f")) {
        sum_in_registers(columns, features, thresholds, leaves, trees, (__m512 *)sums);
        return;
    }
#endif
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
