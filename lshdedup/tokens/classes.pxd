"""What a character is to a word. `tokens.CLASSES` holds one of these for each code point."""

cdef enum:
    SEPARATOR
    LETTER
    UNSPACED  # of a script without spaces, where each character counts as a word
    IGNORED  # invisible, and stands inside words

cdef enum:
    CODE_POINTS = 0x110000
