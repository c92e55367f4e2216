"""A page with a price under its headline offers a product. Both belong to main, wherever the model put them."""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport H1, HEADING, PRE, SAYS_PRICE
from lshdedup.regions cimport thresholds
from lshdedup.regions.cues cimport PRICE, signs_in


cdef inline bint is_price(const Outline* outline, const Block* block) noexcept nogil:
    """One in a link belongs to the page that the link leads to."""
    cdef const Element* element = &outline.elements[block.element]
    if not block.digits or block.words > thresholds.PRICE_WORDS or 2 * block.linked > block.words:
        return False
    if element.says & SAYS_PRICE:
        return True
    if element.within & PRE or not signs_in(outline.text + block.start, block.stop - block.start) & PRICE:
        return False
    return block.words <= thresholds.BARE_PRICE_WORDS or outline.elements[element.parent].says & SAYS_PRICE != 0


cdef inline void take_price(const Outline* outline, uint8_t* is_taken) noexcept nogil:
    """Take the first price under the headline, and those right after it, as a sale has."""
    cdef Py_ssize_t headline = _find_headline(outline, is_taken), row = headline + 1, words = 0
    if headline < 0:
        return
    while row < outline.block_count and not is_price(outline, &outline.blocks[row]):
        words += outline.blocks[row].words
        if words > thresholds.WORDS_TO_PRICE:
            return
        row += 1
    while row < outline.block_count and is_price(outline, &outline.blocks[row]):
        is_taken[headline] = is_taken[row] = True
        row += 1


cdef inline Py_ssize_t _find_headline(const Outline* outline, const uint8_t* is_taken) noexcept nogil:
    """The last <h1> up to main's first words, or else the first heading among those, or -1."""
    cdef Py_ssize_t row, headline = -1, words = 0
    for row in range(outline.block_count):
        within = outline.elements[outline.blocks[row].element].within
        if within & H1 or (within & HEADING and is_taken[row] and headline < 0):
            headline = row
        words += is_taken[row] * outline.blocks[row].words
        if words > thresholds.WORDS_TO_HEADLINE:
            break
    return headline
