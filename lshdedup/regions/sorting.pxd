"""Give each block outside main its region: by the user's selectors, then landmarks and names, then position."""

from libc.stdint cimport int8_t, int32_t, uint8_t
from libc.string cimport memcpy

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, FOOTER, HEADER, MAIN_LANDMARK, NAV, NOT_CHOSEN,
    SAYS_ASIDE, SAYS_COMMENTS, SAYS_FOOTER, SAYS_HEADER, SAYS_NAV,
)
from lshdedup.regions.roles cimport ASIDE_REGION, FOOTER_REGION, HEADER_REGION, IN_MAIN, MAIN_REGION, NAV_REGION
from lshdedup.regions.thresholds cimport NAV_LINKED_SHARE


cdef enum:
    UNSORTED = -1


# How an element stands to main.
cdef struct Part:
    int32_t branch  # the outermost element around it that holds nothing of main
    int8_t called  # the region that it or an element around it calls itself, or UNSORTED


cdef inline uint8_t* sort_blocks(
    Buffers* buffers, const Outline* outline, const uint8_t* is_main, const uint8_t* zones
) except NULL nogil:
    """The region of each block."""
    cdef Part* parts = <Part*>take_zeros(buffers, outline.element_count, sizeof(Part))
    cdef uint8_t* regions = <uint8_t*>take(buffers, outline.block_count, 1)
    cdef Py_ssize_t row, footer, first = outline.block_count, last = -1
    for row in range(outline.block_count):
        if is_main[row]:
            first, last = min(first, row), row
    _name_parts(outline, zones, parts)
    footer = _start_of_footer(outline, parts, last)
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        element = &outline.elements[block.element]
        if is_main[row]:
            regions[row] = MAIN_REGION
        elif element.chosen != NOT_CHOSEN:
            regions[row] = element.chosen
        elif parts[block.element].called != UNSORTED:
            regions[row] = parts[block.element].called
        elif element.within & (MAIN_LANDMARK | ARTICLE) or first < row < footer:
            regions[row] = ASIDE_REGION
        elif row < first:
            regions[row] = NAV_REGION if block.linked > NAV_LINKED_SHARE * block.words else HEADER_REGION
        else:
            regions[row] = FOOTER_REGION
    return regions


cdef inline void _name_parts(const Outline* outline, const uint8_t* zones, Part* parts) noexcept nogil:
    cdef Py_ssize_t row, parent
    parts[0].called = UNSORTED
    for row in range(1, outline.element_count):
        parent = outline.elements[row].parent
        parts[row].branch = row if zones[parent] == IN_MAIN else parts[parent].branch
        region = UNSORTED if zones[row] == IN_MAIN else _called_region(&outline.elements[row], parts[parent].called)
        if region in (HEADER_REGION, FOOTER_REGION) and parts[parent].called == UNSORTED:
            if outline.elements[parent].within & (MAIN_LANDMARK | ARTICLE):
                region = ASIDE_REGION  # it is the article's own, and not the page's
        parts[row].called = region


cdef inline int _called_region(const Element* element, int around) noexcept nogil:
    """The region that an element outside main calls itself, given the region of the element around it."""
    if around == FOOTER_REGION:
        return FOOTER_REGION
    if element.traits & NAV:
        return NAV_REGION
    if element.traits & ASIDE:
        return ASIDE_REGION
    if around == HEADER_REGION and element.says & SAYS_NAV:
        return NAV_REGION
    if around != UNSORTED:
        return around
    if element.traits & (HEADER | FOOTER):
        return HEADER_REGION if element.traits & HEADER else FOOTER_REGION
    if element.says & SAYS_COMMENTS:
        return ASIDE_REGION
    if element.says & SAYS_FOOTER:
        return FOOTER_REGION
    if element.says & SAYS_NAV:
        return NAV_REGION
    if element.says & SAYS_ASIDE:
        return ASIDE_REGION
    if element.says & SAYS_HEADER:
        return HEADER_REGION
    return UNSORTED


cdef inline Py_ssize_t _start_of_footer(const Outline* outline, const Part* parts, Py_ssize_t last_main) noexcept nogil:
    """The first block after main that is called a footer, or else the first of the page's last branch."""
    cdef const Block* blocks = outline.blocks
    cdef Py_ssize_t row, count = outline.block_count
    for row in range(last_main + 1, count):
        if parts[blocks[row].element].called == FOOTER_REGION:
            return row
    row = count
    while row > last_main + 1 and parts[blocks[row - 1].element].branch == parts[blocks[count - 1].element].branch:
        row -= 1
    return row


cdef inline Py_ssize_t join_region(
    const Outline* outline, const uint8_t* regions, int region, uint8_t* text
) noexcept nogil:
    """Copy the text of a region's blocks, with one NUL between them, and return its size."""
    cdef Py_ssize_t row, size = 0
    for row in range(outline.block_count):
        if regions[row] == region:
            block = &outline.blocks[row]
            memcpy(text + size, outline.text + block.start, block.stop - block.start)
            size += block.stop - block.start
    return max(size - 1, 0)
