"""Write a block's text and styles, and count its words and marks."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy

from lshdedup.html.characters cimport Character, is_alphanumeric, is_digit, is_wide_space, read_character, read_entity
from lshdedup.html.outline cimport Block
from lshdedup.html.scanning.page cimport TEXT, Event, Page
from lshdedup.tokens.classes cimport IGNORED, LETTER, UNSPACED
from lshdedup.vectors cimport WIDTH, bytes_among, bytes_between, count_bits, lowest_bit, trailing_zeros


cdef struct Writer:
    uint8_t* text  # has WIDTH bytes to spare at its end
    uint8_t* styles
    Py_ssize_t size  # never 0, since the text starts with a NUL
    Block block  # the one that is being written
    bint in_word  # the next letter starts no new word
    bint after_blank  # while a text is copied: the next blank is dropped


cdef inline uint8_t last_byte(const Writer* writer) noexcept nogil:
    return writer.text[writer.size - 1]


cdef inline void put(Writer* writer, uint8_t byte, uint8_t style) noexcept nogil:
    """Write a byte that is no part of a word."""
    writer.text[writer.size], writer.styles[writer.size] = byte, style
    writer.size += 1
    writer.in_word = False


cdef inline void put_space(Writer* writer) noexcept nogil:
    """Write a space, unless the text ends in a blank."""
    if last_byte(writer) > c" ":
        put(writer, c" ", 0)


cdef inline void put_closing(Writer* writer, const char* mark, uint8_t style) noexcept nogil:
    """Write a closing mark before the space that the text may end in."""
    cdef bint spaced = last_byte(writer) == c" "
    writer.size -= spaced
    while mark[0]:
        put(writer, mark[0], style)
        mark += 1
    if spaced:
        put(writer, c" ", 0)


cdef inline void lower_digits(Writer* writer, Py_ssize_t count) noexcept nogil:
    """Turn the last `count` digits into Unicode's subscripts, which are three bytes each."""
    if count > writer.block.digits or not is_digit(last_byte(writer)):
        return
    cdef Py_ssize_t start = writer.size - count, digit, at
    cdef uint8_t style = writer.styles[writer.size - 1]
    for digit in range(count - 1, -1, -1):
        at = start + 3 * digit
        writer.text[at + 2] = 0x80 | writer.text[start + digit] & 15
        writer.text[at], writer.text[at + 1] = 0xE2, 0x82
        writer.styles[at] = writer.styles[at + 1] = writer.styles[at + 2] = style
    writer.size = start + 3 * count
    writer.block.digits -= count


cdef inline void copy_byte(Writer* writer, uint8_t byte, bint collapses) noexcept nogil:
    """Copy an ASCII character."""
    cdef bint is_blank = collapses and byte in b"\0\t\n\v\f\r "
    cdef bint is_letter = is_alphanumeric(byte)
    writer.text[writer.size] = c" " if is_blank else byte
    writer.size += not (is_blank and writer.after_blank)
    writer.block.words += is_letter and not writer.in_word
    writer.block.stops += byte in b".!?"
    writer.block.digits += is_digit(byte)
    writer.in_word, writer.after_blank = is_letter, is_blank


cdef inline void copy_character(Writer* writer, const uint8_t* source, Character found, uint8_t kind) noexcept nogil:
    """Copy a character of several bytes, whose class is `kind`."""
    cdef int32_t offset
    for offset in range(found.length):
        writer.text[writer.size + offset] = source[offset]
    writer.size += found.length
    writer.after_blank = False
    if kind != IGNORED:
        writer.block.words += kind == UNSPACED or (kind == LETTER and not writer.in_word)
        writer.in_word = kind == LETTER
    if kind != LETTER:
        writer.block.stops += found.point in (0x3002, 0xFF01, 0xFF1F, 0x964, 0x61F, 0x6D4)


cdef inline Py_ssize_t copy_run(Writer* writer, const uint8_t* source, Py_ssize_t most, bint collapses) noexcept nogil:
    """Do what `copy_byte` does to a run of bytes that are all kept or all dropped. Reads WIDTH bytes.

    The run ends before an `&`, a byte above ASCII or the second of two blanks. Returns its length.
    """
    cdef uint64_t spaces = bytes_among(source, b" "), blanks = 0
    if collapses:
        blanks = spaces | bytes_between(source, c"\t", c"\r") | bytes_between(source, 0, 0)
    if blanks & 1 and writer.after_blank:
        writer.in_word = False
        return min(lowest_bit(~blanks), most)
    cdef uint64_t ends = bytes_between(source, 128, 255) | bytes_among(source, b"&") | blanks & blanks << 1
    cdef Py_ssize_t length = min(lowest_bit(ends), most)
    cdef uint64_t run = ~(<uint64_t>0) >> (WIDTH - length)
    cdef uint64_t digits = bytes_between(source, c"0", c"9") & run
    cdef uint64_t letters = digits | (bytes_between(source, c"A", c"Z") | bytes_between(source, c"a", c"z")) & run
    cdef uint64_t other_blanks = blanks & ~spaces & run
    writer.block.words += count_bits(letters & ~(letters << 1 | writer.in_word))
    writer.block.stops += count_bits(bytes_among(source, b".!?") & run)
    writer.block.digits += count_bits(digits)
    memcpy(writer.text + writer.size, source, WIDTH)
    while other_blanks:
        writer.text[writer.size + trailing_zeros(other_blanks)] = c" "
        other_blanks &= other_blanks - 1
    writer.size += length
    writer.in_word, writer.after_blank = letters >> (length - 1) & 1, blanks >> (length - 1) & 1
    return length


cdef inline void copy_text(
    Writer* writer, const Page* page, const Event* event, Py_ssize_t at, bint collapses
) noexcept nogil:
    """Copy a text from `at` on, without its styles. If it `collapses`, each stretch of blanks becomes one space."""
    cdef Writer local = writer[0]  # the compiler keeps this in registers, since no byte of the text can overwrite it
    cdef const uint8_t* markup = page.markup.data
    cdef Py_ssize_t stop = event.stop
    while at < stop:
        found = Character(markup[at], 1)
        if markup[at] >= 128:
            found = read_character(markup, at, stop)
            if collapses and is_wide_space(found.point):
                copy_byte(&local, c" ", collapses)
            else:
                copy_character(&local, markup + at, found, page.classes[found.point])
        elif markup[at] == c"&" or at + WIDTH > page.markup.size:
            if markup[at] == c"&" and event.type == TEXT:
                found = read_entity(markup, at, stop)
            copy_byte(&local, found.point, collapses)
        else:
            found.length = copy_run(&local, markup + at, stop - at, collapses)
        at += found.length
    writer[0] = local
