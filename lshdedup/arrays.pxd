"""What doors need to hand numpy's arrays to kernels."""

from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t


cdef inline void* start_of(array) except? NULL:
    """The memory of an array that the door made itself, for as long as that lives. It is quicker than a memoryview."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_WRITABLE)
    cdef void* start = view.buf
    PyBuffer_Release(&view)
    return start


cdef inline check_offsets(const int64_t[::1] offsets, Py_ssize_t size):
    """Offsets must start at 0, never fall, and end within the `size` values that they part."""
    cdef Py_ssize_t count = offsets.shape[0], at
    cdef bint fits = count > 0 and offsets[0] == 0 and offsets[count - 1] <= size
    for at in range(1, count):
        fits &= offsets[at - 1] <= offsets[at]
    if not fits:
        raise ValueError("The offsets do not fit their array.")
