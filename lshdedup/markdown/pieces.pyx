"""Each block of a page as Markdown, with its place among the page's lists, quotes, tables and listings."""

import marshal

from lshdedup.markdown.scripted import language_of, with_formulas
from lshdedup.tokens import CLASSES

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, uint8_t
from libc.string cimport strlen

from lshdedup.arrays cimport start_of
from lshdedup.html cimport vocabulary
from lshdedup.html.characters cimport is_digit
from lshdedup.html.outline cimport Element, Outline
from lshdedup.html.scanner cimport view_arrays
from lshdedup.html.scanning.strings cimport contains, read_number, search, tag_at
from lshdedup.markdown cimport inline
from lshdedup.markdown.inline cimport Line, settle_styles, write_block
from lshdedup.spans cimport Bytes, Span, bytes_of

cdef const uint8_t[::1] class_of_point = CLASSES

PARAGRAPH, ROW, LISTING = inline.PARAGRAPH, inline.ROW, inline.LISTING

cpdef enum:  # the markers of holders, besides an item's number
    BULLET = -1
    QUOTE = -2

cdef enum:
    MOST_DEPTH = 12  # every line repeats the indentation of its holders, so deeper ones are not indented further

cdef struct Place:
    int32_t holder  # the row of the innermost holder around it
    int32_t form  # PARAGRAPH, a heading's level, ROW or LISTING
    int32_t group  # the element of the table or the listing that it is a part of, or 0

cdef struct Nesting:  # what is known of an element
    Place place
    int32_t depth  # how many holders are around it
    int32_t in_list  # the element of the innermost list around it
    int32_t last_item  # of a list: the holder of its last item so far
    int32_t items  # of a list: how many it has
    int32_t next_number  # of a list
    int32_t step  # of a list: 1, or -1 if it is reversed


def markdown_pieces(bytes markup not None, scanned):
    """Marshalled: each block's Place and piece, the holders, and the language of each listing by its group.

    Within a piece, a newline stands for a <br>, and a tab parts two cells.
    """
    cdef Outline outline
    arrays = with_formulas(markup, scanned)
    arrays = arrays._replace(styles=arrays.styles.copy())
    view_arrays(arrays, &outline)
    memory = bytearray(outline.element_count * sizeof(Nesting))
    nestings = <Nesting*>start_of(memory)
    holders = find_places(bytes_of(markup), &outline, nestings)
    room = PyByteArray_FromStringAndSize(NULL, settle_styles(outline.text, outline.styles, outline.text_size))
    out = <uint8_t*>start_of(room)
    cdef Line line
    places, pieces, languages = [], [], {}
    for block in outline.blocks[:outline.block_count]:
        place = nestings[block.element].place
        line.text, line.styles = outline.text + block.start, outline.styles + block.start
        line.size, line.form = block.stop - 1 - block.start, place.form
        if place.form == inline.LISTING:
            pieces.append(line.text[:line.size].replace(b"\0", b" ").replace(b"\1", b" "))
            if place.group not in languages:
                languages[place.group] = language_of(markup, arrays.elements, place.group)
        else:
            pieces.append(out[:write_block(line, &class_of_point[0], out) - out])
        is_grouped = place.form in (inline.ROW, inline.LISTING)  # in a table, only a row is a part of the group
        places.append((place.holder, place.form, place.group if is_grouped else 0))
    return marshal.dumps((places, pieces, holders, languages))


cdef list find_places(Bytes markup, const Outline* outline, Nesting* nestings):
    """Fill a row of zeros for each element. Returns the fields of each `Holder` of joining.py."""
    cdef int32_t row, level
    holders = [(0, 0, 0)]
    for row in range(1, outline.element_count):
        nestings[outline.elements[row].parent].items += outline.elements[row].kind & vocabulary.LIST_ITEM != 0
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        own, parent = &nestings[row], &nestings[element.parent]
        own.place, own.depth, own.in_list = parent.place, parent.depth, parent.in_list
        level = element.kind >> vocabulary.LEVEL_SHIFT & 7
        if parent.place.form == inline.LISTING:
            continue
        if element.traits & vocabulary.PRE:
            own.place.form, own.place.group = inline.LISTING, row
        elif element.kind & vocabulary.TABLE:
            own.place.group = row
        elif element.kind & vocabulary.ONE_LINE:
            own.place.form = inline.ROW
        elif level:
            own.place.form = level
        elif element.kind & vocabulary.LIST:
            own.in_list = row
            own.step = -1 if contains(markup, tag_at(markup, element.tag_start), b' reversed="') else 1
            own.next_number = number_in(markup, element, b' start="', own.items if own.step < 0 else 1)
            if parent.last_item:  # a list directly in a list is shown under the item before it
                own.place.holder, own.depth = parent.last_item, parent.depth + 1
        elif element.kind & (vocabulary.LIST_ITEM | vocabulary.BLOCKQUOTE) and parent.depth < MOST_DEPTH:
            own.place.holder, own.depth = len(holders), parent.depth + 1
            if element.kind & vocabulary.LIST_ITEM:
                marker = add_item(markup, outline, row, nestings)
                holders.append((parent.place.holder, marker, own.in_list))
            else:
                holders.append((parent.place.holder, <int>QUOTE, 0))
    return holders


cdef int32_t add_item(Bytes markup, const Outline* outline, Py_ssize_t row, Nesting* nestings) noexcept:
    """Returns the item's marker. For an item outside any list, the document stands in for one."""
    of_list, kind = &nestings[nestings[row].in_list], outline.elements[nestings[row].in_list].kind
    if kind & vocabulary.LIST:
        of_list.last_item = nestings[row].place.holder
    cdef int32_t number = number_in(markup, &outline.elements[row], b' value="', of_list.next_number)
    of_list.next_number = number + of_list.step
    return max(number, 0) if kind & vocabulary.NUMBERED else BULLET  # Markdown has no negative ones


cdef int32_t number_in(Bytes markup, const Element* element, const char* attribute, int32_t default) noexcept:
    cdef Span tag = tag_at(markup, element.tag_start)
    cdef Py_ssize_t at = search(markup, tag.start, tag.stop, attribute) + strlen(attribute)
    return read_number(markup, Span(at, tag.stop)) if at < tag.stop and is_digit(markup.data[at]) else default
