"""The check that keeps a lookup in a damaged table within its bounds."""


cdef inline int check_number(Py_ssize_t number, Py_ssize_t count) except -1 nogil:
    """For a number that was read from a file, and must name one of `count` rows."""
    return 0 if 0 <= number < count else _raise_damaged()


# A function with a `with gil` block in it would take the GIL on every call.
cdef inline int _raise_damaged() except -1 with gil:
    from lshdedup.errors import DamagedTablesError
    raise DamagedTablesError
