"""The tree of elements as the features see it: what each holds, and its relatives. features.pxd defines the terms."""

from libc.stdint cimport int32_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport CONTROL, H1, HEADING, PARAGRAPH, PRE
from lshdedup.regions.cues cimport LAST_MARK, PRICE, TIME, Cues, Scores, belief
from lshdedup.regions.features cimport Profile, at_least_one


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
