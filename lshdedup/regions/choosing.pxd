"""Choose a page's main blocks: landmarks first, then a linear score, boosted trees over it, and a cut."""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.buffers cimport Buffers, take
from lshdedup.html.outline cimport Block, Outline
from lshdedup.html.vocabulary cimport BUCKET_BITS, NOT_CHOSEN
from lshdedup.regions.cues cimport Cues, Scores, Weight, read_cues, score_cues
from lshdedup.regions.cutting cimport cut, discounted
from lshdedup.regions.describing cimport describe_blocks
from lshdedup.regions.features cimport Features
from lshdedup.regions.guessing cimport is_weak_main, leaves_out_much_prose
from lshdedup.regions.landmarks cimport CANDIDATE, FRAME, SURE_MAIN, Candidates, find_candidates
from lshdedup.regions.posts cimport take_posts
from lshdedup.regions.prices cimport take_price
from lshdedup.regions.thresholds cimport MOST_BLOCKS
from lshdedup.regions.trees cimport Forest, forest_of, walk_trees
from lshdedup.regions.wholes cimport complete_wholes


cdef struct Model:
    const Weight* weights
    Forest forest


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
