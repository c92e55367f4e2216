"""How surely the page puts each element, link and picture outside its content. roles.pxd lists the zones."""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memset

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Element, Outline, Target
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, FOOTER, HEADER, MAIN_LANDMARK, NAV, NOT_CHOSEN, PLACEHOLDER_TARGET, QUOTE, SAYS_ASIDE,
    SAYS_COMMENTS, SAYS_FOOTER, SAYS_HEADER, SAYS_NAV,
)
from lshdedup.regions.roles cimport CHOSEN_FRAME, COMMENTS, EDGE, IN_MAIN, MAIN_REGION, NAMED, NEAR, OUTER


cdef inline uint8_t* find_zones(Buffers* buffers, const Outline* outline, const uint8_t* is_main) except NULL nogil:
    """The zone of each element. One that holds some of main is no part of the frame, whatever it calls itself."""
    cdef uint8_t* zones = <uint8_t*>take(buffers, outline.element_count, 1)
    cdef const Element* elements = outline.elements
    cdef int32_t main_traits = 0
    cdef bint main_is_chosen = False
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


cdef inline uint8_t* main_targets(
    Buffers* buffers, const Outline* outline, const uint8_t* is_main, uint8_t* zones
) except NULL nogil:
    """Whether each target belongs to main. It widens the zone of main, so nothing may read `zones` after it."""
    cdef uint8_t* in_main = <uint8_t*>take(buffers, outline.target_count, 1)
    cdef uint8_t* has_text = <uint8_t*>take_zeros(buffers, outline.element_count, 1)  # besides quotes and captions
    cdef Py_ssize_t first = outline.block_count, last = -1, row
    for row in range(outline.block_count):
        has_text[outline.blocks[row].element] |= not outline.elements[outline.blocks[row].element].within & QUOTE
        if is_main[row]:
            first, last = min(first, row), row
    for row in range(outline.element_count - 1, 0, -1):
        has_text[outline.elements[row].parent] |= has_text[row]
    # A picture that stands in no text goes with the nearest element that has some.
    for row in range(1, outline.element_count):
        if not has_text[row] and zones[row] == NEAR and zones[outline.elements[row].parent] == IN_MAIN:
            zones[row] = IN_MAIN

    cdef bint in_block, is_near
    for row in range(outline.target_count):
        target = &outline.targets[row]
        in_block = target.block < outline.block_count and outline.blocks[target.block].element == target.element
        if target.kind == PLACEHOLDER_TARGET:
            in_main[row] = False
        elif in_block and target.element and has_text[target.element]:
            in_main[row] = is_main[target.block]
        else:
            is_near = first <= target.block <= last + 1 or outline.elements[target.element].within & MAIN_LANDMARK != 0
            in_main[row] = zones[target.element] == IN_MAIN and is_near
    return in_main
