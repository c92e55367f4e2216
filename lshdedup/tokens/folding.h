/* The vector parts of folding.pxd. */
#include "vectors.h"

/* Folds the ASCII at the start of a text, and returns its length. `between` gets a copy, and `letters` gets letters in
 * lower case, digits, and 0 for all else. Both must have room for `size` bytes. */
static inline size_t fold_ascii(const uint8_t *text, size_t size, uint8_t *letters, uint8_t *between) {
    size_t at = 0;
#ifdef HAS_SSE2
    for (; at + 16 <= size; at += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + at));
        __m128i lower = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
        /* SSE2 compares signed bytes, so each range is first moved to end at 127. */
        __m128i letter = _mm_cmpgt_epi8(_mm_add_epi8(lower, _mm_set1_epi8(127 - 'z')), _mm_set1_epi8(127 - 26));
        __m128i digit = _mm_cmpgt_epi8(_mm_add_epi8(bytes, _mm_set1_epi8(127 - '9')), _mm_set1_epi8(127 - 10));
        _mm_storeu_si128((__m128i *)(letters + at), _mm_and_si128(lower, _mm_or_si128(letter, digit)));
        _mm_storeu_si128((__m128i *)(between + at), bytes);
        int beyond_ascii = _mm_movemask_epi8(bytes);
        if (beyond_ascii)
            return at + __builtin_ctz(beyond_ascii);
    }
#endif
    for (; at < size && text[at] < 0x80; at++) {
        uint8_t byte = text[at], lower = byte | 0x20;
        int in_word = ((uint8_t)(lower - 'a') < 26) | ((uint8_t)(byte - '0') < 10);
        letters[at] = lower * in_word;
        between[at] = byte;
    }
    return at;
}

/* Copies 16 bytes, with 0 for all after the first zero byte. */
static inline void until_zero(const uint8_t *letters, uint64_t *halves) {
#ifdef HAS_SSE2
    static const uint64_t ones_then_zeros[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    __m128i bytes = _mm_loadu_si128((const __m128i *)letters);
    size_t length = __builtin_ctz(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128())) | 1 << 16);
    __m128i kept = _mm_loadu_si128((const __m128i *)((const uint8_t *)ones_then_zeros + 16 - length));
    _mm_storeu_si128((__m128i *)halves, _mm_and_si128(bytes, kept));
#else
    memcpy(halves, letters, 16);
    uint64_t goes_on = UINT64_MAX;
    for (int half = 0; half < 2; half++) {
        uint64_t zeros = (halves[half] - 0x0101010101010101u) & ~halves[half] & 0x8080808080808080u;
        halves[half] &= (zeros ^ (zeros - 1)) & goes_on;
        goes_on = zeros ? 0 : UINT64_MAX;
    }
#endif
}
