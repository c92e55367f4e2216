# cython: infer_types=True
"""A frame's template: the blocks that stand on most of its pages, once recrawls and versions of a page count as one.

They are learnt from samples, and then taken out of the text by which each page is compared.
"""

from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.mains cimport Mains, Profile, estimate_of, page_of
from lshdedup.matching.similarity cimport CORRECTED, EXACT
from lshdedup.matching.verdict.differences cimport Side, is_prose
from lshdedup.matching.verdict.judging cimport describe_pair
from lshdedup.matching.verdict.overlap cimport find_overlap
from lshdedup.matching.verdict.rules cimport POST_WORDS, Pair, is_renamed, opening_post, share_name
from lshdedup.matching.verdict.sets cimport HOLDER_BITS, KeySet, add, empty_set, slot_of
from lshdedup.matching.verdict.workspace cimport Workspace
from lshdedup.regions.roles cimport NAMED, NEAR, ZONE
from lshdedup.sketches.evidence.page cimport (
    COMMON, ECHOES_TITLE, OWN, PROSE_WORDS, TEMPLATE, THIN_WORDS, Page, block_key, chained, target_key, words_in,
)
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


cdef enum:
    RUN_WORDS = 12  # fewer within the text are labels such as "Ingredients", which stay

cdef extern from *:
    const double LITTLE "0.2"  # if less of main is left, and more prose than that lies beside it, then main was wrong


cdef struct WordCounts:
    Py_ssize_t main
    Py_ssize_t left  # those of main that are no template
    Py_ssize_t beside  # the page's own prose beside main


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


cdef inline bint revise_page(Page* page, Profile* profile) noexcept nogil:
    """The blocks that the template holds are COMMON. Returns whether the own text changes."""
    cdef WordCounts counts = mark_template(page)
    cdef bint little_is_left = counts.left < THIN_WORDS or counts.left < LITTLE * counts.main
    cdef bint main_was_wrong = little_is_left and counts.beside > counts.left and counts.main > 0
    if main_was_wrong or THIN_WORDS <= counts.left < counts.main:
        choose_own_text(page, main_was_wrong)
        profile.guard, profile.how = 0, EXACT | CORRECTED
        return True
    if counts.left < THIN_WORDS <= counts.main:
        profile.guard = guard_of(page)
    return False


cdef inline WordCounts mark_template(Page* page) noexcept nogil:
    """A run of common blocks in main is template if it is long, or stands at either end."""
    cdef WordCounts counts = WordCounts(0, 0, 0)
    cdef Py_ssize_t block, words, run_start = 0, run_words = 0
    for block in range(1, page.block_count):
        role, words = page.blocks[block].role, words_in(page, block)
        if not role & OWN:
            if is_prose(role, words) and not role & COMMON and role & ZONE <= NAMED:
                counts.beside += words
        elif words and role & COMMON and not role & ECHOES_TITLE:
            if run_words == 0:
                run_start = block
            run_words += words
            counts.main += words
        elif words:
            if run_words >= RUN_WORDS or (run_words and counts.left == 0):
                mark_run(page, run_start, block)
                run_words = 0
            counts.main += words
            counts.left += run_words + words
            run_words = 0
    if run_words:
        mark_run(page, run_start, page.block_count)
    return counts


cdef inline void mark_run(Page* page, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    for block in range(start, stop):
        if page.blocks[block].role & OWN:
            page.blocks[block].role |= TEMPLATE


cdef inline void choose_own_text(Page* page, bint widen) noexcept nogil:
    for block in range(page.block_count):
        if page.blocks[block].role & TEMPLATE:
            page.blocks[block].role &= ~OWN
        elif widen and not page.blocks[block].role & COMMON and page.blocks[block].role & ZONE <= NAMED:
            page.blocks[block].role |= OWN


cdef inline uint64_t guard_of(const Page* page) noexcept nogil:
    """A page with next to no text of its own meets only those with the same title, targets and other blocks."""
    cdef uint64_t guard = page.header.title
    for at in range(page.block_count):
        if not page.blocks[at].role & COMMON and page.blocks[at].role & ZONE <= NEAR:
            guard = chained(guard, block_key(page.blocks[at]))
    for at in range(page.target_count):
        if page.targets[at].role & ZONE <= NEAR:
            guard = chained(guard, target_key(page.targets[at]))
    return guard | 1
