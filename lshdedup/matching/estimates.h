/* The loop in which crowds spend most of their time. */
#include "vectors.h"

/* At how many places two signatures agree. Their length is fixed, so that the compiler unrolls the loop. */
FOR_EACH_PROCESSOR static inline int equal_values(const uint16_t *first, const uint16_t *second) {
    uint16_t equal = 0;
    for (int place = 0; place < 128; place++)
        equal += first[place] == second[place];
    return equal;
}
