"""Each element's place among the page's lists, quotes, tables and listings."""

from libc.stdint cimport int32_t
from libc.string cimport strlen

from lshdedup.html cimport vocabulary
from lshdedup.html.characters cimport is_digit
from lshdedup.html.outline cimport Element, Outline
from lshdedup.html.scanning.page cimport Span
from lshdedup.html.scanning.strings cimport contains, read_number, search, tag_at
from lshdedup.markdown.forms cimport BULLET, LISTING, QUOTE, ROW
from lshdedup.spans cimport Bytes

cdef enum:
    MOST_DEPTH = 12  # every line repeats the indentation of its holders, so deeper ones are not indented further

cdef struct Place:
    int32_t holder  # the row of the innermost holder around it
    int32_t form  # PARAGRAPH, a heading's level, ROW or LISTING
    int32_t group  # the element of the table or the listing that it is a part of, or 0

cdef struct Holder:  # a list's item or a quote; row 0 is the page
    int32_t outer  # the row of the holder around it
    int32_t marker  # an item's number, BULLET or QUOTE
    int32_t in_list  # the element of an item's list

cdef struct Nesting:  # what is known of an element
    Place place
    int32_t depth  # how many holders are around it
    int32_t in_list  # the element of the innermost list around it
    int32_t last_item  # of a list: the holder of its last item so far
    int32_t items  # of a list: how many it has
    int32_t next_number  # of a list
    int32_t step  # of a list: 1, or -1 if it is reversed


cdef inline int32_t find_places(
    Bytes markup, const Outline* outline, Nesting* nestings, Holder* holders
) noexcept nogil:
    """Both tables have a row of zeros for each element. Returns the number of holders."""
    cdef int32_t count = 1, row
    cdef const Element* element
    cdef Nesting* own
    cdef Nesting* parent
    cdef Nesting* of_list
    for row in range(1, outline.element_count):
        nestings[outline.elements[row].parent].items += outline.elements[row].kind & vocabulary.LIST_ITEM != 0
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        own, parent = &nestings[row], &nestings[element.parent]
        own.place, own.depth, own.in_list = parent.place, parent.depth, parent.in_list
        if parent.place.form == LISTING:
            continue
        if element.traits & vocabulary.PRE:
            own.place.form, own.place.group = LISTING, row
        elif element.kind & vocabulary.TABLE:
            own.place.group = row
        elif element.kind & vocabulary.ONE_LINE:
            own.place.form = ROW
        elif heading_level(element):
            own.place.form = heading_level(element)
        elif element.kind & vocabulary.LIST:
            own.in_list = row
            own.step = -1 if contains(markup, tag_at(markup, element.tag_start), b' reversed="') else 1
            own.next_number = number_in(markup, element, b' start="', own.items if own.step < 0 else 1)
            if parent.last_item:  # a list directly in a list is shown under the item before it
                own.place.holder, own.depth = parent.last_item, parent.depth + 1
        elif element.kind & (vocabulary.LIST_ITEM | vocabulary.BLOCKQUOTE) and parent.depth < MOST_DEPTH:
            holders[count] = Holder(parent.place.holder, QUOTE, 0)
            if element.kind & vocabulary.LIST_ITEM:
                holders[count].in_list = own.in_list
                of_list = &nestings[own.in_list]
                of_list.next_number = number_in(markup, element, b' value="', of_list.next_number)
                holders[count].marker = add_item(of_list, &outline.elements[own.in_list], count)
            own.place.holder, own.depth = count, parent.depth + 1
            count += 1
    return count


cdef inline int32_t heading_level(const Element* element) noexcept nogil:
    return element.kind >> vocabulary.LEVEL_SHIFT & 7


cdef inline int32_t number_in(
    Bytes markup, const Element* element, const char* attribute, int32_t default
) noexcept nogil:
    cdef Span tag = tag_at(markup, element.tag_start)
    cdef Py_ssize_t at = search(markup, tag.start, tag.stop, attribute) + strlen(attribute)
    return read_number(markup, Span(at, tag.stop)) if at < tag.stop and is_digit(markup.data[at]) else default


cdef inline int32_t add_item(Nesting* of_list, const Element* element, int32_t holder) noexcept nogil:
    """Returns the item's marker. For an item outside any list, `element` is the document."""
    if element.kind & vocabulary.LIST:
        of_list.last_item = holder
    cdef int32_t number = max(of_list.next_number, 0)  # Markdown has no negative ones
    of_list.next_number += of_list.step
    return number if element.kind & vocabulary.NUMBERED else BULLET


cdef inline Place place_of_block(Place place) noexcept nogil:
    """Given its element's. In a table, only a row is a part of the group."""
    if place.form != ROW and place.form != LISTING:
        place.group = 0
    return place
