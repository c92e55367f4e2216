# cython: infer_types=True
"""A frame's template: the blocks that stand on most of its pages, once recrawls and versions of a page count as one."""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.mains cimport Mains, estimate_of, page_of
from lshdedup.matching.verdict.differences cimport Side
from lshdedup.matching.verdict.judging cimport describe_pair
from lshdedup.matching.verdict.overlap cimport find_overlap
from lshdedup.matching.verdict.rules cimport POST_WORDS, Pair, is_renamed, opening_post, share_name
from lshdedup.matching.verdict.sets cimport HOLDER_BITS, KeySet, add, empty_set, slot_of
from lshdedup.matching.verdict.workspace cimport Workspace
from lshdedup.sketches.evidence.page cimport OWN, PROSE_WORDS, Page, block_key, chained, words_in
from lshdedup.vectors cimport count_bits


cdef enum:
    MOST_SAMPLES = 32  # of one frame, since each has a bit in a uint32_t
    MOST_SIBLINGS = 12
    ATTEMPTS = 3  # at choosing siblings

cdef extern from *:
    const double UNRELATED "0.25"  # mains with a lower estimate are siblings, unless one holds most of the other


cdef struct Learner:
    Mains mains
    Workspace space
    const int64_t* samples  # the rows of the frame in hand
    Py_ssize_t sample_count
    KeySet blocks  # of those samples
    uint32_t* shown_by  # for each slot of that set, a bit for each sample that shows the block
    Py_ssize_t shared[MOST_SAMPLES][MOST_SAMPLES]  # the words of one sample's main that another shows


cdef inline uint64_t template_key(uint64_t frame, uint64_t key) noexcept nogil:
    """Of a block in a frame, from the block's key or from its entry in a set."""
    return chained(frame, key >> HOLDER_BITS)


cdef inline Py_ssize_t learn_template(Learner* learner, uint64_t frame, uint64_t* keys) noexcept nogil:
    """Write the key of each block that stands on most siblings of a page that has it, and return how many."""
    cdef Py_ssize_t slot, count = 0
    gather_blocks(learner)
    count_shared_words(learner)
    cdef uint32_t siblings = choose_siblings(learner)
    cdef int others = count_bits(siblings) - 1
    if others == 0:
        return 0
    for slot in range(learner.blocks.size):
        if learner.shown_by[slot] and 2 * (count_bits(learner.shown_by[slot] & siblings) - 1) > others:
            keys[count] = template_key(frame, learner.blocks.entries[slot])
            count += 1
    return count


cdef inline void gather_blocks(Learner* learner) noexcept nogil:
    cdef Py_ssize_t sample, block, count = 0
    for sample in range(learner.sample_count):
        count += page_of(&learner.mains, learner.samples[sample]).block_count
    learner.blocks = empty_set(learner.blocks.entries, count)
    memset(learner.shown_by, 0, learner.blocks.size * sizeof(uint32_t))
    for sample in range(learner.sample_count):
        page = page_of(&learner.mains, learner.samples[sample])
        for block in range(1, page.block_count):
            key = block_key(page.blocks[block])
            add(learner.blocks, key, 1)
            learner.shown_by[slot_of(learner.blocks, key)] |= 1U << sample


cdef inline void count_shared_words(Learner* learner) noexcept nogil:
    memset(learner.shared, 0, sizeof(learner.shared))
    for sample in range(learner.sample_count):
        page = page_of(&learner.mains, learner.samples[sample])
        for block in range(page.block_count):
            if not page.blocks[block].role & OWN:
                continue
            shown_by = learner.shown_by[slot_of(learner.blocks, block_key(page.blocks[block]))]
            if shown_by != 1U << sample:
                for other in range(learner.sample_count):
                    learner.shared[sample][other] += words_in(&page, block) * (shown_by >> other & 1)


cdef inline uint32_t choose_siblings(Learner* learner) noexcept nogil:
    """A bit for each of some samples of which any two are surely different pages."""
    # The first sample may be a listing that holds all the others, so a choice that finds no sibling starts again.
    for first in range(min(learner.sample_count - 1, <Py_ssize_t>ATTEMPTS)):
        chosen = 1U << first
        for sample in range(first + 1, learner.sample_count):
            if count_bits(chosen) < MOST_SIBLINGS and is_sibling_of_all(learner, sample, chosen):
                chosen |= 1U << sample
        if count_bits(chosen) > 1:
            return chosen
    return 1


cdef inline bint is_sibling_of_all(Learner* learner, Py_ssize_t sample, uint32_t chosen) noexcept nogil:
    for other in range(sample):
        if chosen >> other & 1 and not (are_unrelated(learner, sample, other) or are_siblings(learner, sample, other)):
            return False
    return True


cdef inline bint are_unrelated(const Learner* learner, Py_ssize_t sample, Py_ssize_t other) noexcept nogil:
    cdef Py_ssize_t a = learner.samples[sample], b = learner.samples[other]
    return (
        2 * learner.shared[sample][other] < <Py_ssize_t>learner.mains.profiles[a].words
        and 2 * learner.shared[other][sample] < <Py_ssize_t>learner.mains.profiles[b].words
        and estimate_of(&learner.mains, a, b) < UNRELATED
    )


cdef inline bint are_siblings(Learner* learner, Py_ssize_t sample, Py_ssize_t other) noexcept nogil:
    """Whether two pages of one frame are surely different pages, and not two versions of one."""
    cdef Page first = page_of(&learner.mains, learner.samples[sample])
    cdef Page second = page_of(&learner.mains, learner.samples[other])
    find_overlap(&learner.space, &first, &second, SHINGLE_SIZE)
    if learner.space.out_of_memory:
        return False
    cdef Pair pair = describe_pair(&learner.space, &first, &second)
    return has_own_story(&pair, &pair.a) and has_own_story(&pair, &pair.b)


cdef inline bint has_own_story(const Pair* pair, const Side* side) noexcept nogil:
    cdef Py_ssize_t opening = opening_post(side) + side.prose_before
    if is_renamed(pair):
        return opening >= PROSE_WORDS
    if pair.main_is_guess:
        return side.post + max(side.prose, side.passage) >= POST_WORDS
    if share_name(pair):
        return side.post_stands_apart and opening_post(side) >= POST_WORDS
    return opening >= POST_WORDS
