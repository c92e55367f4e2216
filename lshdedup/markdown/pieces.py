"""Each block of a page as Markdown, with its place among the page's lists, quotes, tables and listings."""

import numpy as np

from lshdedup.compiled import kernel
from lshdedup.html import blocks as b
from lshdedup.html import vocabulary as v
from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import Bytes, Table, signed
from lshdedup.markdown import inline
from lshdedup.markdown.typesetting import with_formulas
from lshdedup.tokens import CLASSES

END = 1  # the byte after each piece
# Columns of the places. A block's HOLDER is the innermost list item or quote around it, or 0. FORM is one of those
# in inline.py, or a heading's level. GROUP is the table or the listing that it is a part of, or 0.
COLUMNS = 3
HOLDER, FORM, GROUP = range(COLUMNS)
# Columns of the holders, of which row 0 is the page. MARKER is an item's number, BULLET or QUOTE.
OUTER, MARKER, LIST = range(COLUMNS)
BULLET, QUOTE = -1, -2
MOST_DEPTH = 12  # every line repeats the indentation of its holders, so deeper ones are not indented further


def markdown_pieces(markup: bytes, outline: Outline) -> bytes:
    """The numbers of places and holders, both tables, and then the pieces."""
    outline = with_formulas(markup, outline)
    elements, blocks = outline.elements, outline.blocks
    places, holders = np.empty((len(blocks), COLUMNS), np.int32), np.zeros((len(elements), COLUMNS), np.int32)
    count = _find_places(elements, blocks, places, holders)
    text = _write_pieces(outline.text, outline.styles.copy(), blocks, places, CLASSES)
    return b"".join([np.array([len(places), count], np.int32).data, places.tobytes(), holders[:count].data, text.data])


def unpacked(pieces: bytes) -> tuple[Table, Table, list[bytes]]:
    """The places, the holders and each block's piece."""
    blocks, holders = np.frombuffer(pieces, np.int32, 2).tolist()
    rows = np.frombuffer(pieces, np.int32, COLUMNS * (blocks + holders), 8).reshape(-1, COLUMNS)
    return rows[:blocks], rows[blocks:], pieces[8 + rows.nbytes :].split(bytes([END]))


@kernel
def _find_places(elements: Table, blocks: Table, places: Table, holders: Table) -> int:
    """Fill places [blocks, 3] and holders [elements, 3], and return the number of holders."""
    # For each element: its place, its depth and its list; and for a list, its last item and its next number.
    found = np.zeros((len(elements), COLUMNS + 4), np.int32)
    depth, in_list, last_item, next_number = COLUMNS, COLUMNS + 1, COLUMNS + 2, COLUMNS + 3
    count = 1
    for element in range(1, len(elements)):
        parent, kind = elements[element, b.PARENT], elements[element, b.KIND]
        for column in range(last_item):
            found[element, column] = found[parent, column]
        if found[parent, FORM] == inline.LISTING:
            continue
        if elements[element, b.TRAITS] & v.PRE:
            found[element, FORM], found[element, GROUP] = inline.LISTING, element
        elif kind & v.TABLE:
            found[element, GROUP] = element
        elif kind & v.ONE_LINE:
            found[element, FORM] = inline.ROW
        elif kind >> v.LEVEL_SHIFT & 7:
            found[element, FORM] = kind >> v.LEVEL_SHIFT & 7
        elif kind & v.LIST:
            found[element, in_list], found[element, next_number] = element, elements[element, b.NUMBER]
            if found[parent, last_item]:  # a list directly in a list is shown under the item before it
                found[element, HOLDER], found[element, depth] = found[parent, last_item], found[parent, depth] + 1
        elif kind & (v.LIST_ITEM | v.BLOCKQUOTE) and found[parent, depth] < MOST_DEPTH:
            holders[count, OUTER], holders[count, MARKER] = found[parent, HOLDER], QUOTE
            if kind & v.LIST_ITEM:
                owner = found[parent, in_list]
                holders[count, MARKER] = found[owner, next_number] if elements[owner, b.KIND] & v.NUMBERED else BULLET
                holders[count, LIST] = owner
                found[owner, last_item], found[owner, next_number] = count * (owner > 0), found[owner, next_number] + 1
            found[element, HOLDER], found[element, depth] = count, found[parent, depth] + 1
            count += 1
    for block in range(len(blocks)):
        for column in range(COLUMNS):
            places[block, column] = found[blocks[block, b.ELEMENT], column]
        if places[block, FORM] < inline.ROW:
            places[block, GROUP] = 0
    return count


@kernel
def _write_pieces(text: Bytes, styles: Bytes, blocks: Table, places: Table, classes: Bytes) -> Bytes:
    out = np.empty(inline.settle_styles(text, styles), np.uint8)
    size = signed(0)
    for block in range(len(blocks)):
        start, stop = signed(blocks[block, b.START]), signed(blocks[block, b.STOP]) - 1
        first, form = size, signed(places[block, FORM])
        if form == inline.LISTING:
            for at in range(start, stop):
                out[size], size = text[at], size + 1
        else:
            size = inline.write_block(text[start:stop], styles[start:stop], form, classes, out, size)
        for at in range(first, size):
            out[at] = inline.SPACE if out[at] <= END else out[at]
        out[size], size = END, size + 1
    return out[:size]
