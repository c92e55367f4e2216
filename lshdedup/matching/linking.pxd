"""Join the pages of a bucket that are alike. `roots` is a forest: it holds for each place a lower one, or itself."""

from libc.stdint cimport int64_t

from lshdedup.matching.confirming cimport Matcher, confirm, is_candidate, twin_similarity
from lshdedup.matching.limits cimport LEADERS, TURNS, WINDOW
from lshdedup.matching.mains cimport estimate_of


cdef extern from *:
    const double SAME_LABEL "(1.0 / 1024)"  # added to an estimate. It is less than one step, so it only breaks ties


cdef struct Linker:
    Matcher matcher
    const int64_t* members  # the page at each place
    int64_t* roots
    # For each page and turn, its last verdict: 2 * (rival + 1), and 1 more if they are twins. Threads share these,
    # so each is one integer.
    int64_t* tried


cdef inline Py_ssize_t root_of(int64_t* roots, Py_ssize_t place) noexcept nogil:
    while roots[place] != place:
        roots[place] = roots[roots[place]]
        place = roots[place]
    return place


cdef inline void join(int64_t* roots, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    a, b = root_of(roots, a), root_of(roots, b)
    roots[max(a, b)] = min(a, b)


cdef inline double estimate_if_linkable(Linker* linker, Py_ssize_t place, Py_ssize_t other) noexcept nogil:
    """-1 if the pages at two places are joined already, or are not alike enough."""
    if root_of(linker.roots, other) == root_of(linker.roots, place):
        return -1
    cdef double estimate = estimate_of(&linker.matcher.mains, linker.members[place], linker.members[other])
    return estimate if is_candidate(&linker.matcher, linker.members[place], linker.members[other], estimate) else -1


cdef inline void link_small_bucket(Linker* linker, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """All pairs, on the estimate alone."""
    cdef Py_ssize_t place, other
    for place in range(start + 1, stop):
        for other in range(start, place):
            if estimate_if_linkable(linker, place, other) >= 0:
                join(linker.roots, place, other)


cdef inline void link_slice(Linker* linker, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
    """Each page tries its likeliest leader, and the likeliest in each half of its window."""
    cdef Py_ssize_t place, turn, followers = start + LEADERS, half = WINDOW // 2
    for place in range(start + 1, stop):
        link_likeliest(linker, place, 0, start, min(place, followers))
        for turn in range(1, TURNS):
            link_likeliest(linker, place, turn, max(followers, place - turn * half), place - (turn - 1) * half)


cdef inline void link_likeliest(
    Linker* linker, Py_ssize_t place, Py_ssize_t turn, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    """In a crowd, chance would link everything, so links are confirmed."""
    cdef Py_ssize_t other, likeliest = -1, page = linker.members[place]
    cdef double estimate, highest = 0
    for other in range(start, stop):
        estimate = estimate_if_linkable(linker, place, other)
        if estimate < 0:
            continue
        if linker.matcher.mains.profiles[page].label == linker.matcher.mains.profiles[linker.members[other]].label:
            estimate += SAME_LABEL
        if estimate > highest:
            likeliest, highest = other, estimate
    if likeliest >= 0 and are_twins(linker, page, linker.members[likeliest], turn):
        join(linker.roots, place, likeliest)


cdef inline bint are_twins(Linker* linker, Py_ssize_t page, Py_ssize_t rival, Py_ssize_t turn) noexcept nogil:
    cdef int64_t verdict = linker.tried[page * TURNS + turn]
    if verdict // 2 != rival + 1:
        verdict = 2 * (rival + 1) + (twin_similarity(confirm(&linker.matcher, page, rival)) > 0)
        linker.tried[page * TURNS + turn] = verdict
    return verdict % 2
