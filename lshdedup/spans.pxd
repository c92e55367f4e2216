"""The checked view through which kernels read bytes that come from outside."""

from libc.stdint cimport uint8_t
from libc.string cimport memchr, memcmp, strlen


cdef struct Bytes:
    const uint8_t* data
    Py_ssize_t size


cdef struct Span:  # a part of some bytes
    Py_ssize_t start
    Py_ssize_t stop


cdef inline Bytes bytes_of(bytes content):
    """Valid for as long as `content` lives."""
    return Bytes(<const uint8_t*><const char*>content, len(content))


cdef inline uint8_t byte_at(Bytes text, Py_ssize_t at) noexcept nogil:
    """0 before the start and past the end."""
    return text.data[at] if <size_t>at < <size_t>text.size else 0


cdef inline Bytes part_of(Bytes text, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """The bytes from `start` to `stop`, as far as they exist."""
    start = min(max(start, 0), text.size)
    return Bytes(text.data + start, min(max(stop, start), text.size) - start)


cdef inline Py_ssize_t find_byte(Bytes text, uint8_t byte, Py_ssize_t at, Py_ssize_t stop) noexcept nogil:
    """The first place of `byte` from `at` on, or `stop` if there is none before that."""
    cdef Bytes part = part_of(text, at, stop)
    cdef const uint8_t* found = <const uint8_t*>memchr(part.data, byte, part.size)
    return found - text.data if found else stop


cdef inline bint has_at(Bytes text, Py_ssize_t at, const char* wanted) noexcept nogil:
    """Whether a string stands at this place."""
    cdef Py_ssize_t length = strlen(wanted)
    return 0 <= at <= text.size - length and memcmp(text.data + at, wanted, length) == 0
