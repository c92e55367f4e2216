"""The two ways in which a lookup can fail: a damaged table, and a lack of memory."""

from libc.stdlib cimport realloc


cdef inline int check_number(Py_ssize_t number, Py_ssize_t count) except -1 nogil:
    """For a number that was read from a file, and must name one of `count` rows."""
    if not 0 <= number < count:
        with gil:
            from lshdedup.errors import DamagedTablesError
            raise DamagedTablesError
    return 0


cdef inline void* resized(void* items, Py_ssize_t count, size_t item_size) except NULL nogil:
    """Room for `count` items, in place of `items`, which may be NULL. After a MemoryError, `items` is still valid."""
    items = realloc(items, max(count, 1) * item_size)
    if items == NULL:
        with gil:
            raise MemoryError
    return items
