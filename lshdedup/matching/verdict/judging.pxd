"""The verdict on two pages: how similar they are, and which rule keeps them apart."""

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.differences cimport find_differences
from lshdedup.matching.verdict.overlap cimport (
    FIRST, SECOND, Overlap, Slot, count_seen, find_overlap, find_slot, have_other_symbols,
)
from lshdedup.matching.verdict.rules cimport Pair, Rule, first_rule, may_be_of_a_series
from lshdedup.matching.verdict.workspace cimport Workspace
from lshdedup.sketches.evidence.page cimport GUESS, HTML, LANGUAGE_SHIFT, SCRIPTED, SECTION_SHIFT, Header, Page


cdef extern from *:
    const double CROSS_CHECK_GAIN "0.3"  # the most that a cross-check may add to a similarity


cdef struct Verdict:
    double similarity  # of the own texts
    bint cross_checked  # it was raised by shingles of one text that are visible elsewhere on the other page
    Rule rule  # that keeps the pair apart. Below the threshold, not all are tried
    Slot slot  # if the rule is SERIES


cdef inline Verdict judge(
    Workspace* space, const Page* first, const Page* second, double threshold, bint cross_check
) noexcept nogil:
    """Whether the first page may be dropped for the second. Only REPLIES depends on their order."""
    cdef Overlap overlap = find_overlap(space, first, second, SHINGLE_SIZE)
    cdef Verdict verdict = Verdict(overlap.shared / overlap.distinct, False, Rule.NONE, Slot(0, 0, 0))
    if space.out_of_memory or verdict.similarity < threshold - (CROSS_CHECK_GAIN if cross_check else 0):
        return verdict

    cdef Py_ssize_t seen
    if have_other_symbols(space, overlap):  # before the cross-check changes who holds a shingle
        verdict.rule = Rule.SYMBOLS
    if verdict.similarity < threshold:
        seen = count_seen(space, overlap.shingles, first, FIRST)
        seen += count_seen(space, overlap.shingles, second, SECOND)
        verdict.similarity, verdict.cross_checked = (overlap.shared + seen) / overlap.distinct, seen > 0

    if verdict.rule or verdict.similarity < threshold:
        return verdict
    cdef Pair pair
    memset(&pair, 0, sizeof(pair))
    if first.block_count > 1 and second.block_count > 1:
        pair = describe_pair(space, first, second)
        verdict.rule = first_rule(&pair)
    elif not (first.header.flags | second.header.flags) & HTML:
        pair.slot = find_slot(space)
        verdict.rule = Rule.SERIES if may_be_of_a_series(&pair) else Rule.NONE
    verdict.slot = pair.slot
    return verdict


cdef inline Pair describe_pair(Workspace* space, const Page* first, const Page* second) noexcept nogil:
    """From the texts and the set that `find_overlap` made."""
    cdef const Header* a = first.header
    cdef const Header* b = second.header
    cdef Pair pair
    pair.slot = find_slot(space)
    pair.a = find_differences(space, first, second, space.first)
    pair.b = find_differences(space, second, first, space.second)
    pair.words = min(space.first.words, space.second.words)
    pair.show_the_same = a.digest == b.digest
    pair.headlines_agree = are_one_section(a, b) or a.headlines == b.headlines != 0
    pair.titles_differ = given_and_different(a.title, b.title)
    pair.title_letters_agree = a.title_letters == b.title_letters
    pair.languages_differ = given_and_different(language_of(a), language_of(b))
    pair.main_is_guess = (a.flags | b.flags) & GUESS != 0
    pair.both_html = a.flags & b.flags & HTML != 0
    pair.both_scripted = a.flags & b.flags & SCRIPTED != 0
    return pair


cdef inline bint are_one_section(const Header* a, const Header* b) noexcept nogil:
    """A bare number such as "3." is too common to tell, unless the headlines are in different scripts."""
    cdef int one = a.flags >> SECTION_SHIFT, other = b.flags >> SECTION_SHIFT
    cdef bint is_bare = one % 64 < 2
    return min(one, other) >= 64 and one ^ other == is_bare


cdef inline uint16_t language_of(const Header* header) noexcept nogil:
    return header.flags >> LANGUAGE_SHIFT


cdef inline bint given_and_different(uint64_t one, uint64_t other) noexcept nogil:
    return one != 0 and other != 0 and one != other
