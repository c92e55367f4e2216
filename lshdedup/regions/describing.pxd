"""Work out each block's features: its own counts, its neighbours, and what the elements around it hold.

features.pxd names them and defines the terms. The outline here holds only the blocks that may be main.
"""

from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from lshdedup.html cimport vocabulary
from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport CONTROL, H1, HEADING, PARAGRAPH, PRE
from lshdedup.regions.cues cimport LAST_MARK, PRICE, TIME, Cues, Scores, belief
from lshdedup.regions.features cimport Features, Profile, Side, at_least_one
from lshdedup.regions.kin cimport describe_kin, first_alike
from lshdedup.regions.thresholds cimport NEAR_WORDS, NO_TIME
from lshdedup.tokens.mixing cimport mix, spread


# Sums over all that an element holds. Elements without a block count for nothing.
cdef struct Sums:
    float words
    float linked  # words in links
    float mass
    float blocks
    float headings  # blocks in a heading
    float titles  # blocks in an <h1>
    float paragraph_words
    float offers  # blocks with a price or in a control
    float elements
    float names
    float times  # blocks with a time or a date
    float ended_words  # in blocks that end as a sentence does


# Relatives are rows of the elements. Row 0 is the document.
cdef struct Node:
    Sums sums
    Profile profile
    int32_t children
    int32_t group  # the innermost element around it with more blocks
    int32_t branch
    int32_t fork
    int32_t titled  # the innermost element around it that holds an <h1>
    int32_t says  # what its names and those around it suggest


cdef inline int describe_blocks(
    Buffers* buffers, const Outline* outline, const Cues* cues, const Scores* scores, Features* features
) except -1 nogil:
    """For one block or more."""
    cdef const Node* nodes = build_nodes(buffers, outline, cues, scores)
    cdef int32_t core = 0
    for row in range(outline.element_count):
        core = max(core, nodes[row].fork)
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        features[row].scores = scores[row]
        _describe_text(block, &features[row])
        _describe_markup(&outline.elements[block.element], nodes[block.element].says, &features[row])
        _describe_groups(nodes, &nodes[block.element], &features[row])
        _describe_place(nodes, &nodes[block.element], core, &features[row])
    _count_repeats(buffers, outline, features)
    _describe_sides(outline, cues, page_mass(nodes), features, False)
    _describe_sides(outline, cues, page_mass(nodes), features, True)
    return describe_kin(buffers, outline, scores, page_mass(nodes), features)


cdef inline void _describe_text(const Block* block, Features* features) noexcept nogil:
    cdef double per_word = 1.0 / max(block.words, 1)
    features.words = block.words
    features.linked_share = block.linked * per_word
    features.digits_per_word = block.digits * per_word


cdef inline void _describe_markup(const Element* element, int32_t says, Features* features) noexcept nogil:
    cdef int32_t within = element.within
    features.in_heading = within & vocabulary.HEADING != 0
    features.in_item = within & vocabulary.ITEM != 0
    features.in_cell = within & vocabulary.CELL != 0
    features.in_pre = within & vocabulary.PRE != 0
    features.in_control = within & vocabulary.CONTROL != 0
    features.in_quote = within & vocabulary.QUOTE != 0
    features.in_main = within & vocabulary.MAIN_LANDMARK != 0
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
    features.page = nodes[0].profile


cdef inline void _describe_place(const Node* nodes, const Node* own, int32_t core, Features* features) noexcept nogil:
    cdef const Node* page = &nodes[0]
    features.fork_children = nodes[own.fork].children
    features.side_of_core = 0 if own.fork == core else 1 if own.branch > core else -1
    features.titled_mass_share = nodes[own.titled].profile.mass_share if page.sums.titles else -1
    features.titled_word_share = nodes[own.titled].sums.words / at_least_one(page.sums.words)
    features.core_words_per_block = nodes[core].profile.words_per_block
    features.page_mass = page_mass(page)


