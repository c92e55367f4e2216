"""The limits that keep matching linear in time."""

cdef enum:
    CROWD = 128  # in a bucket of more pages than this, each is compared with only some of the others:
    LEADERS = 4  # the best-ranked, which are the likeliest canonicals,
    WINDOW = 16  # and so many before it in the order of `cut_crowd`
    TURNS = 3  # one for the leaders, and one for each half of the window
    MOST_CONFIRMED = 256  # candidates of one page; beyond that only the likeliest are confirmed
