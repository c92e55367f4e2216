/* The vector loop of minhash.pyx. */
#include "vectors.h"

enum {
    BLOCK = 1024, /* shingles that are scrambled at a time */
    PER_PASS = 8, /* so that loading and storing the minima does not outweigh the multiplications */
};

/* The finaliser of MurmurHash3, which datasketch applies to the low 32 bits of every hash. */
static inline uint32_t scramble(uint32_t value) {
    value = (value ^ value >> 16) * 0x85EBCA6Bu;
    value = (value ^ value >> 13) * 0xC2B2AE35u;
    return value ^ value >> 16;
}

/* Sets each value of a signature to the least `multiplier * hash + addend` over the shingles.
 * `affine` holds the multipliers and then the addends. */
FOR_EACH_PROCESSOR static void find_minima(const uint64_t *shingles, size_t count, const uint32_t *restrict affine,
                                           uint32_t *restrict least, size_t length) {
    uint32_t hashes[BLOCK + PER_PASS];
    memset(least, 0xFF, length * sizeof *least);
    for (size_t start = 0; start < count; start += BLOCK) {
        size_t size = count - start < BLOCK ? count - start : BLOCK;
        for (size_t at = 0; at < size; at++)
            hashes[at] = scramble(shingles[start + at]);
        for (size_t at = 0; at < PER_PASS; at++) /* a repeat fills the last pass, and changes no minimum */
            hashes[size + at] = hashes[0];
        for (size_t at = 0; at < size; at += PER_PASS)
            for (size_t value = 0; value < length; value++) {
                uint32_t minimum = least[value];
                for (size_t each = 0; each < PER_PASS; each++) {
                    uint32_t permuted = affine[value] * hashes[at + each] + affine[length + value];
                    minimum = permuted < minimum ? permuted : minimum;
                }
                least[value] = minimum;
            }
    }
}
