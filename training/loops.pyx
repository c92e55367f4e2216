# distutils: extra_compile_args = -O3 -g0 -ffp-contract=off
# cython: boundscheck=False, wraparound=False, cdivision=True
"""The two loops of training that numpy is too slow for. They trust their arguments, which training makes itself."""

cimport cython
from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t

import numpy as np


cdef enum:  # the columns of the first stage's weights
    FAR
    NEAR
    TEXT


def histograms(
    const uint8_t[:, ::1] bins,  # [features, rows]
    const int64_t[::1] features,  # a multiple of four
    rows,  # a range
    const uint8_t[::1] leaf,  # of each row
    const int64_t[::1] pulls,
    int64_t[:, :, ::1] sums,  # in and out [features, leaves, bins]
):
    """Add the rows' pulls to their bins: for four features a pass, since additions to one histogram wait in line."""
    cdef Py_ssize_t start = rows.start, stop = rows.stop, first, row, each, cell
    cdef const uint8_t* columns[4]
    cdef int64_t* cells[4]
    cdef int64_t pull
    with nogil:
        for first in range(0, features.shape[0], 4):
            for each in range(4):
                columns[each], cells[each] = &bins[features[first + each], 0], &sums[first + each, 0, 0]
            for row in range(start, stop):
                cell, pull = leaf[row] * sums.shape[2], pulls[row]
                for each in range(4):
                    cells[each][cell + columns[each][row]] += pull


@cython.final
cdef class AdaGrad:
    """The first stage's weights while they are fitted. Each array is [rows, 3]."""

    cdef readonly object weights
    cdef float[:, ::1] values  # the same memory
    cdef const float[:, ::1] steps
    cdef float[:, ::1] slopes  # of the page in hand, and 0 between pages
    cdef float[:, ::1] squares  # the damping, plus the squares of all slopes so far
    cdef double fade

    def __cinit__(self, steps, damping, fade):
        self.values = self.weights = np.zeros_like(steps)
        self.steps, self.slopes, self.squares = steps, np.zeros_like(steps), np.full_like(steps, damping)
        self.fade = fade

    def step(
        self,
        const int32_t[:] parents,  # of each element
        const int32_t[:] name_starts,
        const int32_t[:] name_stops,
        const uint16_t[::1] names,
        const int32_t[:] holders,  # the element of each block
        const uint16_t[:, :] cues,
        const float[::1] errors,
    ):
        """Run the first stage backwards from each block's error, and move the weights that the page uses."""
        cdef double[:, ::1] below = np.zeros((parents.shape[0], 2))  # the errors in each element, as FAR and NEAR
        cdef Py_ssize_t block, cue, element, name, column
        cdef double scale
        for block in range(errors.shape[0]):
            below[holders[block], <int>FAR] += errors[block]
            below[holders[block], <int>NEAR] += errors[block]
            for cue in range(cues.shape[1]):
                self.slopes[cues[block, cue], <int>TEXT] += errors[block]
        for element in range(parents.shape[0] - 1, 0, -1):
            scale = sqrt(name_stops[element] - name_starts[element])
            for column in range(2):
                below[parents[element], column] += below[element, column] * (self.fade if column == NEAR else 1)
                for name in range(name_starts[element], name_stops[element]):
                    self.slopes[names[name], column] += below[element, column] / scale
        for name in range(names.shape[0]):
            self.move(names[name], FAR)
            self.move(names[name], NEAR)
        for block in range(errors.shape[0]):
            for cue in range(cues.shape[1]):
                self.move(cues[block, cue], TEXT)

    cdef void move(self, Py_ssize_t row, Py_ssize_t column) noexcept:
        cdef float slope = self.slopes[row, column]
        if slope:
            self.squares[row, column] += slope * slope
            self.values[row, column] -= self.steps[row, column] * slope / sqrtf(self.squares[row, column])
            self.slopes[row, column] = 0
