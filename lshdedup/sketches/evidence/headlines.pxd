"""Which blocks of a page may be its headline: an <h1>, a piece of the title, or the heading that opens main."""

from libc.stdint cimport uint64_t
from libc.string cimport memcmp

from lshdedup.regions.roles cimport COMMENTS, EDGE, H1, HEADING, IN_MAIN, LINKS, ZONE
from lshdedup.sketches.evidence.page cimport ECHOES_TITLE, HEADLINE, LEAD_WORDS, OWN, Page, first_word, words_in


cdef enum:
    TITLE_WORDS = 64  # of a longer title, only so many are searched for a headline
    PHRASE_WORDS = 3  # a shorter piece of the title is a headline only in a heading
    OPENER_WORDS = 10  # on a page with no other headline, a first block of main that is this short is taken for one


cdef inline void mark_headlines(Page* page) noexcept nogil:
    """An <h1> in the page's own header is often the site's name, so it counts only if there is no other headline."""
    if not mark_up_to_zone(page, COMMENTS) and not mark_up_to_zone(page, EDGE):
        mark_opener(page)


cdef inline bint mark_up_to_zone(Page* page, int widest) noexcept nogil:
    """Returns whether there was any."""
    cdef Py_ssize_t block, words, lead = 0, title_words = min(words_in(page, 0), <Py_ssize_t>TITLE_WORDS)
    cdef int role, zone
    cdef bint stands_out, may_echo, found = False
    for block in range(1, page.block_count):
        role, words = page.blocks[block].role, words_in(page, block)
        zone = role & ZONE
        if words == 0 or zone > widest or (zone == EDGE and not role & H1):
            continue
        stands_out = role & H1 or (role & HEADING and zone == IN_MAIN and lead < LEAD_WORDS)
        may_echo = role & HEADING or (words >= PHRASE_WORDS and not role & LINKS)
        if may_echo and (stands_out or 3 * words >= title_words) and is_in_title(page, block, title_words):
            role |= HEADLINE | ECHOES_TITLE
        elif stands_out:
            role |= HEADLINE
        page.blocks[block].role = role
        found |= role & HEADLINE != 0
        if zone == IN_MAIN:
            lead += words
    return found


cdef inline void mark_opener(Page* page) noexcept nogil:
    """A page may mark its headline by its looks alone."""
    cdef Py_ssize_t block
    for block in range(1, page.block_count):
        if page.blocks[block].role & OWN and words_in(page, block):
            if words_in(page, block) <= OPENER_WORDS:
                page.blocks[block].role |= HEADLINE
            return


cdef inline bint is_in_title(const Page* page, Py_ssize_t block, Py_ssize_t title_words) noexcept nogil:
    cdef const uint64_t* words = page.words + first_word(page, block)
    cdef Py_ssize_t at, count = words_in(page, block)
    for at in range(title_words - count + 1):
        if page.words[at] == words[0] and memcmp(page.words + at, words, count * sizeof(uint64_t)) == 0:
            return True
    return False
