"""Each block of a page as Markdown, packed with its place among the page's lists, quotes, tables and listings."""

import numpy as np

from lshdedup.markdown.languages import language_of
from lshdedup.markdown.typesetting import with_formulas
from lshdedup.tokens import CLASSES

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport uint8_t

from lshdedup.arrays cimport start_of
from lshdedup.html.outline cimport Block, Outline
from lshdedup.html.scanner cimport view_arrays
from lshdedup.markdown cimport forms
from lshdedup.markdown.escaping cimport Line
from lshdedup.markdown.inline cimport put, settle_styles, write_block
from lshdedup.markdown.places cimport Holder, Nesting, Place, find_places, place_of_block
from lshdedup.spans cimport Bytes, bytes_of

cdef const uint8_t[::1] class_of_point = CLASSES

PARAGRAPH, ROW, LISTING, BULLET, QUOTE = forms.PARAGRAPH, forms.ROW, forms.LISTING, forms.BULLET, forms.QUOTE
PLACE = np.dtype([("holder", np.int32), ("form", np.int32), ("group", np.int32)])
HOLDER = np.dtype([("outer", np.int32), ("marker", np.int32), ("in_list", np.int32)])


def markdown_pieces(bytes markup not None, scanned):
    """The numbers of places and holders, both tables, the pieces, and last the language of each listing."""
    cdef Outline outline
    cdef Bytes source = bytes_of(markup)
    arrays = with_formulas(markup, scanned)
    view_arrays(arrays, &outline)
    places, holders = np.empty(outline.block_count, PLACE), np.zeros(outline.element_count, HOLDER)
    nestings, styles = bytearray(outline.element_count * sizeof(Nesting)), arrays.styles.copy()
    cdef Place* place_rows = <Place*>start_of(places)
    cdef Holder* holder_rows = <Holder*>start_of(holders)
    cdef Nesting* nesting_rows = <Nesting*>start_of(nestings)
    cdef uint8_t* settled = <uint8_t*>start_of(styles)
    cdef Py_ssize_t holder_count, room, row
    with nogil:
        holder_count = find_places(source, &outline, nesting_rows, holder_rows)
        room = settle_styles(outline.text, settled, outline.text_size)
    outline.styles = settled

    text = PyByteArray_FromStringAndSize(NULL, room)
    cdef uint8_t* start = <uint8_t*>start_of(text)
    cdef uint8_t* out = start
    with nogil:
        for row in range(outline.block_count):
            place_rows[row] = place_of_block(nesting_rows[outline.blocks[row].element].place)
            out = write_piece(&outline, &outline.blocks[row], place_rows[row].form, out)
    counts = np.array([outline.block_count, holder_count], np.int32)
    languages = b" ".join([language_of(markup, arrays.elements, element) for element in listings_of(places)])
    return b"".join([counts, places, holders[:holder_count], memoryview(text)[:out - start], languages])


cdef list listings_of(places):
    return sorted(set(places["group"][places["form"] == LISTING].tolist()))


def unpacked(pieces):
    """The places, the holders, each block's piece, and the language of each listing by its group."""
    counts = np.frombuffer(pieces, np.int32, 2)
    places = np.frombuffer(pieces, PLACE, counts[0], counts.nbytes)
    holders = np.frombuffer(pieces, HOLDER, counts[1], counts.nbytes + places.nbytes)
    *texts, languages = pieces[counts.nbytes + places.nbytes + holders.nbytes:].split(bytes([forms.END]))
    return places, holders, texts, dict(zip(listings_of(places), languages.split(b" ")))


cdef uint8_t* write_piece(const Outline* outline, const Block* block, int form, uint8_t* out) noexcept nogil:
    cdef Line line
    cdef Py_ssize_t at
    line.text, line.styles = outline.text + block.start, outline.styles + block.start
    line.size, line.form = block.stop - 1 - block.start, form
    if form != forms.LISTING:
        return put(write_block(line, &class_of_point[0], out), forms.END, 1)
    for at in range(line.size):
        out[at] = line.text[at] if line.text[at] > forms.END else c' '
    return put(out + line.size, forms.END, 1)
