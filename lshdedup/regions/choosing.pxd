"""Choose a page's main blocks: landmarks first, then a linear score, boosted trees over it, and a cut.

The cut follows the edges of elements. Each is taken or left so as to gain most, where each change from its parent has a
cost (Viterbi on a tree). So a price or a heading stays with the text around it, and a small change in belief seldom
moves an edge. Where the choice is uncertain main is only a guess, and less evidence keeps the page from being dropped.
"""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Outline
from lshdedup.html.vocabulary cimport BUCKET_BITS, MAIN_LANDMARK, NAMED, NOT_CHOSEN
from lshdedup.regions.cues cimport Cues, Scores, Weight, read_cues, score_cues
from lshdedup.regions.describing cimport describe_blocks
from lshdedup.regions.features cimport Features
from lshdedup.regions.landmarks cimport CANDIDATE, FRAME, SURE_MAIN, Candidates, find_candidates
from lshdedup.regions.posts cimport take_posts
from lshdedup.regions.prices cimport take_price
from lshdedup.regions.thresholds cimport (
    BREAK_EVEN, BREAK_EVEN_ROUNDS, FULL_BAR_WORDS, JOIN_COST, LEFT_OUT_RATIO, MOST_BLOCKS, MOST_REPEATED, MUCH_PROSE,
    NAMED_CUT_COST, PHRASE_WORDS, PLAIN_CUT_COST, PROSE_WORDS, SENTENCE_WORDS, SHORT_WORDS, SPARE_ODDS, SURE,
    SURE_OF_SHORT_MAIN,
)
from lshdedup.regions.trees cimport Forest, forest_of, walk_trees
from lshdedup.regions.wholes cimport complete_wholes


cdef struct Model:
    const Weight* weights
    Forest forest


cdef struct Choice:
    double gain_if_left  # the most that an element can gain, in words
    double gain_if_taken
    uint8_t joins  # it is taken even if its parent is left
    uint8_t stays  # it is taken if its parent is taken
    uint8_t is_taken


cdef inline Model model_of(model):
    """Valid for as long as the Model of model.py lives."""
    cdef const float[:, ::1] weights = model.cues
    if weights.shape[0] != 1 << BUCKET_BITS or weights.shape[1] * sizeof(float) != sizeof(Weight):
        raise ValueError("The model's weights have the wrong shape.")
    return Model(<const Weight*>&weights[0, 0], forest_of(model.trees, sizeof(Features) // sizeof(float)))


cdef inline bint choose_main(
    Buffers* buffers, const Outline* outline, const int32_t* wholes, const Model* model, uint8_t* is_main
) except -1 nogil:
    """Fill `is_main` for each block, and return whether that is only a guess."""
    cdef Candidates found
    cdef Py_ssize_t row, count = 0, words = 0
    find_candidates(buffers, outline, &found)
    for row in range(outline.block_count):
        is_main[row] = found.standings[row] != FRAME
        count += is_main[row]
        words += is_main[row] * outline.blocks[row].words
    if found.to_judge and count <= MOST_BLOCKS:
        return _judge(buffers, outline, wholes, model, &found, count, is_main) or found.is_guess
    if found.is_guess and not words:  # the page marks all its text as frame, so take it all
        for row in range(outline.block_count):
            is_main[row] |= outline.elements[outline.blocks[row].element].chosen == NOT_CHOSEN
    return found.is_guess


cdef inline bint _judge(
    Buffers* buffers, const Outline* outline, const int32_t* wholes, const Model* model, const Candidates* found,
    Py_ssize_t count, uint8_t* is_main,
) except -1 nogil:
    """Narrow `is_main` down from the `count` blocks outside the frame, and return whether the model is unsure."""
    cdef uint8_t* standings = found.standings
    cdef Cues* cues = <Cues*>take(buffers, count, sizeof(Cues))
    cdef Scores* scores = <Scores*>take(buffers, count, sizeof(Scores))
    cdef Features* features = <Features*>take(buffers, count, sizeof(Features))
    cdef float* beliefs = <float*>take(buffers, count, sizeof(float))
    cdef uint8_t* is_taken = <uint8_t*>take(buffers, count, 1)
    cdef Outline judged = _without_frame(outline, standings, <Block*>take(buffers, count, sizeof(Block)))
    cdef Py_ssize_t row, judged_row = 0
    read_cues(&judged, cues)
    score_cues(buffers, &judged, cues, model.weights, scores)
    describe_blocks(buffers, &judged, cues, scores, features)
    walk_trees(buffers, &model.forest, <float*>features, standings, count, sizeof(Features) // sizeof(float), beliefs)
    for row in range(count):
        beliefs[row] = 1 if standings[row] == SURE_MAIN else discounted(beliefs[row], &features[row])
    if not cut(buffers, &judged, standings, beliefs, is_taken):
        return True  # and all outside the frame stays main
    if found.may_be_thread:
        take_posts(buffers, &judged, features, beliefs, found.is_thread, is_taken)
    take_price(&judged, is_taken)
    complete_wholes(buffers, &judged, wholes, is_taken)
    for row in range(outline.block_count):
        if is_main[row]:
            is_main[row] = is_taken[judged_row] or standings[judged_row] != CANDIDATE
            judged_row += 1
    return is_weak_main(&judged, is_taken, beliefs, features) or leaves_out_much_prose(outline, is_main)


cdef inline Outline _without_frame(const Outline* outline, uint8_t* standings, Block* blocks) noexcept nogil:
    """Copy the blocks that may be main, and move their standings to the same rows."""
    cdef Outline judged = outline[0]
    judged.blocks, judged.block_count = blocks, 0
    for row in range(outline.block_count):
        if standings[row] != FRAME:
            blocks[judged.block_count], standings[judged.block_count] = outline.blocks[row], standings[row]
            judged.block_count += 1
    return judged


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
            repeated += block.words if features[row].repeats and block.words >= PHRASE_WORDS else 0
            in_landmark &= judged.elements[block.element].within & MAIN_LANDMARK != 0
    if words <= SHORT_WORDS:
        return mass <= (SURE_OF_SHORT_MAIN if in_landmark else SURE) * words
    return mass <= SURE * words or repeated > MOST_REPEATED * words


cdef inline bint leaves_out_much_prose(const Outline* outline, const uint8_t* is_main) noexcept nogil:
    """Unlike the model, this looks at the frame too."""
    cdef Py_ssize_t row, main_words = 0, left_out = 0
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        if is_main[row]:
            main_words += block.words
        elif block.words - block.linked >= PROSE_WORDS:
            left_out += block.words - block.linked
    return left_out > MUCH_PROSE and left_out > LEFT_OUT_RATIO * main_words
