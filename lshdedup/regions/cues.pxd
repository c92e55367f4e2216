"""The model's first stage: a linear score from the names around a block, its first words and its shape."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport WORD_SEED, bucket_of, hash_byte, start_hash
from lshdedup.regions.thresholds cimport FADE, FIRST_BYTES, FIRST_WORDS


# One row of the first stage's weights.
cdef struct Weight:
    float far  # of a name; it counts in full for all inside the name's element
    float near  # of a name; it fades at each level inward
    float text  # of a block's own cue


# A block's cues, as rows of the weights. The first four describe its shape, each together with its size.
cdef struct Cues:
    uint16_t counts  # its links and full stops
    uint16_t kind  # its tag
    uint16_t ending  # its last mark
    uint16_t signs  # the signs near its start
    uint16_t words[FIRST_WORDS]  # its first words; row 0 is padding, and weighs nothing


cdef struct Scores:
    float far  # the sum of the far weights around a block
    float near
    float text
    float lowest  # the lowest far score of one element around it
    float total  # far, near and text together


cdef enum:
    # The bits of `signs`.
    PRICE = 1
    COPYRIGHT = 2
    BAR = 4
    TIME = 8  # or a date in digits
    # The bits of `ending` that hold the last mark: its code in ASCII, or one of the two below.
    LAST_MARK = 127
    ELLIPSIS = 1
    NO_MARK = 64


cdef inline double belief(float score) noexcept nogil:
    """A sigmoid without `exp`, whose last digits differ from one machine to the next."""
    cdef float square = score * score
    return 0.5 + 0.5 * score / sqrt(3.0 + square)


cdef inline void read_cues(const Outline* outline, Cues* cues) noexcept nogil:
    cdef Py_ssize_t row, length, opening
    cdef uint32_t size, thirds_linked, tag
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        text, length = outline.text + block.start, block.stop - 1 - block.start
        opening = min(length, <Py_ssize_t>FIRST_BYTES)
        size, tag = _magnitude(block.words), outline.elements[block.element].tag
        thirds_linked = (3U * block.linked + block.words // 2) // <uint32_t>max(block.words, 1)
        cues[row].counts = 1 + size + 10 * thirds_linked + 40 * min(block.stops, 3)
        cues[row].kind = bucket_of(tag + 4 * (size // 2) + thirds_linked)
        cues[row].ending = 256 + _last_mark(text, length) + 128 * (size // 3) + 512 * (block.digits > 0)
        cues[row].signs = 2048 + signs_in(text, opening) + 16 * size
        if block.digits >= 3 and _has_time(text, opening):
            cues[row].signs += TIME
        _read_first_words(text, opening, cues[row].words)


cdef inline uint32_t _magnitude(int32_t count) noexcept nogil:
    """0, 1, 2, 3 for 3-4, 4 for 5-8 and so on, up to 9."""
    cdef uint32_t power, magnitude = count > 0
    for power in range(8):
        magnitude += count > (1 << power)
    return magnitude


cdef inline uint8_t signs_in(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """A price is $, £, ¥, or € and its neighbours in Unicode. Without branches, the compiler can use vectors."""
    cdef uint8_t before, byte, price = 0, copyright = 0, bar = 0
    cdef Py_ssize_t at
    for at in range(length):
        before, byte = text[at - 1], text[at]  # a NUL stands before each block
        price |= (byte == c'$') | (before == 0xE2) & (byte == 0x82)
        price |= (before == 0xC2) & ((byte == 0xA3) | (byte == 0xA5))
        copyright |= (before == 0xC2) & (byte == 0xA9)
        bar |= byte == c'|'
    return PRICE * price + COPYRIGHT * copyright + BAR * bar


cdef inline bint _has_time(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Whether it holds the like of `9:30`, or of the middle of `5.03.2011`, `2011-03-05` or `5/03/11`."""
    cdef uint32_t kinds = 0  # two bits for each of the last bytes: 1 for a digit, 2 for a colon, and 3 for - . /
    for at in range(length):
        kinds = kinds << 2 | (c'0' <= text[at] <= c'9') | (text[at] == c':') << 1 | (c'-' <= text[at] <= c'/') * 3
        if kinds & 0xFF == 0b01_10_01_01 or kinds & 0x3FF == 0b01_11_01_01_11:
            return True
    return False


cdef inline int _last_mark(const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """The punctuation that ends a block, as its like in ASCII, so that what one script teaches holds for the others."""
    cdef int last, tail = 0  # the last three bytes
    for at in range(max(length - 3, 0), length):
        tail = tail << 8 | text[at]
    if tail in (0x2E2E2E, 0xE280A6):  # three dots, and the same as one character
        return ELLIPSIS
    if tail in (0xE38082, 0xE0A5A4) or tail & 0xFFFF == 0xDB94:  # of Chinese, Hindi and Urdu
        return c'.'
    if tail in (0xE28099, 0xE2809C, 0xE2809D, 0xE3808D) or tail & 0xFFFF in (0xC2AB, 0xC2BB):
        return c'"'
    last = (tail & 0xFF) - 0x60 * (tail >> 8 == 0xEFBC)  # the wide forms of ASCII
    if c' ' < last < c'0' or c'9' < last < c'@':
        return last
    return NO_MARK


cdef inline void _read_first_words(const uint8_t* text, Py_ssize_t length, uint16_t* words) noexcept nogil:
    cdef Py_ssize_t at = 0, count = 0
    memset(words, 0, FIRST_WORDS * sizeof(uint16_t))
    while at < length and count < FIRST_WORDS:
        hashed = start_hash(WORD_SEED)
        while at < length and text[at] | 32 >= c'a':  # letters; digits change too often to say anything
            hashed = hash_byte(hashed, text[at])
            at += 1
        if hashed != start_hash(WORD_SEED):
            words[count] = bucket_of(hashed)
            count += 1
        at += 1


cdef inline int score_cues(
    Buffers* buffers, const Outline* outline, const Cues* cues, const Weight* weights, Scores* scores
) except -1 nogil:
    cdef Scores* around = <Scores*>take(buffers, outline.element_count, sizeof(Scores))
    cdef uint8_t* is_needed = <uint8_t*>take_zeros(buffers, outline.element_count, 1)  # most hold only frame
    memset(around, 0, sizeof(Scores))
    for row in range(outline.block_count):
        is_needed[outline.blocks[row].element] = True
    for row in range(outline.element_count - 1, 0, -1):
        is_needed[outline.elements[row].parent] |= is_needed[row]
    for row in range(1, outline.element_count):
        if is_needed[row]:
            element = &outline.elements[row]
            around[row] = _score_names(element, outline.names, weights, around[element.parent])
    for row in range(outline.block_count):
        own, own_cues = 0, <const uint16_t*>&cues[row]
        for cue in range(sizeof(Cues) // sizeof(uint16_t)):
            own += weights[own_cues[cue]].text
        scores[row] = around[outline.blocks[row].element]
        scores[row].text = own
        scores[row].total = own + scores[row].far + scores[row].near
    return 0


cdef inline Scores _score_names(
    const Element* element, const uint16_t* names, const Weight* weights, Scores around
) noexcept nogil:
    """Add an element's names to the scores of its parent."""
    cdef double far = 0, near = 0
    cdef double scale = 1 / sqrt(max(element.names_stop - element.names_start, 1))
    cdef Py_ssize_t name
    for name in range(element.names_start, element.names_stop):
        far += weights[names[name]].far
        near += weights[names[name]].near
    around.far = around.far + far * scale
    around.near = around.near * FADE + near * scale
    around.lowest = min(around.lowest, <float>(far * scale))
    return around
