# cython: infer_types=True
"""The pass that decides: in rank order, a page is a duplicate of the most similar page already kept."""

from libc.stdint cimport int64_t, uint8_t
from libc.stdlib cimport qsort

from lshdedup.matching.confirming cimport (
    Match, Matcher, are_a_series, confirm, how_compared, is_candidate, level_of, may_beat, twin_similarity,
)
from lshdedup.matching.estimates cimport SIGNATURE_LENGTH, equal_values
from lshdedup.matching.mains cimport Mains, estimate_of, values_of
from lshdedup.matching.verdict.rules cimport Rule


cdef enum:
    MOST_CONFIRMED = 256  # candidates of one page; beyond that only the likeliest are confirmed
    MOST_CROSS_CHECKED = 4  # a page with fewer likely candidates also tries those that only a cross-check could accept
    MOST_WITNESSES = 64  # among more pages that are alike, two that differ in one slot are taken for a series


cdef struct Matches:  # the arrays of `Matches` in mains.py
    int64_t* partner
    double* similarity
    uint8_t* how
    uint8_t* rule
    int64_t* runner_up
    uint8_t* partial


cdef struct Memberships:
    const int64_t* members
    const int64_t* offsets  # (groups + 1) into those, and into `kept`
    int64_t* starts  # (pages + 2): the groups of page p are groups_of[starts[p] : starts[p + 1]]
    int64_t* groups_of
    int64_t* kept  # the ranks of each group's kept pages, from its offset
    int64_t* kept_ends  # (groups) where those end so far


cdef packed struct Candidate:
    int64_t rank
    uint8_t level  # of its estimate


cdef struct Best:  # a page's twin or, while it has none, its lookalike
    int64_t page  # or -1
    int64_t rank  # the lower wins a tie
    Match match


cdef struct Pass:
    Matcher matcher
    const int64_t* order  # the page of each rank
    const int64_t* originals
    Memberships groups
    Matches matches
    int64_t* seen_by  # for each rank, 1 + the last rank that had it as a candidate
    int64_t* asked_in  # for each page, the last search for a witness that tried it, since groups overlap
    Py_ssize_t searches
    Candidate* candidates  # of the page in hand
    Py_ssize_t candidate_count
    Best confirmed[MOST_CONFIRMED]  # those that reached the threshold
    Py_ssize_t confirmed_count


cdef inline void list_groups_of_pages(Memberships groups, Py_ssize_t group_count, Py_ssize_t page_count) noexcept nogil:
    """A counting sort, into `starts` that are zeros."""
    for place in range(groups.offsets[group_count]):
        groups.starts[groups.members[place] + 2] += 1
    for page in range(2, page_count + 2):
        groups.starts[page] += groups.starts[page - 1]
    for group in range(group_count):
        for place in range(groups.offsets[group], groups.offsets[group + 1]):
            groups.groups_of[groups.starts[groups.members[place] + 1]] = group
            groups.starts[groups.members[place] + 1] += 1


cdef inline void decide_page(Pass* state, Py_ssize_t rank, bint is_pinned) noexcept nogil:
    cdef const Mains* mains = &state.matcher.mains
    cdef Matches matches = state.matches
    cdef Py_ssize_t page = state.order[rank], original = state.originals[page]
    if original != page and equal_values(values_of(mains, page), values_of(mains, original)) < SIGNATURE_LENGTH:
        return  # no copy after all: among billions of pages, two 64-bit keys may collide
    cdef Best best = Best(page=-1, rank=-1, match=match_of(matches, page))  # what was found elsewhere
    state.confirmed_count = 0
    if not is_pinned and original != page and twin_similarity(match_of(matches, original)) == 0:
        best.page, best.match = original, Match(1.0, how_compared(mains, page), 0)
    elif not is_pinned:
        gather_candidates(state, rank)
        confirm_candidates(state, page, &best)

    if best.page >= 0:
        set_partner(matches, page, best.page, best.match)
    if twin_similarity(best.match) == 0:
        keep(state.groups, page, rank)
        tell_lookalikes(state, page)
    elif best.page >= 0 and matches.runner_up[best.page] < 0:
        matches.runner_up[best.page] = page


cdef inline Match match_of(Matches matches, Py_ssize_t page) noexcept nogil:
    return Match(matches.similarity[page], matches.how[page], matches.rule[page])


cdef inline void set_partner(Matches matches, Py_ssize_t page, Py_ssize_t partner, Match match) noexcept nogil:
    matches.partner[page], matches.similarity[page] = partner, match.similarity
    matches.how[page], matches.rule[page] = match.how, match.rule


