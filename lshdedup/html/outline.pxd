"""A scanned page, as flat tables. Python sees each as a structured array with the same fields: see outline.py."""

from libc.stdint cimport int32_t, uint8_t, uint16_t


# Elements are in document order. Row 0 is the document, and inline elements have no row.
cdef struct Element:
    int32_t parent  # the row of the element around it
    int32_t traits  # bits such as HEADING and NAV
    int32_t within  # its own traits, and those of all elements around it
    int32_t says  # what its class and id suggest, as bits such as SAYS_NAV
    int32_t chosen  # the region that the user's selectors gave it, or NOT_CHOSEN
    int32_t names_start  # its part of the outline's names
    int32_t names_stop
    int32_t tag  # a hash of the tag's name
    int32_t kind  # bits such as LIST and ROW, which say how its text is written
    int32_t tag_start  # where its start tag stands in the markup


# A block is the visible text between two tags that are not inline.
cdef struct Block:
    int32_t element  # the row of the element that holds it
    int32_t start  # its part of the outline's text, with the NUL that ends it
    int32_t stop
    int32_t words
    int32_t linked  # words in links
    int32_t strong  # words in bold
    int32_t stops  # marks that end a sentence
    int32_t digits


# A target is something that the visible content points to.
cdef struct Target:
    int32_t kind  # such as LINK_TARGET
    int32_t block  # where it stands; outside any text this is the next block, so it may equal the number of blocks
    int32_t element  # the element that carries it, or the one around that if it is inline
    int32_t start  # its value in the markup, which is never empty and still holds entities
    int32_t stop


# A note is a piece of metadata.
cdef struct Note:
    int32_t kind  # such as IS_TITLE
    int32_t start  # its value in the markup
    int32_t stop


# A fact is an element that is watched or may give a price. None lies inside an ignored element.
cdef struct Fact:
    int32_t kind  # bits such as WATCHED_FACT
    int32_t start  # the whole element in the markup
    int32_t stop
    int32_t event  # the row of its start tag among the scanner's events


cdef struct Outline:
    Element* elements
    Py_ssize_t element_count  # at least 1
    Block* blocks
    Py_ssize_t block_count
    uint16_t* names  # the model's weight rows for each element's tag, classes, id and role
    Py_ssize_t name_count
    uint8_t* text  # a NUL, and then the blocks in UTF-8; a NUL inside a block is a line break
    uint8_t* styles  # for each byte of the text: BOLD, EMPHASIS, CODE, FORMULA or ADDED
    Py_ssize_t text_size
    Note* notes
    Py_ssize_t note_count
    Target* targets
    Py_ssize_t target_count
    Fact* facts
    Py_ssize_t fact_count
