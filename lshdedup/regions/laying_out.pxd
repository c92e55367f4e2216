"""Fill a page's Layout (layout.py): its text by blocks, and the zone and role (roles.pxd) of each block and target."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from lshdedup.html cimport vocabulary
from lshdedup.html.addresses cimport hash_address, hash_bytes, hash_host, is_file
from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline, Target
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, FOOTER, HEADER, MAIN_LANDMARK, NAV, NOT_CHOSEN, PLACEHOLDER_TARGET, QUOTE, SAYS_ASIDE,
    SAYS_COMMENTS, SAYS_FOOTER, SAYS_HEADER, SAYS_NAV,
)
from lshdedup.regions cimport roles
from lshdedup.regions.prices cimport is_price
from lshdedup.regions.roles cimport CHOSEN_FRAME, COMMENTS, EDGE, IN_MAIN, MAIN_REGION, NAMED, NEAR, OUTER
from lshdedup.regions.thresholds cimport BOLD_HEADING_WORDS
from lshdedup.regions.wholes cimport is_data_row
from lshdedup.spans cimport Bytes, byte_at, find_byte, has_at, part_of
from lshdedup.tokens.symbols cimport BLOCK_END


cdef enum:
    LANGUAGE_BYTES = 4096  # a page declares its language on one of its first elements


cdef inline void end_blocks(const Outline* outline, uint8_t* text) noexcept nogil:
    """Copy the text without its first NUL, with BLOCK_END after each block and nowhere else."""
    cdef const uint8_t* source = outline.text + 1
    cdef Py_ssize_t at, row, size = outline.text_size - 1
    for at in range(size):
        text[at] = 0 if source[at] == BLOCK_END else source[at]
    for row in range(outline.block_count):
        text[outline.blocks[row].stop - 2] = BLOCK_END


cdef inline void find_roles(
    const Outline* outline, const uint8_t* is_main, const uint8_t* zones, const int32_t* wholes, uint16_t* found
) noexcept nogil:
    cdef const Block* block
    cdef const Element* element
    cdef const Element* before = NULL
    cdef uint16_t role
    cdef uint8_t nearest = roles.NEAR  # the zone of text that is left out of an element which holds main
    cdef bint is_fact
    cdef Py_ssize_t row
    for row in range(outline.block_count):
        if is_main[row] and outline.elements[outline.blocks[row].element].chosen == roles.MAIN_REGION:
            nearest = roles.CHOSEN_FRAME
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        element = &outline.elements[block.element]
        role = roles.IN_MAIN if is_main[row] else max(zones[block.element], nearest)
        if element.within & vocabulary.HEADING or 0 < block.strong == block.words <= BOLD_HEADING_WORDS:
            role |= roles.HEADING
        if element.within & vocabulary.H1:
            role |= roles.H1
        if block.linked > block.words // 2:
            role |= roles.LINKS
        if element.within & vocabulary.HIDDEN:
            role |= roles.FOLDED
        if before != NULL and element.parent == before.parent:
            if element.tag == before.tag or (role | found[row - 1]) & roles.HEADING:
                role |= roles.FOLLOWS
        if row and 0 != wholes[block.element] == wholes[outline.blocks[row - 1].element]:
            role |= roles.SAME_WHOLE
        is_fact = is_price(outline, block) or (role & roles.SAME_WHOLE != 0 and is_data_row(outline, row - 1))
        if is_main[row] and is_fact:
            role |= roles.FACT
        elif is_main[row] and element.chosen == roles.MAIN_REGION:
            role |= roles.SELECTED
        found[row], before = role, element


cdef inline Py_ssize_t hash_targets(
    Bytes markup, const Outline* outline, const uint8_t* is_main, const uint8_t* zones, int64_t* hashes
) noexcept nogil:
    """Returns the count of hashes, which is at most that of the targets."""
    cdef bint in_main
    cdef uint32_t placeholders = 0
    cdef Py_ssize_t row, count = 0
    for row in range(outline.target_count):
        target = &outline.targets[row]
        value = part_of(markup, target.start, target.stop)
        in_main = target.block < outline.block_count and is_main[target.block] != 0
        role = _target_role(target.kind, value, zones[target.element], in_main)
        if role:
            hashes[count] = <int64_t>hash_address(value) << roles.ROLE_BITS | role
            if role & roles.IS_MEDIA:
                hashes[count] |= <int64_t>hash_host(value) << roles.HOST_SHIFT
            count += 1
        elif target.kind == vocabulary.PLACEHOLDER_TARGET and zones[target.element] <= roles.NEAR:
            placeholders = hash_bytes(value, placeholders)
    if placeholders:
        hashes[count] = <int64_t>placeholders << roles.ROLE_BITS | roles.IS_PLACEHOLDERS
        count += 1
    return count


cdef inline uint16_t _target_role(int kind, Bytes address, uint8_t zone, bint in_main) noexcept nogil:
    """0 for a target that gets no hash of its own."""
    cdef bint leads_away = address.size > 0 and address.data[0] != c'#'
    if kind == vocabulary.LINK_TARGET and leads_away and in_main and zone < roles.NAMED:
        return roles.IS_LINK | (roles.IS_MEDIA if is_file(address) else 0)
    if kind == vocabulary.MEDIA_TARGET and zone <= roles.NAMED:
        return roles.IS_MEDIA | zone | (roles.IS_LINK if zone <= roles.NEAR and is_file(address) else 0)
    return roles.IS_REFRESH if kind == vocabulary.REFRESH_TARGET else 0


cdef inline int declared_language(Bytes markup) noexcept nogil:
    """The first two letters of the first `lang`, in lower case and as one number, or 0."""
    cdef Bytes opening = part_of(markup, 0, LANGUAGE_BYTES)
    cdef Py_ssize_t at = find_byte(opening, c'=', 0, opening.size)
    cdef uint8_t first, second
    while at < opening.size:
        first, second = byte_at(opening, at + 2) | 32, byte_at(opening, at + 3) | 32
        if has_at(opening, at - 5, ' lang="') and c'a' <= first <= c'z' and c'a' <= second <= c'z':
            return first << 8 | second
        at = find_byte(opening, c'=', at + 1, opening.size)
    return 0


cdef inline uint8_t* find_zones(Buffers* buffers, const Outline* outline, const uint8_t* is_main) except NULL nogil:
    """How surely each element is outside the content. One that holds some of main is not, whatever it calls itself."""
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
