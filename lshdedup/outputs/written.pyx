"""Which blocks of a page are written as its text.

That is another question than which are compared. A row that most of a shop's pages share says nothing of whether two
are twins, and is still a fact about each.
"""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memmove

from lshdedup.matching.mains cimport Mains, check_rows, evidence_size, open_mains, page_of
from lshdedup.regions.roles cimport ALWAYS_WRITTEN, H1, IN_MAIN, LINKS, NAMED, SAME_WHOLE, ZONE
from lshdedup.sketches.evidence.page cimport COMMON, ECHOES_TITLE, HEADLINE, OWN, TEMPLATE, Page, words_in


cdef enum:
    SLOT_WORDS = 16  # a slot holds a price, a maker or a date, and no paragraph
    WORDS_UNDER_HEADLINE = 120  # slots lie within so many words of the headline
    TITLE_WORDS = 3  # a shorter link names a maker or a category, and no other page
    TEASER_BLOCKS = 4  # a teaser has up to so many, such as a picture's caption, a link, a rating and a price


def written_blocks(arrays, const int64_t[::1] rows):
    cdef Mains mains = open_mains(arrays)
    cdef Py_ssize_t place, room = 1, count = 0
    check_rows(rows, mains.count)
    for place in range(len(rows)):
        if evidence_size(&mains, rows[place]) == 0:
            raise ValueError("A page without evidence has no blocks.")
        room += page_of(&mains, rows[place]).block_count
    cdef uint8_t[::1] blocks = np.empty(room, np.uint8)
    cdef int64_t[::1] changed = np.empty(len(rows), np.int64), offsets = np.zeros(len(rows) + 1, np.int64)
    with nogil:
        for place in range(len(rows)):
            page = page_of(&mains, rows[place])
            if choose_blocks(&page, &blocks[offsets[count]]):
                memmove(&blocks[offsets[count]], &blocks[offsets[count] + 1], page.block_count - 1)  # less the title
                changed[count], offsets[count + 1] = rows[place], offsets[count] + page.block_count - 1
                count += 1
    return changed.base[:count], blocks.base[: offsets[count]].view(np.bool_), offsets.base[: count + 1]


cdef bint choose_blocks(const Page* page, uint8_t* written) noexcept nogil:
    """Returns whether they are other than those of main. Block 0 is the title."""
    cdef bint has_own_text = False, has_siblings = False, differs = False
    for block in range(1, page.block_count):
        has_own_text |= page.blocks[block].role & (OWN | TEMPLATE) == OWN
        has_siblings |= page.blocks[block].role & COMMON != 0
    for block in range(page.block_count):
        written[block] = is_own(page.blocks[block].role, has_own_text)
    complete_wholes(page, written)
    headline = find_headline(page, written, has_siblings)
    written[headline] = True
    if headline and has_siblings:
        add_slots(page, headline, written)
    for block in range(1, page.block_count):
        differs |= written[block] != (page.blocks[block].role & ZONE == IN_MAIN)
    return differs


cdef bint is_own(int role, bint has_own_text) noexcept nogil:
    """A page that is all template keeps its main."""
    return role & ALWAYS_WRITTEN != 0 or (role & OWN != 0 and not (has_own_text and role & TEMPLATE))


cdef void complete_wholes(const Page* page, uint8_t* written) noexcept nogil:
    """If any of a table, list or listing is written, all is that main holds of it."""
    cdef Py_ssize_t block, stop, start = 1
    cdef bint is_wanted = False
    for stop in range(2, page.block_count + 1):
        is_wanted |= written[stop - 1]
        if stop == page.block_count or not page.blocks[stop].role & SAME_WHOLE:
            for block in range(start, stop):
                written[block] |= is_wanted and page.blocks[block].role & ZONE == IN_MAIN
            start, is_wanted = stop, False


cdef Py_ssize_t find_headline(const Page* page, const uint8_t* written, bint has_siblings) noexcept nogil:
    """The likeliest one, or 0. Without siblings to show the site's name for what it is, more is asked of it."""
    cdef Py_ssize_t block, headline = 0
    cdef int role, rank, best = 0
    cdef bint is_near, is_before_text = True
    for block in range(1, page.block_count):
        role = page.blocks[block].role
        is_near = role & ECHOES_TITLE != 0 and role & ZONE <= NAMED and not role & LINKS
        if role & HEADLINE and (written[block] or (not role & COMMON and (has_siblings or is_near))):
            rank = rank_of(role, written[block])
            if rank > best or (rank == best and is_before_text and not written[headline]):
                headline, best = block, rank
        is_before_text &= not written[block]
    return headline


cdef int rank_of(int role, bint is_written) noexcept nogil:
    if role & ECHOES_TITLE:
        return 4 if is_written else 3
    return 2 if role & H1 else 1


cdef void add_slots(const Page* page, Py_ssize_t headline, uint8_t* written) noexcept nogil:
    """What differs from page to page under the headline is the page's own, wherever the model put it."""
    cdef Py_ssize_t block, words, words_passed = 0
    cdef int role
    for block in range(headline + 1, page.block_count):
        if words_passed > WORDS_UNDER_HEADLINE or starts_teasers(page, block):
            return
        role, words = page.blocks[block].role, words_in(page, block)
        if 0 < words <= SLOT_WORDS and role & ZONE <= NAMED and not role & (COMMON | LINKS | HEADLINE):
            written[block] = True
        words_passed += words


cdef bint starts_teasers(const Page* page, Py_ssize_t block) noexcept nogil:
    """Teasers are links that differ from page to page and follow each other closely. A price may precede the first."""
    cdef Py_ssize_t later, links = 0
    for later in range(block, min(block + TEASER_BLOCKS + 2, page.block_count)):
        links += page.blocks[later].role & (LINKS | COMMON) == LINKS and words_in(page, later) >= TITLE_WORDS
        if later > block and not links:
            return False
    return links > 1
