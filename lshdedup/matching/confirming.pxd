"""Which candidates are worth confirming, and whether they then reach the threshold."""

from libc.stdint cimport uint8_t

from lshdedup.matching.estimates cimport SHINGLE_SIZE, SIGNATURE_LENGTH, least_estimate
from lshdedup.matching.mains cimport Mains, estimate_of, evidence_size, open_mains, page_of
from lshdedup.matching.similarity cimport CORRECTED, EXACT
from lshdedup.matching.verdict.judging cimport CROSS_CHECK_GAIN, Verdict, judge
from lshdedup.matching.verdict.overlap cimport Overlap, Slot, find_overlap
from lshdedup.matching.verdict.rules cimport Rule
from lshdedup.matching.verdict.workspace cimport Workspace, new_workspace
from lshdedup.sketches.evidence.page cimport HTML, Page


cdef struct Matcher:
    Mains mains
    Mains revised  # see mains.py; without it, its count is 0
    double threshold
    double least_for_text  # the lowest estimate that is worth confirming between plain texts
    double least_for_html  # and if a page is HTML
    Workspace space
    bint is_lone_pair  # no third page makes a series of the two in hand. Until that is known, one is assumed


cdef struct Match:
    double similarity  # 0 if it is below the threshold
    uint8_t how  # it was found: EXACT and CORRECTED
    uint8_t rule  # that keeps the pair apart although it reaches the threshold, or 0


cdef inline double twin_similarity(Match match) noexcept nogil:
    """0 unless the pages are twins."""
    return 0 if match.rule else match.similarity


cdef inline Matcher new_matcher(arrays, double threshold, bint weak_candidates) except *:
    """Weak candidates are those that only a cross-check could accept. The caller closes the workspace."""
    cdef Mains mains = open_mains(arrays), revised = open_mains(arrays.revised or arrays)
    if arrays.revised is None:
        revised.count = 0
    cdef double least = least_estimate(threshold, mains.exact)
    cdef double weakest = min(least, threshold - CROSS_CHECK_GAIN) if weak_candidates and mains.cross_check else least
    return Matcher(mains, revised, threshold, least, weakest, new_workspace(), False)


cdef inline bint is_candidate(const Matcher* matcher, Py_ssize_t a, Py_ssize_t b, double estimate) noexcept nogil:
    cdef bint has_html = matcher.mains.profiles[a].is_html | matcher.mains.profiles[b].is_html
    return estimate >= (matcher.least_for_html if has_html else matcher.least_for_text)


cdef inline int level_of(double estimate) noexcept nogil:
    """From 0 to SIGNATURE_LENGTH."""
    return <int>(estimate * <double>SIGNATURE_LENGTH)


cdef inline bint may_beat(const Matcher* matcher, int level, double best) noexcept nogil:
    """Whether an estimate of this level may hide a similarity that reaches both the threshold and the best so far."""
    return (level + 1) / <double>SIGNATURE_LENGTH > least_estimate(max(best, matcher.threshold), matcher.mains.exact)


cdef inline Match confirm(Matcher* matcher, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """Equal bytes are twins even if two versions of the model have read them differently."""
    cdef const Mains* mains = &matcher.mains
    if mains.profiles[a].content != 0 and mains.profiles[a].content == mains.profiles[b].content:
        return Match(1, how_compared(mains, a), 0)
    if evidence_size(mains, a) == 0 or evidence_size(mains, b) == 0:
        return Match(similarity_without_evidence(matcher, a, b), how_compared(mains, a), 0)
    cdef Match second, match = compare_evidence(matcher, mains, a, b)
    if matcher.revised.count == 0 or twin_similarity(match) == 0:
        return match
    second = compare_evidence(matcher, &matcher.revised, a, b)
    return match if twin_similarity(second) else second


cdef inline Match compare_evidence(Matcher* matcher, const Mains* mains, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    cdef Page first = page_of(mains, a), second = page_of(mains, b)
    cdef bint cross_check = mains.cross_check and (first.header.flags | second.header.flags) & HTML != 0
    cdef double least = matcher.threshold if mains.exact else 0
    cdef Verdict verdict = Verdict(0, False, Rule.NONE, Slot(0, 0, 0))
    cdef Overlap overlap
    if mains.shingle == SHINGLE_SIZE:
        verdict = judge(&matcher.space, &first, &second, least, cross_check)
    else:  # no cross-check, since short shingles stand all over a page by chance
        overlap = find_overlap(&matcher.space, &first, &second, mains.shingle)
        verdict.similarity = overlap.shared / overlap.distinct
        if verdict.similarity >= least and not mains.words_only:
            verdict.rule = judge(&matcher.space, &first, &second, 0, False).rule
    cdef double similarity = verdict.similarity if mains.exact else estimate_of(mains, a, b)
    if similarity < matcher.threshold:
        return Match(0, 0, 0)
    cdef uint8_t how = how_compared(mains, a) | how_compared(mains, b) | (CORRECTED if verdict.cross_checked else 0)
    if mains.profiles[a].guard != mains.profiles[b].guard and verdict.rule in (Rule.NONE, Rule.SERIES):
        verdict.rule = Rule.THIN  # neither has text of its own, if only once its template is out
    cdef bint is_waived = mains.words_only or (verdict.rule == Rule.SERIES and matcher.is_lone_pair)
    return Match(similarity, how, 0 if is_waived else <uint8_t>verdict.rule)


cdef inline bint are_a_series(Matcher* matcher, Py_ssize_t a, Py_ssize_t b, Py_ssize_t third) noexcept nogil:
    """Whether each two of three pages differ in the same slot."""
    cdef const Mains* mains = &matcher.revised if matcher.revised.count else &matcher.mains
    cdef Page first = page_of(mains, a), second = page_of(mains, b), witness = page_of(mains, third)
    cdef Verdict one = judge(&matcher.space, &witness, &first, 0, False), other
    if one.rule != Rule.SERIES:
        return False
    other = judge(&matcher.space, &witness, &second, 0, False)
    cdef bint slots_meet = max(one.slot.start, other.slot.start) < min(one.slot.stop, other.slot.stop)
    return other.rule == Rule.SERIES and (slots_meet or one.slot.stop == 0 or other.slot.stop == 0)


cdef inline double similarity_without_evidence(const Matcher* matcher, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
    """Only a run that asked for estimates goes by them."""
    cdef const Mains* mains = &matcher.mains
    if mains.exact:
        return mains.profiles[a].text != 0 and mains.profiles[a].text == mains.profiles[b].text
    if mains.profiles[a].guard != mains.profiles[b].guard and not mains.words_only:
        return 0
    cdef double estimate = estimate_of(mains, a, b)
    return estimate if estimate >= matcher.threshold else 0


cdef inline uint8_t how_compared(const Mains* mains, Py_ssize_t page) noexcept nogil:
    return mains.profiles[page].how & (EXACT | CORRECTED if mains.exact else CORRECTED)
