"""How surely the page puts each element outside its content. roles.pxd lists the zones."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.buffers cimport Buffers, take
from lshdedup.html.outline cimport Element, Outline
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, FOOTER, HEADER, MAIN_LANDMARK, NAV, NOT_CHOSEN, SAYS_ASIDE, SAYS_COMMENTS, SAYS_FOOTER, SAYS_HEADER,
    SAYS_NAV,
)
from lshdedup.regions.roles cimport CHOSEN_FRAME, COMMENTS, EDGE, IN_MAIN, MAIN_REGION, NAMED, NEAR, OUTER


cdef inline uint8_t* find_zones(Buffers* buffers, const Outline* outline, const uint8_t* is_main) except NULL nogil:
    """The zone of each element. One that holds some of main is no part of the frame, whatever it calls itself."""
    cdef uint8_t* zones = <uint8_t*>take(buffers, outline.element_count, 1)
    cdef const Element* elements = outline.elements
    cdef Py_ssize_t block, row
    cdef int32_t main_traits = 0
    cdef bint main_is_chosen = False
    cdef uint8_t zone
    memset(zones, NEAR, outline.element_count)
    zones[0] = IN_MAIN
    for block in range(outline.block_count):
        if is_main[block]:
            row = outline.blocks[block].element
            main_traits |= elements[row].within
            main_is_chosen |= elements[row].chosen == MAIN_REGION
            while zones[row] != IN_MAIN:
                zones[row] = IN_MAIN
                row = elements[row].parent
    for row in range(1, outline.element_count):
        if zones[row] != IN_MAIN:
            zone = _own_zone(&elements[row], &elements[elements[row].parent], main_traits, main_is_chosen)
            zones[row] = max(zone, zones[elements[row].parent])
    return zones


cdef inline uint8_t _own_zone(
    const Element* element, const Element* parent, int32_t main_traits, bint main_is_chosen
) noexcept nogil:
    if element.chosen != MAIN_REGION and (main_is_chosen or element.chosen != NOT_CHOSEN):
        return CHOSEN_FRAME
    if element.traits & (HEADER | NAV | ASIDE | FOOTER) and not parent.within & (MAIN_LANDMARK | ARTICLE):
        return EDGE
    if element.says & SAYS_COMMENTS:
        return COMMENTS
    if element.traits & (NAV | ASIDE | FOOTER) or element.says & (SAYS_HEADER | SAYS_NAV | SAYS_ASIDE | SAYS_FOOTER):
        return NAMED
    if main_traits & MAIN_LANDMARK and not element.within & MAIN_LANDMARK:
        return OUTER
    return NEAR
