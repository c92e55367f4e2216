"""Work out each block's features: its own counts, its neighbours, and the elements around it.

features.pxd names them and defines the terms. The outline here holds only the blocks that may be main.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from lshdedup.html cimport vocabulary
from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.regions.cues cimport TIME, Cues, Scores, belief
from lshdedup.regions.features cimport Features, Place, Side, at_least_one
from lshdedup.regions.kin cimport describe_kin
from lshdedup.regions.nodes cimport Node, build_nodes, page_mass
from lshdedup.regions.thresholds cimport FAR_WORDS, MOST_SIBLINGS, NEAR_WORDS, NO_TIME
from lshdedup.tokens.mixing cimport mix, spread


# A slot of the hash table that counts repeated blocks.
cdef struct Seen:
    uint32_t key  # 0 if the slot is free
    int32_t repeats


cdef inline int describe_blocks(
    Buffers* buffers, const Outline* outline, const Cues* cues, const Scores* scores, Features* features
) except -1 nogil:
    """For one block or more."""
    cdef const Node* nodes = build_nodes(buffers, outline, cues, scores)
    cdef const Block* block
    cdef Py_ssize_t row
    cdef int32_t core = 0
    for row in range(outline.element_count):
        core = max(core, nodes[row].fork)
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        features[row].scores = scores[row]
        _describe_text(block, &features[row])
        _describe_markup(&outline.elements[block.element], nodes[block.element].says, &features[row])
        _describe_groups(nodes, &nodes[block.element], &features[row])
        _describe_position(outline.elements, nodes, &nodes[block.element], core, &features[row])
        _describe_page(nodes, &nodes[core], &features[row])
    _count_repeats(buffers, outline, features)
    _describe_sides(outline, cues, page_mass(nodes), features, False)
    _describe_sides(outline, cues, page_mass(nodes), features, True)
    return describe_kin(buffers, outline, scores, page_mass(nodes), features)


cdef inline void _describe_text(const Block* block, Features* features) noexcept nogil:
    cdef double per_word = 1.0 / max(block.words, 1)
    features.words = block.words
    features.linked_share = block.linked * per_word
    features.strong_share = block.strong * per_word
    features.stops_per_word = block.stops * per_word
    features.commas_per_word = block.commas * per_word
    features.digits_per_word = block.digits * per_word


cdef inline void _describe_markup(const Element* element, int32_t says, Features* features) noexcept nogil:
    cdef int32_t within = element.within
    features.is_named = element.traits & vocabulary.NAMED != 0
    features.in_heading = within & vocabulary.HEADING != 0
    features.in_h1 = within & vocabulary.H1 != 0
    features.in_paragraph = within & vocabulary.PARAGRAPH != 0
    features.in_item = within & vocabulary.ITEM != 0
    features.in_cell = within & vocabulary.CELL != 0
    features.in_pre = within & vocabulary.PRE != 0
    features.in_form = within & vocabulary.FORM != 0
    features.in_control = within & vocabulary.CONTROL != 0
    features.in_hidden = within & vocabulary.HIDDEN != 0
    features.in_quote = within & vocabulary.QUOTE != 0
    features.in_article = within & vocabulary.ARTICLE != 0
    features.in_main = within & vocabulary.MAIN_LANDMARK != 0
    features.in_header_or_footer = within & (vocabulary.HEADER | vocabulary.FOOTER) != 0
    features.named_content = says & vocabulary.SAYS_CONTENT != 0
    features.named_comments = says & vocabulary.SAYS_COMMENTS != 0
    features.named_frame = says & (vocabulary.SAYS_NAV | vocabulary.SAYS_ASIDE | vocabulary.SAYS_FOOTER) != 0


cdef inline void _describe_groups(const Node* nodes, const Node* own, Features* features) noexcept nogil:
    cdef const Node* inner = own if own.sums.blocks > 1 else &nodes[own.group]
    cdef const Node* middle = &nodes[inner.group]
    features.inner_group = inner.profile
    features.middle_group = middle.profile
    features.outer_group = nodes[middle.group].profile
    features.branch = nodes[own.branch].profile


cdef inline void _describe_position(
    const Element* elements, const Node* nodes, const Node* own, int32_t core, Features* features
) noexcept nogil:
    cdef const Node* page = &nodes[0]
    cdef const Node* fork = &nodes[own.fork]
    cdef const Node* branch = &nodes[own.branch]
    features.fork_mass_share = fork.profile.mass_share
    features.fork_mean_belief = fork.profile.mean_belief
    features.fork_children = fork.children
    features.side_of_core = 0 if own.fork == core else 1 if own.branch > core else -1
    features.depth_off_spine = own.depth_off_spine
    features.titled_mass_share = nodes[own.titled].profile.mass_share if page.sums.titles else -1
    features.titled_word_share = nodes[own.titled].sums.words / at_least_one(page.sums.words)
    features.branch_titles = branch.sums.titles
    features.branch_stops_per_word = branch.sums.stops / at_least_one(branch.sums.words)
    features.branch_belief_over_page = branch.profile.mean_belief - page.profile.mean_belief
    _describe_place(nodes, branch, &nodes[elements[own.branch].parent], &features.branch_place)
    _describe_place(nodes, fork, &nodes[elements[own.fork].parent], &features.fork_place)


cdef inline void _describe_place(const Node* nodes, const Node* own, const Node* parent, Place* place) noexcept nogil:
    place.earlier_siblings = min(parent.children - 1 - own.later_siblings, <int32_t>MOST_SIBLINGS)
    place.later_siblings = min(own.later_siblings, <int32_t>MOST_SIBLINGS)
    place.previous_linked_share = nodes[own.previous_sibling].profile.linked_share if own.previous_sibling else -1
    place.next_linked_share = nodes[own.next_sibling].profile.linked_share if own.next_sibling else -1


cdef inline void _describe_page(const Node* page, const Node* core, Features* features) noexcept nogil:
    features.core_titles = core.sums.titles
    features.core_mean_belief = core.profile.mean_belief
    features.core_words_per_block = core.profile.words_per_block
    features.page_linked_share = page.profile.linked_share
    features.page_mean_belief = page.profile.mean_belief
    features.page_mass = page_mass(page)
    features.page_offers_per_block = page.profile.offers_per_block
    features.page_elements_per_block = page.profile.elements_per_block
    features.page_names_per_element = page.profile.names_per_element


cdef inline int _count_repeats(Buffers* buffers, const Outline* outline, Features* features) except -1 nogil:
    cdef uint32_t key, slot, slots = 4 * outline.block_count + 1
    cdef Seen* seen = <Seen*>take_zeros(buffers, slots, sizeof(Seen))
    cdef Py_ssize_t row
    for row in range(outline.block_count):
        key = _hash_text(outline.text + outline.blocks[row].start, outline.blocks[row].stop - outline.blocks[row].start)
        slot = key % slots
        while seen[slot].key != 0 and seen[slot].key != key:
            slot = (slot + 1) % slots
        seen[slot].repeats = seen[slot].repeats + 1 if seen[slot].key == key else 0
        seen[slot].key = key
        features[row].repeats = seen[slot].repeats
    return 0


cdef inline uint32_t _hash_text(const uint8_t* text, Py_ssize_t size) noexcept nogil:
    cdef uint64_t part, hashed = 0
    cdef Py_ssize_t at
    for at in range(0, size - 7, 8):
        memcpy(&part, text + at, 8)
        hashed = mix(hashed + part)
    for at in range(size - size % 8, size):
        hashed = spread(hashed) + text[at]
    return mix(hashed)


cdef inline void _describe_sides(
    const Outline* outline, const Cues* cues, double total_mass, Features* features, bint backwards
) noexcept nogil:
    """Walk the page from one end, and tell each block what has been passed."""
    cdef double words = 0, near = 0, far = 0, linked = 0, mass = 0, believed
    cdef double since_heading = 0, since_h1 = -1, since_time = NO_TIME
    cdef float score = 0, heading_score = 0
    cdef int32_t within
    cdef Py_ssize_t step, row
    cdef Side* side
    for step in range(outline.block_count):
        row = outline.block_count - 1 - step if backwards else step
        within = outline.elements[outline.blocks[row].element].within
        if within & vocabulary.HEADING:
            heading_score, since_heading = features[row].scores.text, 0
        side = &features[row].after if backwards else &features[row].before
        side.neighbour_score = score
        side.neighbour_words = words
        side.near_belief = near
        side.far_belief = far
        side.near_linked_share = linked
        side.mass_share = mass / total_mass
        side.heading_score = heading_score
        side.words_from_heading = since_heading
        side.words_from_h1 = since_h1
        side.words_from_time = since_time

        score, words = features[row].scores.total, outline.blocks[row].words
        believed = belief(score)
        near += (believed - near) * words / (words + <double>NEAR_WORDS)
        far += (believed - far) * words / (words + <double>FAR_WORDS)
        linked += (outline.blocks[row].linked - linked * words) / (words + <double>NEAR_WORDS)
        mass += words * believed
        since_heading += words
        since_time = 0 if cues[row].signs & TIME else min(since_time + words, <double>NO_TIME)
        if since_h1 >= 0:
            since_h1 += words
        elif within & vocabulary.H1:
            since_h1 = 0
