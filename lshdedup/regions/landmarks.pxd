"""What a page's landmarks, roles and names settle before the model sees it: which blocks may be main.

The model sees nothing of the FRAME blocks, so no change to them can move the edge of main.
"""

from libc.stdint cimport int32_t, uint8_t

from lshdedup.html.buffers cimport Buffers, take, take_zeros
from lshdedup.html.outline cimport Block, Element, Outline
from lshdedup.html.vocabulary cimport (
    ARTICLE, ASIDE, CERTAIN, FOOTER, FORM, H1, HEADER, HIDDEN, MAIN_LANDMARK, NAMED, NAV, NOTE, NOT_CHOSEN, SAYS_ADVERT,
    SAYS_ASIDE, SAYS_BOARD, SAYS_COMMENTS, SAYS_CONTENT, SAYS_FOOTER, SAYS_FORUM, SAYS_HEADER, SAYS_NAV, SECTION,
)
from lshdedup.regions cimport thresholds
from lshdedup.regions.roles cimport MAIN_REGION


# A block's standing.
cdef enum:
    FRAME
    CANDIDATE  # the model decides whether it is main
    KEPT  # it is main, but a low belief in it can make main a guess
    SURE_MAIN  # it is main, whatever the model believes

cdef enum:
    FRAME_LANDMARK = HEADER | NAV | ASIDE | FOOTER
    CONTENT_LANDMARK = MAIN_LANDMARK | ARTICLE


cdef struct Candidates:
    uint8_t* standings  # of each block
    bint to_judge  # the model has something to judge
    bint is_guess  # any main can only be a guess
    bint is_thread  # the page is one of a forum, so what it calls comments are replies
    bint may_be_thread  # it is one, or has a name that threads have


# What is known of an element from its content, and from the elements around it.
cdef struct Known:
    int32_t unlinked  # its words outside links
    int32_t holds  # H1 and MAIN_LANDMARK, if it holds such an element
    int32_t ordinary  # how many of its children are ordinary text
    bint has_words
    bint in_frame  # it or an element around it is frame
    int32_t said  # what its names and those around it suggest
    bint is_marked  # it or an element around it, below <main>, is named, hidden, a form or a footer


cdef inline int find_candidates(Buffers* buffers, const Outline* outline, Candidates* found) except -1 nogil:
    cdef Known* known = <Known*>take_zeros(buffers, outline.element_count, sizeof(Known))
    found.standings = <uint8_t*>take(buffers, outline.block_count, 1)
    found.to_judge = found.is_guess = False
    if not _follow_selectors(outline, found.standings):
        _sum_content(outline, known)
        _find_frame(outline, known)
        _find_thread(outline, known, found)
        _follow_landmarks(outline, known, found)
    return 0


cdef inline bint _follow_selectors(const Outline* outline, uint8_t* standings) noexcept nogil:
    """Whether the user's selectors chose main, which settles every block."""
    cdef bint is_chosen
    for row in range(outline.element_count):
        if outline.elements[row].chosen == MAIN_REGION:
            for block in range(outline.block_count):
                is_chosen = outline.elements[outline.blocks[block].element].chosen == MAIN_REGION
                standings[block] = SURE_MAIN if is_chosen else FRAME
            return True
    return False


cdef inline void _sum_content(const Outline* outline, Known* known) noexcept nogil:
    cdef bint is_paragraph
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        element = &outline.elements[block.element]
        parent = &outline.elements[element.parent]
        known[block.element].unlinked += block.words - block.linked
        known[block.element].holds |= element.within & H1
        known[block.element].has_words |= block.words > 0
        is_paragraph = block.words - block.linked >= thresholds.PARAGRAPH_WORDS and element.says == 0
        if is_paragraph and parent.traits & NAMED and not parent.within & CONTENT_LANDMARK:
            known[element.parent].ordinary += thresholds.FLOW_SIBLINGS  # one is enough to show running text
    for row in range(outline.element_count - 1, 0, -1):
        element = &outline.elements[row]
        known[row].holds |= element.traits & MAIN_LANDMARK
        known[element.parent].holds |= known[row].holds
        known[element.parent].unlinked += known[row].unlinked
        known[element.parent].has_words |= known[row].has_words
        if known[row].has_words and not element.traits & FRAME_LANDMARK:
            known[element.parent].ordinary += element.says == 0


cdef inline void _find_frame(const Outline* outline, Known* known) noexcept nogil:
    cdef int32_t around, says
    for row in range(1, outline.element_count):
        element = &outline.elements[row]
        parent, around = &known[element.parent], outline.elements[element.parent].within
        wraps = _wraps_content(element, around, &known[row], &known[0])
        is_frame = not wraps and _calls_itself_frame(element, around, parent.ordinary >= thresholds.FLOW_SIBLINGS)
        known[row].in_frame = parent.in_frame or is_frame or element.chosen != NOT_CHOSEN
        says = element.says
        if (parent.said | says) & SAYS_COMMENTS:  # a `thread` among comments does not make the page a forum
            says &= ~(SAYS_FORUM | SAYS_BOARD)
        known[row].said = parent.said | says
        if wraps:
            known[row].said &= SAYS_FORUM | SAYS_BOARD
        if not element.traits & MAIN_LANDMARK:
            known[row].is_marked = parent.is_marked or element.traits & (NAMED | HIDDEN | FORM | FOOTER) != 0


