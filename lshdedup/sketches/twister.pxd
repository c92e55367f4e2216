"""The Mersenne Twister (Matsumoto and Nishimura, 1998), from which datasketch draws its permutations.

It gives the numbers of `numpy.random.RandomState`, whose import would cost every process 15 ms.
"""

from libc.stdint cimport uint32_t


cdef enum:
    _STATE = 624
    _MIDDLE = 397


cdef inline void draw_numbers(uint32_t seed, uint32_t* numbers, Py_ssize_t count) noexcept nogil:
    cdef uint32_t[_STATE] state
    cdef uint32_t value
    cdef Py_ssize_t at
    state[0] = seed
    for at in range(1, _STATE):
        state[at] = 1812433253U * (state[at - 1] ^ state[at - 1] >> 30) + at
    for at in range(count):
        value = state[at % _STATE] & 0x80000000U | state[(at + 1) % _STATE] & 0x7FFFFFFFU
        value = state[(at + _MIDDLE) % _STATE] ^ value >> 1 ^ (0x9908B0DFU if value & 1 else 0)
        state[at % _STATE] = value
        value ^= value >> 11
        value ^= value << 7 & 0x9D2C5680U
        value ^= value << 15 & 0xEFC60000U
        numbers[at] = value ^ value >> 18
