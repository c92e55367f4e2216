"""Finding places in a run, which is a sorted array of entries in a mapped file."""

from libc.stdint cimport uint8_t, uint64_t

from lshdedup.vectors cimport eight_bytes


cdef struct Run:
    const uint8_t* data  # 8 bytes can be read at each entry
    Py_ssize_t size
    int width  # the bytes of an entry


cdef struct Range:
    Py_ssize_t start, stop


cdef inline uint64_t entry_at(Run run, Py_ssize_t at) noexcept nogil:
    return eight_bytes(run.data + at * run.width) & (~0ULL >> (64 - 8 * run.width))


cdef inline Py_ssize_t seek(Run run, Range within, uint64_t target, Py_ssize_t guess) noexcept nogil:
    """The first of these entries that is no less than the target, or their end. It is quick if the guess is near."""
    cdef Py_ssize_t low = guess, high = guess, step = 2, middle
    while low > within.start and entry_at(run, low - 1) >= target:
        low, high, step = max(within.start, low - step), low, step * 4
    while high < within.stop and entry_at(run, high) < target:
        low, high, step = high, min(within.stop, high + step), step * 4
    while low < high:
        middle = (low + high) // 2
        if entry_at(run, middle) < target:
            low = middle + 1
        else:
            high = middle
    return low


cdef inline int check_number(Py_ssize_t number, Py_ssize_t count) except -1 nogil:
    """For a number that was read from a file, and must name one of `count` rows."""
    return 0 if 0 <= number < count else _raise_damaged()


# A function with a `with gil` block in it would take the GIL on every call.
cdef inline int _raise_damaged() except -1 with gil:
    from lshdedup.errors import DamagedTablesError
    raise DamagedTablesError
