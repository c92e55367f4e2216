"""Main is only a guess when the model's choice is uncertain. Less evidence then keeps a page from being dropped."""

from libc.stdint cimport uint8_t

from lshdedup.html.outline cimport Block, Outline
from lshdedup.html.vocabulary cimport MAIN_LANDMARK
from lshdedup.regions cimport thresholds
from lshdedup.regions.features cimport Features


cdef inline bint is_weak_main(
    const Outline* judged, const uint8_t* is_taken, const float* beliefs, const Features* features
) noexcept nogil:
    """Whether the model has little belief in the blocks that it took, or they repeat each other."""
    cdef Py_ssize_t row, words = 0, repeated = 0
    cdef double mass = 0
    cdef bint in_landmark = True
    for row in range(judged.block_count):
        if is_taken[row]:
            block = &judged.blocks[row]
            words += block.words
            mass += <double>block.words * beliefs[row]
            repeated += block.words if features[row].repeats and block.words >= thresholds.PHRASE_WORDS else 0
            in_landmark &= judged.elements[block.element].within & MAIN_LANDMARK != 0
    if words <= thresholds.SHORT_WORDS:
        return mass <= (thresholds.SURE_OF_SHORT_MAIN if in_landmark else thresholds.SURE) * words
    return mass <= thresholds.SURE * words or repeated > thresholds.MOST_REPEATED * words


cdef inline bint leaves_out_much_prose(const Outline* outline, const uint8_t* is_main) noexcept nogil:
    """Unlike the model, this looks at the frame too."""
    cdef Py_ssize_t row, main_words = 0, left_out = 0
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        if is_main[row]:
            main_words += block.words
        elif block.words - block.linked >= thresholds.PROSE_WORDS:
            left_out += block.words - block.linked
    return left_out > thresholds.MUCH_PROSE and left_out > thresholds.LEFT_OUT_RATIO * main_words
