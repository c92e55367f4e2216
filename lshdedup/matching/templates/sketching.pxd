"""The MinHash of a page's frame, and how many pages have a like one."""

from libc.stdint cimport UINT32_MAX, int64_t, uint32_t

from lshdedup.sketches.evidence.page cimport Page, block_key, is_frame_text


cdef enum:
    FRAME_VALUES = 16  # in the MinHash of a frame
    END_BLOCKS = 32  # a frame is known by its first and last blocks, since comments and teasers lie between
    AGREEING_VALUES = 6  # two frames are alike from here on; one key may agree by a common word such as "Home"
    WITNESSES = 16  # a page is compared with so many of those that share a key


cdef inline void sketch_frame(const Page* page, const uint32_t* multipliers, uint32_t* sketch) noexcept nogil:
    """All zeros for a page without a frame."""
    cdef uint32_t least[FRAME_VALUES]
    cdef int column
    for column in range(FRAME_VALUES):
        least[column] = UINT32_MAX
    cdef Py_ssize_t taken = sketch_end(page, 1, 1, multipliers, least)
    if taken == END_BLOCKS:
        sketch_end(page, page.block_count - 1, -1, multipliers, least)
    for column in range(FRAME_VALUES):
        sketch[column] = least[column] if taken else 0


cdef inline Py_ssize_t sketch_end(
    const Page* page, Py_ssize_t block, int step, const uint32_t* multipliers, uint32_t* least
) noexcept nogil:
    """Returns how many blocks it took."""
    cdef Py_ssize_t taken = 0
    cdef uint32_t hashed
    cdef int column
    while 0 < block < page.block_count and taken < END_BLOCKS:
        if is_frame_text(page, block):
            hashed = <uint32_t>block_key(page.blocks[block])
            for column in range(FRAME_VALUES):
                least[column] = min(least[column], <uint32_t>(hashed * multipliers[column]))
            taken += 1
        block += step
    return taken


cdef inline void count_support(
    const uint32_t* sketches, const int64_t* pages, Py_ssize_t count, uint32_t* supports
) noexcept nogil:
    """For some pages that share a key."""
    cdef Py_ssize_t at, witness, alike, witnesses = min(count, <Py_ssize_t>WITNESSES)
    for at in range(count):
        alike = 0
        for witness in range(witnesses):
            alike += are_alike(sketches + pages[at] * FRAME_VALUES, sketches + pages[witness] * FRAME_VALUES)
        # In a small bucket a page is its own witness. Where most of a large one agree, all its pages count.
        supports[pages[at]] = count - 1 if 2 * alike > witnesses else max(0, alike - 1)


cdef inline bint are_alike(const uint32_t* sketch, const uint32_t* other) noexcept nogil:
    cdef int column, agreeing = 0
    for column in range(FRAME_VALUES):
        agreeing += sketch[column] == other[column]
    return agreeing >= AGREEING_VALUES
