"""The texts by which pages are compared: the arrays of mains.py, as kernels read them."""

from libc.stdint cimport int64_t, uint16_t, uint64_t

from lshdedup.matching.estimates cimport SIGNATURE_LENGTH, estimate
from lshdedup.sketches.evidence.page cimport HEADER_VALUES, Page, open_page


cdef extern from *:
    """static const int64_t NO_EVIDENCE[7] = {0};"""
    const int64_t NO_EVIDENCE[HEADER_VALUES]


cdef struct Profile:  # what is known of a page besides its signature and its evidence
    uint64_t key  # a hash of the words of its own text
    uint64_t words  # how many those are
    uint64_t guard  # 0, or for a page with next to no text a hash of the rest. Only pages with one guard meet
    uint64_t label  # a hash of its title, or 0
    uint64_t content  # the first 8 bytes of its SHA-256, or 0 in a run that meets no index
    uint64_t text  # see `text_key`, or 0 if no page that it may meet lacks evidence
    uint64_t is_html  # 1 only if it has evidence
    uint64_t how  # EXACT, and CORRECTED if a template changed its own text


cdef struct Mains:
    Py_ssize_t count
    const uint16_t* values  # SIGNATURE_LENGTH for each page
    Profile* profiles
    int64_t* evidence  # `Part.of_columns` has checked it
    const int64_t* offsets
    bint exact
    bint cross_check
    bint words_only
    Py_ssize_t shingle


cdef inline Mains open_mains(arrays) except *:
    """Valid for as long as the arrays live."""
    cdef const uint16_t[:, ::1] values = arrays.values
    cdef Profile[::1] profiles = arrays.profiles
    cdef int64_t[::1] evidence = arrays.evidence
    cdef const int64_t[::1] offsets = arrays.offsets
    cdef Py_ssize_t count = len(profiles)
    if len(values) != count or values.shape[1] != SIGNATURE_LENGTH or len(offsets) != count + 1:
        raise ValueError("Each page needs a signature, a profile and an offset.")
    if offsets[count] != len(evidence):
        raise ValueError("The offsets do not fit the evidence.")
    return Mains(
        count, &values[0, 0], &profiles[0], &evidence[0], &offsets[0],
        arrays.exact, arrays.cross_check, arrays.words_only, arrays.shingle,
    )


cdef inline int check_rows(const int64_t[::1] rows, Py_ssize_t count) except -1:
    cdef Py_ssize_t at
    for at in range(len(rows)):
        if not 0 <= rows[at] < count:
            raise IndexError(f"There is no row {rows[at]} among {count}.")
    return 0


cdef inline const uint16_t* values_of(const Mains* mains, Py_ssize_t row) noexcept nogil:
    return mains.values + row * SIGNATURE_LENGTH


cdef inline Py_ssize_t evidence_size(const Mains* mains, Py_ssize_t row) noexcept nogil:
    return mains.offsets[row + 1] - mains.offsets[row]


cdef inline Page page_of(const Mains* mains, Py_ssize_t row) noexcept nogil:
    """One without evidence has no blocks."""
    cdef Py_ssize_t size = evidence_size(mains, row)
    return open_page(mains.evidence + mains.offsets[row], size) if size else open_page(NO_EVIDENCE, HEADER_VALUES)


cdef inline double estimate_of(const Mains* mains, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef const Profile* first = &mains.profiles[a]
    cdef const Profile* second = &mains.profiles[b]
    cdef bint one_shingle_each = max(first.words, second.words) <= <uint64_t>mains.shingle
    return estimate(values_of(mains, a), values_of(mains, b), first.key == second.key, one_shingle_each)
