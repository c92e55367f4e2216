"""The scanner, for other extensions. Python's way in is `scan`."""

from lshdedup.html.buffers cimport Buffers
from lshdedup.html.outline cimport Outline
from lshdedup.spans cimport Bytes


# The outline lies in the buffers until they are given back. Raises MemoryError, also for markup near 2 GB.
cdef int scan_into(Buffers* buffers, Bytes markup, Outline* outline) except -1 nogil

# A copy, as the Outline of outline.py.
cdef object arrays_of(const Outline* outline)
# The reverse, without a copy: `outline` is valid for as long as `arrays` lives.
cdef int view_arrays(object arrays, Outline* outline) except -1
