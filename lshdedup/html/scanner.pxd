"""The scanner, for other extensions. Python's way in is `scan`."""

from lshdedup.html.outline cimport Outline
from lshdedup.spans cimport Bytes


cdef struct Scanner  # buffers that grow, and are used again from page to page; one thread at a time


cdef Scanner* new_scanner() except NULL
cdef void free_scanner(Scanner* scanner) noexcept nogil

# The outline lies in the scanner's buffers until its next scan. Raises MemoryError, also for markup near 2 GB.
cdef int scan_into(Scanner* scanner, Bytes markup, Outline* outline) except -1 nogil

# A copy, as the Outline of outline.py.
cdef object arrays_of(const Outline* outline)
# The reverse, without a copy: `outline` is valid for as long as `arrays` lives.
cdef int view_arrays(object arrays, Outline* outline) except -1
