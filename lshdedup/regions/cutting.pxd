"""From a belief in each block to main, by a cut along the edges of elements.

Each element is taken or left so as to gain most, where each change from its parent has a cost (Viterbi on a tree). So a
price or a heading stays with the text around it, and a small change in belief seldom moves an edge.
"""

from libc.stdint cimport uint8_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.html.outline cimport Outline
from lshdedup.html.vocabulary cimport NAMED
from lshdedup.regions.features cimport Features
from lshdedup.regions.landmarks cimport CANDIDATE
from lshdedup.regions.thresholds cimport (
    BREAK_EVEN, BREAK_EVEN_ROUNDS, FULL_BAR_WORDS, JOIN_COST, NAMED_CUT_COST, PLAIN_CUT_COST, SENTENCE_WORDS, SPARE_ODDS
)


cdef struct Choice:
    double gain_if_left  # the most that an element can gain, in words
    double gain_if_taken
    uint8_t joins  # it is taken even if its parent is left
    uint8_t stays  # it is taken if its parent is taken
    uint8_t is_taken


cdef inline float discounted(float belief, const Features* block) noexcept nogil:
    """Where the model is unsure the bar is low, and would let in every button and every second copy of a text."""
    cdef bint is_copy = block.repeats > 0 and (block.digits_per_word == 0 or block.words >= <float>SENTENCE_WORDS)
    if block.in_heading or not (block.in_control or (is_copy and not (block.in_pre or block.in_cell))):
        return belief
    return SPARE_ODDS * belief / (SPARE_ODDS * belief + 1 - belief)


cdef inline Py_ssize_t cut(
    Buffers* buffers, const Outline* outline, const uint8_t* standings, const float* beliefs, uint8_t* is_taken
) except -1 nogil:
    """Fill `is_taken` for each block, and return how many are."""
    cdef Choice* choices = <Choice*>take_zeros(buffers, outline.element_count, sizeof(Choice))
    cdef double gain, break_even = _break_even(outline, beliefs)
    cdef Py_ssize_t row, count = 0
    for row in range(outline.block_count):
        choice = &choices[outline.blocks[row].element]
        gain = outline.blocks[row].words * (beliefs[row] - break_even)
        choice.gain_if_left += max(0.0, gain - JOIN_COST)
        choice.gain_if_taken += max(gain, -PLAIN_CUT_COST)
    _choose_elements(outline, choices)
    for row in range(outline.block_count):
        choice = &choices[outline.blocks[row].element]
        gain = outline.blocks[row].words * (beliefs[row] - break_even)
        is_taken[row] = standings[row] != CANDIDATE or gain > (-PLAIN_CUT_COST if choice.is_taken else JOIN_COST)
        count += is_taken[row]
    return count


cdef inline double _break_even(const Outline* outline, const float* beliefs) noexcept nogil:
    """The belief above which a word of this page is worth taking."""
    cdef double words, taken_mass, taken_words, mass = 0, expected_f1 = 0
    cdef Py_ssize_t _round, row
    for _round in range(BREAK_EVEN_ROUNDS):
        taken_mass = taken_words = mass = 0
        for row in range(outline.block_count):
            words = outline.blocks[row].words
            mass += words * beliefs[row]
            if 2 * beliefs[row] > expected_f1:
                taken_mass += words * beliefs[row]
                taken_words += words
        expected_f1 = 2 * taken_mass / max(1.0, taken_words + mass)
    return BREAK_EVEN * expected_f1 * expected_f1 * min(1.0, mass / <double>FULL_BAR_WORDS)


cdef inline void _choose_elements(const Outline* outline, Choice* choices) noexcept nogil:
    for row in range(outline.element_count - 1, 0, -1):
        own, parent = &choices[row], &choices[outline.elements[row].parent]
        cut_cost = NAMED_CUT_COST if outline.elements[row].traits & NAMED else PLAIN_CUT_COST
        own.joins = own.gain_if_taken - JOIN_COST > own.gain_if_left
        own.stays = own.gain_if_taken >= own.gain_if_left - cut_cost
        parent.gain_if_left += max(own.gain_if_left, own.gain_if_taken - JOIN_COST)
        parent.gain_if_taken += max(own.gain_if_taken, own.gain_if_left - cut_cost)
    choices[0].is_taken = choices[0].gain_if_taken > choices[0].gain_if_left
    for row in range(1, outline.element_count):
        own, parent = &choices[row], &choices[outline.elements[row].parent]
        own.is_taken = own.stays if parent.is_taken else own.joins
