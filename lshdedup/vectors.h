/* Tests of 64 bytes at a time. Each gives a mask with one bit for each byte, the first byte's lowest.
 *
 * Every x86-64 processor has SSE2, so these need no choice at run time. Other processors take the plain loops.
 */
#ifndef LSHDEDUP_VECTORS_H
#define LSHDEDUP_VECTORS_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__) && !defined(LSHDEDUP_PORTABLE)
#define HAS_SSE2 1
#include <emmintrin.h>
#endif

/* A function with this mark is compiled for several kinds of processor, and the loader picks one. */
#if defined(HAS_SSE2) && defined(__GLIBC__) && !defined(__clang__) && __GNUC__ >= 12
#define FOR_EACH_PROCESSOR __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define FOR_EACH_PROCESSOR
#endif

/* Not every x86-64 processor has an instruction for this, so the compiler would call a library function. */
static inline int count_bits(uint64_t bits) {
#if defined(HAS_SSE2) && defined(__x86_64__) && !defined(__POPCNT__)
    if (__builtin_expect(__builtin_cpu_supports("popcnt") != 0, 1)) {
        __asm__ volatile("popcnt %0, %0" : "+r"(bits) : : "cc");
        return bits;
    }
#endif
    return __builtin_popcountll(bits);
}

static inline uint64_t bytes_between(const uint8_t *data, uint8_t low, uint8_t high) {
    uint64_t mask = 0;
#ifdef HAS_SSE2
    for (int at = 0; at < 64; at += 16) {
        __m128i above = _mm_sub_epi8(_mm_loadu_si128((const __m128i *)(data + at)), _mm_set1_epi8(low));
        __m128i within = _mm_cmpeq_epi8(_mm_min_epu8(above, _mm_set1_epi8(high - low)), above);
        mask |= (uint64_t)_mm_movemask_epi8(within) << at;
    }
#else
    for (int at = 0; at < 64; at++)
        mask |= (uint64_t)(low <= data[at] && data[at] <= high) << at;
#endif
    return mask;
}

/* Tests only 16 bytes. `wanted` is a string literal, so that the compiler unrolls the loop over it. */
static inline __attribute__((always_inline)) uint64_t short_among(const uint8_t *data, const char *wanted) {
    int count = strlen(wanted);
#ifdef HAS_SSE2
    __m128i text = _mm_loadu_si128((const __m128i *)data), found = _mm_setzero_si128();
    for (int each = 0; each < count; each++)
        found = _mm_or_si128(found, _mm_cmpeq_epi8(text, _mm_set1_epi8(wanted[each])));
    return _mm_movemask_epi8(found);
#else
    uint64_t mask = 0;
    for (int at = 0; at < 16; at++)
        mask |= (uint64_t)(memchr(wanted, data[at], count) != NULL) << at;
    return mask;
#endif
}

static inline __attribute__((always_inline)) uint64_t bytes_among(const uint8_t *data, const char *wanted) {
    uint64_t mask = 0;
    for (int at = 0; at < 64; at += 16)
        mask |= short_among(data + at, wanted) << at;
    return mask;
}

#endif
