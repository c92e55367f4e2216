"""Memory for the tables of one page, which the next page uses again."""

from libc.stdint cimport INT32_MAX
from libc.stdlib cimport free, malloc
from libc.string cimport memset


cdef enum:
    MOST_BUFFERS = 64  # more than one page takes


# All zeros at first. Each page takes its tables in about the same order, so each finds a buffer of about its size.
cdef struct Buffers:
    void* starts[MOST_BUFFERS]
    size_t sizes[MOST_BUFFERS]
    int taken  # how many are in use; setting it to 0 gives them all back


cdef inline void* take(Buffers* buffers, Py_ssize_t count, size_t item_size) except NULL nogil:
    """Room for so many items. Tables number their rows in 32 bits."""
    cdef size_t size = max(count, 1) * item_size
    cdef int slot = buffers.taken
    if slot == MOST_BUFFERS or count >= INT32_MAX:
        _out_of_memory()
    if buffers.sizes[slot] < size:
        free(buffers.starts[slot])
        buffers.sizes[slot] = 0
        buffers.starts[slot] = malloc(size)
        if buffers.starts[slot] == NULL:
            _out_of_memory()
        buffers.sizes[slot] = size
    buffers.taken += 1
    return buffers.starts[slot]


cdef inline int _out_of_memory() except -1 with gil:
    raise MemoryError


cdef inline void* take_zeros(Buffers* buffers, Py_ssize_t count, size_t item_size) except NULL nogil:
    return memset(take(buffers, count, item_size), 0, count * item_size)


cdef inline void free_buffers(Buffers* buffers) noexcept nogil:
    for slot in range(MOST_BUFFERS):
        free(buffers.starts[slot])
    memset(buffers, 0, sizeof(Buffers))
