"""Judge one pair of pages."""

from collections import namedtuple
from enum import IntEnum

from libc.stdint cimport int64_t

from lshdedup.matching.verdict cimport judging, rules
from lshdedup.matching.verdict.overlap cimport Overlap, find_overlap
from lshdedup.matching.verdict.weights cimport MOST_PICTURES, PICTURE_WORDS
from lshdedup.matching.verdict.workspace cimport Workspace, close_workspace, make_room, new_workspace
from lshdedup.sketches.evidence.page cimport OWN, Page, checked_page, first_symbol
from lshdedup.tokens.symbols cimport TELLING


class Rule(IntEnum):
    NONE = rules.NONE
    SYMBOLS = rules.SYMBOLS
    REDIRECT = rules.REDIRECT
    HEADLINE = rules.HEADLINE
    TITLE = rules.TITLE
    OUTWEIGHED = rules.OUTWEIGHED
    DOUBT = rules.DOUBT
    OTHER_SITE = rules.OTHER_SITE


RULES = sorted(Rule)
Verdict = namedtuple("Verdict", ["similarity", "cross_checked", "rule"])  # as in judging.pxd
MOST_PICTURE_WORDS = MOST_PICTURES * PICTURE_WORDS


def judge(const int64_t[::1] first, const int64_t[::1] second, double threshold, bint cross_check):
    cdef Page one = checked_page(first, 0, len(first)), other = checked_page(second, 0, len(second))
    cdef Workspace space = new_workspace()
    cdef judging.Verdict verdict
    with nogil:
        verdict = judging.judge(&space, &one, &other, threshold, cross_check)
    close_workspace(&space)
    return Verdict(verdict.similarity, verdict.cross_checked, RULES[<int>verdict.rule])


def overlap(const int64_t[::1] first, const int64_t[::1] second):
    """The Jaccard similarity of two own texts, and the share of the first one's shingles that the second has."""
    cdef Page one = checked_page(first, 0, len(first)), other = checked_page(second, 0, len(second))
    cdef Workspace space = new_workspace()
    cdef Overlap found
    with nogil:
        if make_room(&space, &one, &other):
            found = find_overlap(&space, &one, &other)
    close_workspace(&space)
    return <double>found.shared / max(found.distinct, 1), <double>found.shared / max(found.in_first, 1)


def has_telling_symbols(const int64_t[::1] evidence):
    """Whether the own text has symbols without which its words mean something else."""
    cdef Page page = checked_page(evidence, 0, len(evidence))
    cdef Py_ssize_t block, at
    for block in range(page.block_count):
        for at in range(first_symbol(&page, block), page.ends[block].symbols):
            if page.blocks[block].role & OWN and page.symbols[at].code & TELLING:
                return True
    return False
