"""A thread's posts are marked up alike. So if one is main, all are, however short they are."""

from libc.stdint cimport int32_t, uint8_t, uint32_t

from lshdedup.html.buffers cimport Buffers, take_zeros
from lshdedup.html.outline cimport Element, Outline
from lshdedup.html.vocabulary cimport NAMED
from lshdedup.regions.features cimport Features
from lshdedup.regions.kin cimport extend_key, first_alike
from lshdedup.regions.thresholds cimport POST_NAMES


# Sums over the blocks whose holders are marked up alike. A block's holder is the innermost named element around it.
cdef struct Posts:
    double mass  # words times the belief in them
    double comment_words  # the unlinked words that are named as comments
    int32_t last_holder
    int32_t holders


cdef inline int take_posts(
    Buffers* buffers,
    const Outline* outline,
    const Features* features,
    const float* beliefs,
    bint is_thread,  # otherwise the page only looks like one, and its comments are left to the model
    uint8_t* is_taken,
) except -1 nogil:
    cdef int32_t* holders = <int32_t*>take_zeros(buffers, outline.element_count, sizeof(int32_t))
    cdef Posts* sums = <Posts*>take_zeros(buffers, outline.block_count, sizeof(Posts))
    cdef const int32_t* alike = first_alike(buffers, outline, _find_holders(buffers, outline, holders), True)
    cdef Py_ssize_t row, posts = 0, replies = 0
    for row in range(outline.block_count):
        if not (features[row].in_quote or features[row].repeats):
            _add_block(&sums[alike[row]], &features[row], beliefs[row], holders[outline.blocks[row].element])
            posts = alike[row] if sums[alike[row]].mass > sums[posts].mass else posts
            replies = alike[row] if sums[alike[row]].comment_words > sums[replies].comment_words else replies
    # The first post may have markup of its own. But where the posts are many, comments are remarks on them.
    if not is_thread or sums[posts].holders > 1 or sums[replies].comment_words == 0:
        replies = posts
    for row in range(outline.block_count):
        block = &features[row]
        if alike[row] in (posts, replies) and not block.in_quote:
            is_taken[row] |= is_thread or not block.named_comments
        elif is_thread and block.repeats and not (block.in_pre or block.in_item or block.in_cell):
            is_taken[row] = False  # a quote of an earlier post, a signature or a button
    return 0


cdef inline uint32_t* _find_holders(Buffers* buffers, const Outline* outline, int32_t* holders) except NULL nogil:
    """Fill each element's holder, and return a hash of that holder's markup."""
    cdef uint32_t* keys = <uint32_t*>take_zeros(buffers, outline.element_count, sizeof(uint32_t))
    cdef Py_ssize_t row, name
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        if element.traits & NAMED:
            holders[row] = row
            for name in range(element.names_start, min(element.names_stop, element.names_start + POST_NAMES)):
                keys[row] = extend_key(keys[row], outline.names[name])
        else:
            holders[row], keys[row] = holders[element.parent], keys[element.parent]
    return keys


cdef inline void _add_block(Posts* posts, const Features* block, float belief, int32_t holder) noexcept nogil:
    posts.mass += block.words * belief
    posts.comment_words += block.words * (1 - block.linked_share) * block.named_comments
    posts.holders += holder != posts.last_holder
    posts.last_holder = holder
