# cython: infer_types=True
"""Link the pages of buckets, and choose each page's twin."""

import numpy as np

from libc.stdint cimport int64_t, uint8_t
from libc.string cimport memset

from lshdedup.arrays cimport check_offsets
from lshdedup.matching cimport greedy
from lshdedup.matching.confirming cimport (
    Matcher, confirm, is_candidate, level_of, may_beat, new_matcher, twin_similarity,
)
from lshdedup.matching.greedy cimport (
    Best, Candidate, Matches, Memberships, Pass, challenge, decide_page, list_groups_of_pages, match_of, set_partner,
)
from lshdedup.matching.mains cimport check_rows, estimate_of
from lshdedup.matching.verdict.workspace cimport close_workspace

MOST_CONFIRMED = greedy.MOST_CONFIRMED

cpdef enum:  # the limits that keep linking linear in time
    CROWD = 128  # in a bucket of more pages than this, each is compared with only some of the others:
    LEADERS = 4  # the best-ranked, which are the likeliest canonicals,
    WINDOW = 16  # and so many before it in the order of `cut_crowd`
    TURNS = 3  # one for the leaders, and one for each half of the window

cdef extern from *:
    const double SAME_LABEL "(1.0 / 1024)"  # added to an estimate. It is less than one step, so it only breaks ties


cdef struct Linker:
    Matcher matcher
    const int64_t* members  # the page at each place
    int64_t* roots  # a forest: for each place a lower one, or itself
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


def linked_roots(mains, const int64_t[::1] members, const int64_t[::1] offsets, double threshold, int64_t[::1] tried):
    """For each place in small buckets or, given `tried`, in slices of crowds: the first place that it is linked to."""
    cdef bint are_slices = tried is not None
    cdef Matcher matcher = new_matcher(mains, threshold, not are_slices)
    check_groups(members, offsets, matcher.mains.count)
    if are_slices and len(tried) != TURNS * matcher.mains.count:
        raise ValueError("Each page needs room for the verdict of each turn.")
    found = np.arange(len(members), dtype=np.int64)
    cdef int64_t[::1] roots = found
    cdef Linker linker = Linker(matcher, &members[0], &roots[0], NULL)
    if are_slices:
        linker.tried = &tried[0]
    with nogil:
        for bucket in range(len(offsets) - 1):
            if are_slices:
                link_slice(&linker, offsets[bucket], offsets[bucket + 1])
            else:
                link_small_bucket(&linker, offsets[bucket], offsets[bucket + 1])
    close_workspace(&linker.matcher.space)
    flatten(found)
    return found


def join_groups(const int64_t[::1] members, const int64_t[::1] offsets, int64_t[::1] roots):
    """Join the pages of each group in a forest, where `roots` (n) holds for each page a lower one or itself."""
    check_groups(members, offsets, len(roots))
    with nogil:
        for group in range(len(offsets) - 1):
            for place in range(offsets[group] + 1, offsets[group + 1]):
                join(&roots[0], members[offsets[group]], members[place])


def flatten(int64_t[::1] roots):
    """Make each page of such a forest name the lowest of its set."""
    with nogil:
        for place in range(len(roots)):
            roots[place] = roots[roots[place]]


def keep_or_drop(
    mains,
    const int64_t[::1] order,
    const int64_t[::1] originals,
    groups,
    double threshold,
    matches,
    scratch,
    Py_ssize_t pinned=0,
):
    """Fill in `matches` for the pages of `order`, of which the first `pinned` are kept whatever they resemble.

    `originals` (n) names each page's best-ranked exact copy, often itself. Only those are in `groups`, and only
    their evidence is read. A page whose similarity is already set has a partner elsewhere, and gets one here only if
    that is better. With a twin elsewhere it is never kept.
    """
    cdef const int64_t[::1] members = groups[0], offsets = groups[1]
    cdef Pass state
    memset(&state, 0, sizeof(state))
    state.matcher = new_matcher(mains, threshold, True)
    cdef Py_ssize_t rank, pages = state.matcher.mains.count
    if len(originals) != pages:
        raise ValueError("Each page needs an original.")
    check_rows(order, pages)
    check_rows(originals, pages)
    check_groups(members, offsets, pages)

    cdef int64_t[::1] starts = scratch.array(pages + 2, np.int64), seen_by = scratch.array(len(order), np.int64)
    cdef int64_t[::1] groups_of = scratch.array(len(members), np.int64), kept = scratch.array(len(members), np.int64)
    cdef int64_t[::1] kept_ends = np.array(offsets)
    cdef uint8_t[::1] candidates = scratch.array(len(order) * sizeof(Candidate), np.uint8)
    cdef int64_t[::1] asked_in = scratch.array(pages, np.int64)
    state.order, state.originals, state.matches = &order[0], &originals[0], open_matches(matches, pages)
    state.groups = Memberships(&members[0], &offsets[0], &starts[0], &groups_of[0], &kept[0], &kept_ends[0])
    state.seen_by, state.asked_in, state.candidates = &seen_by[0], &asked_in[0], <Candidate*>&candidates[0]
    with nogil:
        list_groups_of_pages(state.groups, len(offsets) - 1, pages)
        for rank in range(len(order)):
            decide_page(&state, rank, rank < pinned)
    close_workspace(&state.matcher.space)


def best_twins(
    mains,
    const int64_t[::1] ranks,
    const int64_t[::1] queries,
    const int64_t[::1] rivals,
    const double[::1] estimates,
    double threshold,
    matches,
):
    """Fill in `matches`, which has a row for each query, with its twin or lookalike as `keep_or_drop` would choose it.

    `mains` holds the kept pages, each with one of `ranks`, and then the queries. The other arrays list pairs.
    """
    cdef Matcher matcher = new_matcher(mains, threshold, False)
    cdef Py_ssize_t pair, query, rival, count = matcher.mains.count - len(ranks)
    cdef Best best
    if not len(queries) == len(rivals) == len(estimates):
        raise ValueError("Each pair needs a query, a rival and an estimate.")
    check_rows(queries, count)
    check_rows(rivals, len(ranks))
    cdef Matches found = open_matches(matches, count)
    with nogil:
        for pair in range(len(queries)):
            query, rival = queries[pair], rivals[pair]
            best.page, best.match = found.partner[query], match_of(found, query)
            if may_beat(&matcher, level_of(estimates[pair]), twin_similarity(best.match)):
                best.rank = ranks[best.page] if best.page >= 0 else -1
                challenge(Best(rival, ranks[rival], confirm(&matcher, len(ranks) + query, rival)), &best)
                set_partner(found, query, best.page, best.match)
    close_workspace(&matcher.space)


cdef Matches open_matches(arrays, Py_ssize_t pages) except *:
    cdef int64_t[::1] partner = arrays.partner, runner_up = arrays.runner_up
    cdef double[::1] similarity = arrays.similarity
    cdef uint8_t[::1] how = arrays.how, rule = arrays.rule, partial = arrays.partial.view(np.uint8)
    if any([len(column) != pages for column in arrays]):
        raise ValueError("Each page needs room for its match.")
    return Matches(&partner[0], &similarity[0], &how[0], &rule[0], &runner_up[0], &partial[0])


cdef int check_groups(const int64_t[::1] members, const int64_t[::1] offsets, Py_ssize_t pages) except -1:
    check_offsets(offsets, len(members))
    return check_rows(members, pages)