cdef inline bint _wraps_content(
    const Element* element, int32_t around, const Known* own, const Known* page
) noexcept nogil:
    """A wrapper around the content is not frame, be it an unclosed <header> or a <div class="right-sidebar">."""
    cdef bint is_outside_main, holds_article, holds_most
    if own.holds & MAIN_LANDMARK:
        return True
    is_outside_main = page.holds & MAIN_LANDMARK != 0 and not around & MAIN_LANDMARK
    holds_article = own.holds & H1 != 0 and own.unlinked >= thresholds.WRAPPER_WORDS and not is_outside_main
    if element.traits & FRAME_LANDMARK:
        return holds_article and own.unlinked > thresholds.WRAPPER_SHARE * page.unlinked
    holds_most = own.unlinked >= thresholds.ADVERT_WORDS and own.unlinked > page.unlinked // 2
    return holds_article or (holds_most and element.says & (SAYS_ADVERT << CERTAIN) != 0)


cdef inline bint _calls_itself_frame(const Element* element, int32_t around, bint in_flow) noexcept nogil:
    """`around` holds the traits of the elements around it."""
    cdef int32_t traits = element.traits, certain = element.says >> CERTAIN
    if traits & (NAV | ASIDE):
        return not traits & NOTE
    if traits & SECTION:  # its id is often made from its title, which may be anything
        certain = 0
    if certain & SAYS_ADVERT:
        return True
    if certain & SAYS_ASIDE:
        return not in_flow
    if around & CONTENT_LANDMARK:  # here a header or a footer is the article's own
        return False
    if traits & HEADER and around & SECTION:  # HTML gives it to the section, and not to the page
        return False
    return traits & (HEADER | FOOTER) != 0 or certain & (SAYS_HEADER | SAYS_NAV | SAYS_FOOTER) != 0


cdef inline void _find_thread(const Outline* outline, const Known* known, Candidates* found) noexcept nogil:
    """A forum's name must hold the first text, or be on navigation within it. Newspapers call their comments one."""
    cdef Py_ssize_t row, words_before = 0
    found.is_thread = found.may_be_thread = outline.elements[0].says & SAYS_BOARD != 0
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        element = &outline.elements[block.element]
        if known[block.element].in_frame:
            continue
        found.may_be_thread |= (known[block.element].said | element.says) & (SAYS_FORUM | SAYS_BOARD) != 0
        if block.words - block.linked >= thresholds.PARAGRAPH_WORDS:
            found.is_thread |= known[block.element].said & SAYS_BOARD != 0 and words_before < thresholds.WRAPPER_WORDS
            words_before += block.words - block.linked
        elif element.says & SAYS_BOARD and element.says & SAYS_NAV:
            found.is_thread |= outline.elements[element.parent].says & SAYS_CONTENT != 0


cdef inline void _follow_landmarks(const Outline* outline, const Known* known, Candidates* found) noexcept nogil:
    cdef Py_ssize_t main_words = _set_frame_aside(outline, known, found)
    cdef Py_ssize_t needed = max(main_words * thresholds.MISPLACED_MAIN_RATIO, <Py_ssize_t>thresholds.ARTICLE_WORDS)
    cdef bint main_is_misplaced = _longest_article_outside_main(outline, known) >= needed
    cdef Py_ssize_t block, row
    for block in range(outline.block_count):
        row = outline.blocks[block].element
        if main_words and not main_is_misplaced and found.standings[block] == CANDIDATE:
            found.standings[block] = _standing_by_main(&outline.elements[row], &known[row], main_words)
        found.to_judge |= found.standings[block] in (CANDIDATE, KEPT)
    cdef bint has_main = known[0].holds & MAIN_LANDMARK != 0 and not main_is_misplaced
    found.is_guess = main_words == 0 and (has_main or not found.to_judge)


cdef inline Py_ssize_t _set_frame_aside(const Outline* outline, const Known* known, Candidates* found) noexcept nogil:
    """Make each block FRAME or CANDIDATE. Returns the words of the candidates in <main>."""
    cdef bint is_comment
    cdef Py_ssize_t row, words_before = 0, main_words = 0
    for row in range(outline.block_count):
        block = &outline.blocks[row]
        said = known[block.element].said
        is_comment = said & (SAYS_COMMENTS << CERTAIN) != 0 and not (found.is_thread or said & SAYS_FORUM)
        if known[block.element].in_frame or (is_comment and words_before >= thresholds.ARTICLE_WORDS):
            found.standings[row] = FRAME
        else:
            found.standings[row] = CANDIDATE
            words_before += 0 if is_comment else block.words - block.linked
            main_words += block.words if outline.elements[block.element].within & MAIN_LANDMARK else 0
    return main_words


cdef inline int32_t _longest_article_outside_main(const Outline* outline, const Known* known) noexcept nogil:
    """The unlinked words of the largest thing like an article."""
    cdef int32_t traits, most = 0
    for row in range(outline.element_count):
        traits = outline.elements[row].within | known[row].holds
        if traits & (H1 | ARTICLE) and not traits & MAIN_LANDMARK:
            if not known[row].in_frame and not known[row].said & SAYS_HEADER:
                most = max(most, known[row].unlinked)
    return most


cdef inline uint8_t _standing_by_main(const Element* element, const Known* known, Py_ssize_t main_words) noexcept nogil:
    """For a candidate, on a page whose <main> can be trusted."""
    if not element.within & MAIN_LANDMARK:
        return FRAME
    if not known.is_marked:
        return SURE_MAIN
    if main_words <= thresholds.TINY_MAIN_WORDS and not known.said & (SAYS_NAV | SAYS_ASIDE | SAYS_COMMENTS):
        return KEPT
    return CANDIDATE
