"""The MinHash of a page's frame, and how many pages have a like one."""

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memset

from lshdedup.sketches.evidence.page cimport Page, block_key, is_frame_text


cdef enum:
    FRAME_VALUES = 16  # in the MinHash of a frame
    END_BLOCKS = 32  # a frame is known by its first and last blocks, since comments and teasers lie between
    AGREEING_VALUES = 6  # two frames are alike from here on; one key may agree by a common word such as "Home"
    WITNESSES = 16  # a page is compared with so many of those that share a key


cdef inline void sketch_frame(const Page* page, const uint32_t* multipliers, uint32_t* sketch) noexcept nogil:
    """All zeros for a page without a frame."""
    cdef Py_ssize_t from_end, at, block, column, taken = 0
    cdef uint32_t hashed
    memset(sketch, 0xFF, FRAME_VALUES * sizeof(uint32_t))
    for from_end in range(2):
        taken = 0
        for at in range(1, page.block_count):
            block = page.block_count - at if from_end else at
            if is_frame_text(page, block):
                hashed, taken = <uint32_t>block_key(page.blocks[block]), taken + 1
                for column in range(FRAME_VALUES):
                    sketch[column] = min(sketch[column], <uint32_t>(hashed * multipliers[column]))
                if taken == END_BLOCKS:
                    break
        if taken < END_BLOCKS:
            break
    if taken == 0:
        memset(sketch, 0, FRAME_VALUES * sizeof(uint32_t))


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
