"""The verdict on two pages in a run with another size of shingle than the default."""

from lshdedup.matching.verdict.judging cimport Verdict, judge
from lshdedup.matching.verdict.overlap cimport Overlap, find_overlap_by
from lshdedup.matching.verdict.rules cimport Rule
from lshdedup.matching.verdict.workspace cimport Workspace, make_room
from lshdedup.sketches.evidence.page cimport Page


cdef inline Verdict judge_by(
    Workspace* space, const Page* first, const Page* second, double threshold, Py_ssize_t shingle_size, bint with_rules
) noexcept nogil:
    """Only the similarity changes. It gets no cross-check, since short shingles stand all over a page by chance."""
    cdef Verdict verdict = Verdict(0, False, Rule.NONE)
    if not make_room(space, first, second):
        return verdict
    cdef Overlap overlap = find_overlap_by(space, first, second, shingle_size)
    verdict.similarity = overlap.shared / <double>max(overlap.distinct, 1)
    if with_rules and verdict.similarity >= threshold:
        verdict.rule = judge(space, first, second, 0, False).rule
    return verdict
