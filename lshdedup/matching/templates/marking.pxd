# cython: infer_types=True
"""Take a template out of the text by which a page is compared."""

from libc.stdint cimport uint64_t

from lshdedup.matching.mains cimport Profile
from lshdedup.matching.similarity cimport CORRECTED, EXACT
from lshdedup.matching.verdict.differences cimport is_prose
from lshdedup.regions.roles cimport NAMED, NEAR, ZONE
from lshdedup.sketches.evidence.page cimport (
    COMMON, ECHOES_TITLE, OWN, TEMPLATE, THIN_WORDS, Page, block_key, chained, target_key, words_in,
)


cdef enum:
    RUN_WORDS = 12  # fewer within the text are labels such as "Ingredients", which stay

cdef extern from *:
    const double LITTLE "0.2"  # if less of main is left, and more prose than that lies beside it, then main was wrong


cdef struct WordCounts:
    Py_ssize_t main
    Py_ssize_t left  # those of main that are no template
    Py_ssize_t beside  # the page's own prose beside main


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
