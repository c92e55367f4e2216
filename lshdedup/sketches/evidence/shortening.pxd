"""Evidence as an index stores it: of the words, only those of main, in three bytes each.

Its size and all that comes before the words are written in varints. A block's end and a symbol's place count from the
one before.
"""

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from lshdedup.sketches.evidence.page cimport (
    HEADER_VALUES, OWN, SHORTENED, BlockEnd, Header, Page, Symbol,
    chained, counts_fit, first_word, is_sound, open_page, short_word, words_in,
)
from lshdedup.spans cimport Bytes, byte_at
from lshdedup.vectors cimport eight_bytes


cdef enum:
    MOST_BYTES = 20  # that one value of the evidence can take
    WORD_BYTES = 3


cdef struct Reader:
    Bytes stored
    Py_ssize_t at  # beyond the end if the bytes were cut short


# Writing

cdef inline uint8_t* shorten_page(Page page, Py_ssize_t size, uint8_t* out) noexcept nogil:
    """Like the functions below, it returns where the next byte goes."""
    cdef BlockEnd end = BlockEnd(0, 0)
    cdef uint32_t place = 0
    out = put_varint(out, size)
    out = put_values(out, page.header, HEADER_VALUES)
    out = put_values(out, page.blocks, page.block_count)
    for at in range(page.block_count):
        out = put_varint(out, page.ends[at].symbols - end.symbols)
        out = put_varint(out, page.ends[at].words - end.words)
        end = page.ends[at]
    out = put_values(out, page.targets, page.target_count)
    for at in range(page.symbol_count):
        out = put_varint(out, page.symbols[at].place - place)
        out = put_varint(out, page.symbols[at].code)
        place = page.symbols[at].place
    for block in range(page.block_count):
        if page.blocks[block].role & OWN:
            for at in range(first_word(&page, block), page.ends[block].words):
                word = short_word(page.words[at])
                memcpy(out, &word, WORD_BYTES)
                out += WORD_BYTES
    return out


cdef inline uint8_t* put_varint(uint8_t* out, uint64_t value) noexcept nogil:
    """Seven bits in each byte, the lowest first."""
    while value >> 7:
        out[0] = value & 127 | 128
        out += 1
        value >>= 7
    out[0] = value
    return out + 1


cdef inline uint8_t* put_values(uint8_t* out, const void* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        out = put_varint(out, eight_bytes(<const uint8_t*>values + 8 * at))
    return out


cdef inline void put_stand_ins(Page page) noexcept nogil:
    """Shorten the words of main in place. Give each other block made-up words, which only an equal block shares."""
    cdef Py_ssize_t block, at
    for block in range(page.block_count):
        words = page.words + first_word(&page, block)
        for at in range(words_in(&page, block)):
            if not page.blocks[block].role & OWN:
                words[at] = chained(page.blocks[block].hash, at << 32)
            elif not page.header.flags & SHORTENED:
                words[at] = short_word(words[at])
    page.header.flags |= SHORTENED


# Reading. The bytes may be damaged in any way.

cdef inline bint restore_front(Reader* reader, int64_t* front, Py_ssize_t room, Py_ssize_t size) noexcept nogil:
    """Read all that comes before the words of a page of `size` values. Returns whether it fits and is sound."""
    cdef BlockEnd end = BlockEnd(0, 0)
    cdef uint32_t place = 0
    if room < HEADER_VALUES:
        return False
    take_values(reader, front, HEADER_VALUES)
    if not counts_fit(<Header*>front, room):
        return False
    cdef Page page = open_page(front, size)
    page.header.flags |= SHORTENED
    take_values(reader, page.blocks, page.block_count)
    for at in range(page.block_count):
        end.symbols += take_varint(reader)
        end.words += take_varint(reader)
        page.ends[at] = end
    take_values(reader, page.targets, page.target_count)
    for at in range(page.symbol_count):
        place += take_varint(reader)
        page.symbols[at] = Symbol(code=take_varint(reader), place=place)
    return is_sound(front, size)


cdef inline bint restore_words(Reader* reader, Page page) noexcept nogil:
    """Into zeros. Returns whether they take exactly the bytes that `restore_front` has left."""
    cdef Py_ssize_t block, at
    for block in range(page.block_count):
        if page.blocks[block].role & OWN:
            for at in range(first_word(&page, block), page.ends[block].words):
                if reader.at + WORD_BYTES > reader.stored.size:
                    return False
                memcpy(page.words + at, reader.stored.data + reader.at, WORD_BYTES)
                reader.at += WORD_BYTES
    return reader.at == reader.stored.size


cdef inline uint64_t take_varint(Reader* reader) noexcept nogil:
    cdef uint64_t byte = 128, value = 0
    cdef int shift = 0
    while byte & 128 and shift < 64:
        byte = byte_at(reader.stored, reader.at)
        value |= (byte & 127) << shift
        reader.at += 1
        shift += 7
    return value


cdef inline void take_values(Reader* reader, void* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(count):
        value = take_varint(reader)
        memcpy(<uint8_t*>values + 8 * at, &value, 8)
