"""Judge one pair of pages."""

from collections import namedtuple

from libc.stdint cimport int64_t

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict cimport judging
from lshdedup.matching.verdict.overlap cimport Overlap, find_overlap
from lshdedup.matching.verdict.workspace cimport Workspace, close_workspace, new_workspace
from lshdedup.sketches.evidence.page cimport Page, checked_page

Verdict = namedtuple("Verdict", ["similarity", "cross_checked", "rule"])  # as in judging.pxd


def judge(const int64_t[::1] first, const int64_t[::1] second, double threshold, bint cross_check):
    cdef Page one = checked_page(first, 0, len(first)), other = checked_page(second, 0, len(second))
    cdef Workspace space = new_workspace()
    cdef judging.Verdict verdict
    with nogil:
        verdict = judging.judge(&space, &one, &other, threshold, cross_check)
    close_workspace(&space)
    return Verdict(verdict.similarity, verdict.cross_checked, <int>verdict.rule)


def overlap(const int64_t[::1] first, const int64_t[::1] second):
    """The Jaccard similarity of two own texts, and the share of the first one's shingles that the second has."""
    cdef Page one = checked_page(first, 0, len(first)), other = checked_page(second, 0, len(second))
    cdef Workspace space = new_workspace()
    cdef Overlap found
    with nogil:
        found = find_overlap(&space, &one, &other, SHINGLE_SIZE)
    close_workspace(&space)
    return found.shared / found.distinct, <double>found.shared / max(found.in_first, 1)
