"""The constants that the remaining numba kernels read. This file goes with the last of them."""

NOTE_COLUMNS = 3
NOTE_KIND, NOTE_START, NOTE_STOP = range(NOTE_COLUMNS)
FACT_COLUMNS = 4
FACT_KIND, FACT_START, FACT_STOP, FACT_EVENT = range(FACT_COLUMNS)
WATCHED_FACT, PROPERTY_FACT, JSON_FACT = 1, 2, 4  # bits
MARK = 0
NOT_CHOSEN, IGNORED = -1, 5  # otherwise CHOSEN is a region
WATCHED = 6  # a mark that leaves CHOSEN alone
LT, GT, SLASH, QUOTE, EQUALS, SPACE, BANG, QUESTION, COLON, APOSTROPHE, CLOSING, COMMA = b"<>/\"= !?:'),"
HASH = ord("#")