cdef inline int _count_repeats(Buffers* buffers, const Outline* outline, Features* features) except -1 nogil:
    cdef uint32_t* keys = <uint32_t*>take(buffers, outline.block_count, sizeof(uint32_t))
    cdef int32_t* counts = <int32_t*>take_zeros(buffers, outline.block_count, sizeof(int32_t))
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        keys[row] = _hash_text(outline.text + block.start, block.stop - block.start)
    cdef const int32_t* firsts = first_alike(buffers, outline, keys, False)
    for row in range(outline.block_count):
        features[row].repeats = counts[firsts[row]]
        counts[firsts[row]] += 1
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
    cdef double words = 0, linked = 0, mass = 0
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
        side.near_linked_share = linked
        side.mass_share = mass / total_mass
        side.heading_score = heading_score
        side.words_from_heading = since_heading
        side.words_from_h1 = since_h1
        side.words_from_time = since_time

        score, words = features[row].scores.total, outline.blocks[row].words
        linked += (outline.blocks[row].linked - linked * words) / (words + <double>NEAR_WORDS)
        mass += words * belief(score)
        since_heading += words
        since_time = 0 if cues[row].signs & TIME else min(since_time + words, <double>NO_TIME)
        if since_h1 >= 0:
            since_h1 += words
        elif within & vocabulary.H1:
            since_h1 = 0


cdef inline double page_mass(const Node* nodes) noexcept nogil:
    return at_least_one(nodes[0].sums.mass)


cdef inline Node* build_nodes(
    Buffers* buffers, const Outline* outline, const Cues* cues, const Scores* scores
) except NULL nogil:
    """A node for each element, of a page with one block or more. Those without a block stay zeros."""
    cdef Node* nodes = <Node*>take_zeros(buffers, outline.element_count, sizeof(Node))
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        _add_block(&nodes[block.element].sums, block, outline.elements[block.element].within, &cues[row], &scores[row])
    for row in range(outline.element_count - 1, 0, -1):
        if nodes[row].sums.blocks:
            _add_to_parent(outline.elements, nodes, row)
    _fill_profile(&nodes[0], page_mass(nodes))
    for row in range(1, outline.element_count):
        if nodes[row].sums.blocks:
            _inherit(&outline.elements[row], nodes, row)
            _fill_profile(&nodes[row], page_mass(nodes))
    return nodes


cdef inline void _add_block(
    Sums* sums, const Block* block, int32_t within, const Cues* cues, const Scores* scores
) noexcept nogil:
    cdef double words = block.words
    cdef int last_mark = cues.ending & LAST_MARK
    sums.words += words
    sums.linked += <double>block.linked
    sums.mass += words * belief(scores.total)
    sums.blocks += 1
    sums.headings += within & HEADING != 0
    sums.titles += within & H1 != 0
    sums.paragraph_words += words if within & PARAGRAPH else 0
    sums.offers += (cues.signs & PRICE != 0 and not within & PRE) or within & CONTROL != 0
    sums.times += cues.signs & TIME != 0
    sums.ended_words += words if last_mark in (c'.', c'!', c'?', c'"') else 0


cdef inline void _add_to_parent(const Element* elements, Node* nodes, Py_ssize_t row) noexcept nogil:
    cdef const Element* element = &elements[row]
    cdef Node* node = &nodes[row]
    cdef Node* parent = &nodes[element.parent]
    cdef int32_t names = element.names_stop - element.names_start
    node.sums.elements += 1
    node.sums.names += names
    for field in range(sizeof(Sums) // sizeof(float)):
        (<float*>&parent.sums)[field] += (<float*>&node.sums)[field]
    parent.children += 1


cdef inline void _inherit(const Element* element, Node* nodes, Py_ssize_t row) noexcept nogil:
    cdef Node* node = &nodes[row]
    cdef const Node* parent = &nodes[element.parent]
    cdef bint is_wrapped = node.sums.blocks == parent.sums.blocks  # the parent holds no other text
    cdef bint on_spine = 2 * node.sums.mass > nodes[0].sums.mass
    node.group = parent.group if is_wrapped else element.parent
    node.fork = row if on_spine else parent.fork
    node.branch = row if parent.fork == element.parent else parent.branch
    node.titled = row if node.sums.titles else parent.titled
    node.says = parent.says | element.says


cdef inline void _fill_profile(Node* node, double total_mass) noexcept nogil:
    cdef const Sums* sums = &node.sums
    cdef Profile* profile = &node.profile
    cdef double per_word = 1 / <double>at_least_one(sums.words)
    profile.words = sums.words
    profile.linked_share = sums.linked * per_word
    profile.mean_belief = sums.mass * per_word
    profile.mass_share = sums.mass / total_mass
    profile.words_per_block = sums.words / sums.blocks
    profile.paragraph_share = sums.paragraph_words * per_word
    profile.headings = sums.headings
    profile.offers_per_block = sums.offers / sums.blocks
    profile.times_per_block = sums.times / sums.blocks
    profile.ended_share = sums.ended_words * per_word
    profile.elements_per_block = sums.elements / sums.blocks
    profile.names_per_element = sums.names / at_least_one(sums.elements)
