"""The two ways in which a lookup can fail: a damaged table, and a lack of memory."""

from libc.stdlib cimport realloc


cdef inline int check_number(Py_ssize_t number, Py_ssize_t count) except -1 nogil:
    """For a number that was read from a file, and must name one of `count` rows."""
    return 0 if 0 <= number < count else _raise_damaged()


cdef inline void* resized(void* items, Py_ssize_t count, size_t item_size) except NULL nogil:
    """Room for `count` items, in place of `items`, which may be NULL. After a MemoryError, `items` is still valid."""
    items = realloc(items, max(count, 1) * item_size)
    if items == NULL:
        _raise_no_memory()
    return items


# A function with a `with gil` block in it would take the GIL on every call.
cdef inline int _raise_damaged() except -1 with gil:
    from lshdedup.errors import DamagedTablesError
    raise DamagedTablesError


cdef inline int _raise_no_memory() except -1 with gil:
    raise MemoryError
