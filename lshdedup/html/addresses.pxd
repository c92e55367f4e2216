"""The hashes of addresses.pyx, for other extensions."""

from libc.stdint cimport uint32_t

from lshdedup.spans cimport Bytes


cdef uint32_t hash_address(Bytes address) noexcept nogil
cdef uint32_t hash_host(Bytes address) noexcept nogil
cdef uint32_t hash_bytes(Bytes text, uint32_t hashed) noexcept nogil
cdef bint is_file(Bytes address) noexcept nogil
