/* Whether a page may have a formula. This is far quicker than asking its tree. */
#include "vectors.h"

static inline uint8_t lesser(uint8_t one, uint8_t other) { return one < other ? one : other; }

/* Each `not_` value is 0 where its sign stands. The compiler vectorises this arithmetic, as it would not comparisons. */
FOR_EACH_PROCESSOR static int has_formula_sign(const uint8_t *page, int64_t size) {
    uint8_t not_formula = 1;
    for (int64_t at = 0; at < size - 4; at++) {
        uint8_t a = page[at], b = page[at + 1] | 32, c = page[at + 2] | 32, d = page[at + 3] | 32, e = page[at + 4] | 32;
        uint8_t not_value = lesser(lesser(a ^ '"', a ^ '\''), a ^ '=') | (page[at + 1] ^ b); /* one in lower case */
        uint8_t not_math = lesser(a ^ '<', not_value) | (b ^ 'm') | (c ^ 'a') | (d ^ 't') | (e ^ 'h');
        uint8_t not_latex = (a ^ 'l') | (b ^ 'a') | (c ^ 't') | (d ^ 'e') | (page[at + 4] ^ 'x'); /* not translateX */
        not_formula = lesser(not_formula, lesser(not_math, not_latex));
    }
    return !not_formula;
}
