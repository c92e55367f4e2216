"""The symbols between words that can change their meaning, as in `+5` and `-5`, `C++` and `C#`, or a table of ticks.

Punctuation, quotes, bullets and Markdown's marks are left out, and all dashes are one, since copies of a text differ in
those.
"""

cdef enum:
    BLOCK_END = 1  # the byte that may part a text into blocks

# An entry stands for the symbols of one gap, or for the end of a block. Its high half counts the words before it.
cdef enum:
    CODE = 0xFFF  # a hash of the symbols, or 0 if the gap has only tabs
    TELLING = 1 << 12  # the words mean something else without them, and not only with other symbols
    ENDS_BLOCK = 1 << 13