cdef inline void tell_lookalikes(Pass* state, Py_ssize_t page) noexcept nogil:
    """A page that is kept may be the closest lookalike of those that it was kept apart from."""
    cdef Best other
    for at in range(state.confirmed_count):
        other = state.confirmed[at]
        if other.match.similarity > state.matches.similarity[other.page]:
            set_partner(state.matches, other.page, page, other.match)


cdef inline void keep(Memberships groups, Py_ssize_t page, Py_ssize_t rank) noexcept nogil:
    for at in range(groups.starts[page], groups.starts[page + 1]):
        group = groups.groups_of[at]
        groups.kept[groups.kept_ends[group]] = rank
        groups.kept_ends[group] += 1


cdef inline void gather_candidates(Pass* state, Py_ssize_t rank) noexcept nogil:
    """The kept pages of a page's groups whose estimate is high enough, each once and the likeliest first."""
    cdef Memberships groups = state.groups
    cdef Py_ssize_t at, group, place, other, page = state.order[rank], original = state.originals[page]
    state.candidate_count = 0
    for at in range(groups.starts[original], groups.starts[original + 1]):
        group = groups.groups_of[at]
        for place in range(groups.offsets[group], groups.kept_ends[group]):
            other = groups.kept[place]
            if state.seen_by[other] == rank + 1:
                continue
            state.seen_by[other] = rank + 1
            estimate = estimate_of(&state.matcher.mains, page, state.order[other])
            if is_candidate(&state.matcher, page, state.order[other], estimate):
                state.candidates[state.candidate_count] = Candidate(other, level_of(estimate))
                state.candidate_count += 1
    qsort(state.candidates, state.candidate_count, sizeof(Candidate), likelier_first)


cdef inline int likelier_first(const void* first, const void* second) noexcept nogil:
    """By level and then by rank, so that nothing depends on the order of the groups."""
    cdef Candidate one = (<const Candidate*>first)[0], other = (<const Candidate*>second)[0]
    return other.level - one.level or (one.rank > other.rank) - (one.rank < other.rank)


cdef inline void confirm_candidates(Pass* state, Py_ssize_t page, Best* best) noexcept nogil:
    """From the highest estimate down, until no lower one could beat the best so far."""
    cdef Best rival
    for at in range(state.candidate_count):
        if not may_beat(&state.matcher, state.candidates[at].level, twin_similarity(best.match)):
            if twin_similarity(best.match) > 0 or at >= MOST_CROSS_CHECKED:
                return
        elif at >= MOST_CONFIRMED:
            state.matches.partial[page] = True
            return
        rank = state.candidates[at].rank
        rival = Best(state.order[rank], rank, confirm_in_groups(state, state.originals[page], state.order[rank]))
        challenge(rival, best)
        if rival.match.similarity > 0:
            state.confirmed[state.confirmed_count] = rival
            state.confirmed_count += 1


cdef inline Match confirm_in_groups(Pass* state, Py_ssize_t page, Py_ssize_t rival) noexcept nogil:
    cdef Match match = confirm(&state.matcher, page, rival)
    if match.rule != Rule.SERIES or has_witness(state, page, rival):
        return match
    if state.matcher.revised.count == 0:  # there is no second opinion to ask
        return Match(match.similarity, match.how, 0)
    state.matcher.is_lone_pair = True
    match = confirm(&state.matcher, page, rival)
    state.matcher.is_lone_pair = False
    return match


cdef inline bint has_witness(Pass* state, Py_ssize_t page, Py_ssize_t rival) noexcept nogil:
    """Whether a third page makes a series with the two: one of this page's groups, or its lookalike in an index."""
    cdef Memberships groups = state.groups
    if state.matches.rule[page] == Rule.SERIES and state.matches.partner[page] < 0:
        return True
    state.searches += 1
    state.asked_in[page] = state.asked_in[rival] = state.searches
    for at in range(groups.starts[page], groups.starts[page + 1]):
        group = groups.groups_of[at]
        if groups.offsets[group + 1] - groups.offsets[group] > MOST_WITNESSES:
            return True
        for place in range(groups.offsets[group], groups.offsets[group + 1]):
            third = groups.members[place]
            if state.asked_in[third] != state.searches and are_a_series(&state.matcher, page, rival, third):
                return True
            state.asked_in[third] = state.searches
    return False


cdef inline void challenge(Best challenger, Best* best) noexcept nogil:
    if challenger.match.similarity > 0 and beats(challenger, best[0]):
        best[0] = challenger


cdef inline bint beats(Best one, Best other) noexcept nogil:
    """A twin beats any lookalike. Then the more similar wins, and then the better-ranked."""
    if twin_similarity(one.match) != twin_similarity(other.match):
        return twin_similarity(one.match) > twin_similarity(other.match)
    if one.match.similarity != other.match.similarity:
        return one.match.similarity > other.match.similarity
    return one.rank < other.rank
