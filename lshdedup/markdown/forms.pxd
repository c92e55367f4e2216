"""The numbers in a page's packed pieces, which joining.py reads too."""

# A block's form. Those from 1 to 6 are headings of that level.
cdef enum:
    PARAGRAPH = 0
    ROW = 7
    LISTING = 8

# The markers of holders, besides an item's number.
cdef enum:
    BULLET = -1
    QUOTE = -2

cdef enum:
    END = 1  # the byte after each piece; within one, a newline stands for a <br>, and a tab parts two cells
