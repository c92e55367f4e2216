"""Features that compare a block with the page's running text. features.pxd defines *kin* and the *body*.

An article's paragraphs are marked up alike, and the captions, teasers and comments among and after them are not.
That holds in any language, and whatever the elements are called.
"""

from libc.stdint cimport int32_t, uint32_t

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Element, Outline
from lshdedup.regions.cues cimport Scores, belief
from lshdedup.regions.features cimport Features, at_least_one
from lshdedup.regions.thresholds cimport SCATTERED_WORTH


# Sums over one set of kin.
cdef struct Family:
    float words
    float mass
    float blocks
    float joined  # blocks that directly follow one of their kin
    float near_scores  # each block's times its words
    float name_scores  # the same for the near and far scores together


cdef struct Seen:
    uint32_t key
    int32_t stop  # the row after the first block with this key, or 0 in a free slot


cdef inline uint32_t extend_key(uint32_t key, uint32_t value) noexcept nogil:
    """One step of a hash of 31 bits."""
    return (key * 0x01000193U + value) & 0x7FFFFFFF


cdef inline int describe_kin(
    Buffers* buffers, const Outline* outline, const Scores* scores, double total_mass, Features* features
) except -1 nogil:
    cdef const int32_t* kin = _find_kin(buffers, outline)
    cdef const Family* families = _sum_families(buffers, outline, kin, scores)
    cdef const Family* body = _find_body(families, outline.block_count)
    cdef double per_word = 1 / <double>at_least_one(body.words)
    for row in range(outline.block_count):
        own = &families[kin[row]]
        features[row].kin_blocks = own.blocks
        features[row].kin_mass_share = own.mass / total_mass
        features[row].kin_mean_belief = own.mass / at_least_one(own.words)
        features[row].body_words_per_block = body.words / body.blocks
        features[row].near_score_over_body = scores[row].near - body.near_scores * per_word
        features[row].name_score_over_body = (scores[row].near + scores[row].far) - body.name_scores * per_word
    return 0


cdef inline int32_t* _find_kin(Buffers* buffers, const Outline* outline) except NULL nogil:
    """The first block among each one's kin."""
    cdef uint32_t* paths = <uint32_t*>take(buffers, outline.element_count, sizeof(uint32_t))
    paths[0] = 0
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        paths[row] = extend_key(paths[element.parent], <uint32_t>element.tag + element.names_stop - element.names_start)
    return first_alike(buffers, outline, paths, True)


cdef inline int32_t* first_alike(
    Buffers* buffers, const Outline* outline, const uint32_t* keys, bint by_element
) except NULL nogil:
    """For each block, the first one that has the same key, or whose element has."""
    cdef uint32_t key, slot, slots = 2 * outline.block_count
    cdef Seen* table = <Seen*>take_zeros(buffers, slots, sizeof(Seen))
    cdef int32_t* firsts = <int32_t*>take(buffers, outline.block_count, sizeof(int32_t))
    cdef Py_ssize_t row
    for row in range(outline.block_count):
        key = keys[outline.blocks[row].element if by_element else row]
        slot = key % slots
        while table[slot].stop and table[slot].key != key:
            slot = (slot + 1) % slots
        if not table[slot].stop:
            table[slot] = Seen(key, row + 1)
        firsts[row] = table[slot].stop - 1
    return firsts


cdef inline Family* _sum_families(
    Buffers* buffers, const Outline* outline, const int32_t* kin, const Scores* scores
) except NULL nogil:
    """Each family stands in the row of its first block. The other rows are zeros."""
    cdef Family* families = <Family*>take_zeros(buffers, outline.block_count, sizeof(Family))
    cdef Family* family
    cdef double words
    cdef Py_ssize_t row
    for row in range(outline.block_count):
        family, words = &families[kin[row]], outline.blocks[row].words
        family.words += words
        family.mass += words * belief(scores[row].total)
        family.blocks += 1
        family.joined += row > 0 and kin[row - 1] == kin[row]
        family.near_scores += words * scores[row].near
        family.name_scores += words * (scores[row].near + scores[row].far)
    return families


cdef inline const Family* _find_body(const Family* families, Py_ssize_t count) noexcept nogil:
    cdef double worth, most = -1
    cdef Py_ssize_t row, body = 0
    for row in range(count):
        if families[row].blocks:
            worth = families[row].mass * (SCATTERED_WORTH + (<double>families[row].joined + 1) / families[row].blocks)
            if worth > most:
                body, most = row, worth
    return &families[body]
