"""The rules that keep two pages with much the same words apart. In doubt, they are not the same page."""

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.differences cimport PROSE_WORDS, Side
from lshdedup.matching.verdict.overlap cimport Overlap
from lshdedup.matching.verdict.weights cimport CAPTION_WORDS, MOST_PICTURES, PICTURE_WORDS


cdef enum Rule:
    NONE  # no rule keeps the pair apart
    SYMBOLS
    REDIRECT
    HEADLINE
    TITLE
    OUTWEIGHED
    DOUBT
    OTHER_SITE

cdef enum:
    POST_WORDS = 60  # so much prose is content, even with no headline of its own
    NEW_LEAD_WORDS = 30  # a site that reprints a story may give it a new headline and a lead, but no longer one
    NOTICE_WORDS = 150  # a shorter text cannot outweigh a title if scripts may show the rest
    EDITION_WORDS = 400  # pages that declare two languages over so long a text differ only in their translated names
    ITEM_WORDS = 20  # weighted; so many beside the text make another page of a listing, if the titles differ at all

cdef extern from *:
    # Of a word in a header, menu, aside or footer, whose teasers change from crawl to crawl.
    const double LANDMARK_WEIGHT "(1.0 / 16)"


cdef struct Pair:
    Side a  # what the first page has and the second lacks
    Side b  # and the other way round
    Py_ssize_t words  # of the shorter own text
    bint titles_differ  # both have a title, and not the same
    bint title_letters_agree  # but for words with digits, the titles are the same
    bint languages_differ  # both declare a language, and not the same
    bint main_is_guess  # on either page
    bint both_html
    bint both_scripted


cdef inline Rule first_rule(const Pair* pair) noexcept nogil:
    """Of those that need the layout of both pages, which are all but SYMBOLS."""
    if lead_elsewhere(pair):
        return REDIRECT
    if not (pair.a.shares_frame and pair.b.shares_frame):  # then all but the story differs, even for a reprint
        return OTHER_SITE if open_with_other_stories(pair) or may_hold_other_stories(pair) else NONE
    if have_other_headlines_and_content(pair):
        return HEADLINE
    if have_other_titles_and_items(pair) or have_other_titles_over_little(pair):
        return TITLE
    if differences_outweigh_text(pair) or each_has_a_post(pair):
        return OUTWEIGHED
    if content_may_lie_outside_main(pair):
        return DOUBT
    return NONE


# Rules for any two pages

cdef inline bint symbols_differ(Overlap overlap, Py_ssize_t conflicts) noexcept nogil:
    """They have other symbols between the same words, at least as often as they have other words."""
    cdef Py_ssize_t shingles_of_an_edit = 2 * SHINGLE_SIZE
    return conflicts > 0 and conflicts * shingles_of_an_edit >= overlap.distinct - overlap.shared


cdef inline bint lead_elsewhere(const Pair* pair) noexcept nogil:
    """They are redirects, or short notices with one link, to different addresses."""
    return pair.a.redirect and pair.b.redirect


# Rules for pages in different frames

cdef inline bint open_with_other_stories(const Pair* pair) noexcept nogil:
    """Each has its own headline or title, and opens with more than a lead of its own."""
    return is_renamed(pair) and min(opening_post(&pair.a), opening_post(&pair.b)) > NEW_LEAD_WORDS


cdef inline bint may_hold_other_stories(const Pair* pair) noexcept nogil:
    """Main is a guess, and each has much prose of its own beside it."""
    cdef Py_ssize_t prose = min(pair.a.prose, pair.b.prose)
    return pair.main_is_guess and prose >= POST_WORDS and 2 * prose >= pair.words


# Rules for pages in one frame

cdef inline bint have_other_headlines_and_content(const Pair* pair) noexcept nogil:
    """Under other headlines or titles, one has a sentence of its own, or each has anything at all."""
    if not is_renamed(pair) or are_editions(pair):
        return False
    return pair.a.sentences > 0 or pair.b.sentences > 0 or (has_anything(&pair.a) and has_anything(&pair.b))


cdef inline bint have_other_titles_and_items(const Pair* pair) noexcept nogil:
    """Their titles differ, if only in a number, and each has content or the items of a listing of its own."""
    if not (is_renamed(pair) or pair.titles_differ) or are_editions(pair):
        return False
    return each_has_content(pair) or min(pair.a.beside, pair.b.beside) >= <double>ITEM_WORDS


cdef inline bint have_other_titles_over_little(const Pair* pair) noexcept nogil:
    """Their headlines or titles differ, and the text that they share may not be the content."""
    if not is_renamed(pair) or are_editions(pair):
        return False
    return pair.main_is_guess or (may_be_notices(pair) and not share_name(pair))


cdef inline bint differences_outweigh_text(const Pair* pair) noexcept nogil:
    """What each has of its own weighs as much as the shorter text."""
    return min(weight_of(&pair.a), weight_of(&pair.b)) >= pair.words


cdef inline bint each_has_a_post(const Pair* pair) noexcept nogil:
    """Each has a text of its own that is more than an edited paragraph, a teaser or a comment."""
    return has_post(&pair.a) and has_post(&pair.b)


cdef inline bint content_may_lie_outside_main(const Pair* pair) noexcept nogil:
    """Main is a guess, and each has content of its own or one has a long passage."""
    if not pair.main_is_guess:
        return False
    return (each_has_content(pair) and not is_edit(pair)) or max(pair.a.passage, pair.b.passage) >= POST_WORDS


# What the rules ask of a pair

cdef inline bint share_name(const Pair* pair) noexcept nogil:
    return pair.a.shares_name and pair.b.shares_name


cdef inline bint is_renamed(const Pair* pair) noexcept nogil:
    """Whether they have other headlines or titles. Beside a shared headline, a number in a title may be a version."""
    cdef bint is_renumbered = pair.title_letters_agree and share_name(pair)
    return (pair.a.headline and pair.b.headline) or (pair.titles_differ and not is_renumbered)


cdef inline bint are_editions(const Pair* pair) noexcept nogil:
    """Whether they are one long text in the frames of two languages."""
    return pair.languages_differ and pair.words >= EDITION_WORDS and not each_has_media(pair)


cdef inline bint each_has_media(const Pair* pair) noexcept nogil:
    return pair.a.media > 0 and pair.b.media > 0


cdef inline bint each_has_content(const Pair* pair) noexcept nogil:
    return each_has_media(pair) or min(all_prose(&pair.a), all_prose(&pair.b)) >= PROSE_WORDS


cdef inline bint may_be_notices(const Pair* pair) noexcept nogil:
    """Whether their text may stand in for content that the markup does not show."""
    cdef bint is_short = pair.words < (NOTICE_WORDS if pair.both_scripted else <int>CAPTION_WORDS)
    return pair.both_html and (is_short or not (pair.a.titled or pair.b.titled))


cdef inline bint is_edit(const Pair* pair) noexcept nogil:
    """Whether both texts hold their headline, and all the prose that differs lies within them."""
    cdef bint differ_within = prose_beside(&pair.a) == 0 and prose_beside(&pair.b) == 0
    return pair.a.titled and pair.b.titled and differ_within and not each_has_media(pair)


# What the rules ask of one side

cdef inline bint has_anything(const Side* side) noexcept nogil:
    """Whether anything in or near main is its own besides the headline, if only a row of numbers or an icon."""
    return side.lines > 0 or side.under_headline > 0 or side.links > 0 or side.placeholders


cdef inline bint has_post(const Side* side) noexcept nogil:
    cdef Py_ssize_t passage = 0 if side.titled else side.passage  # a text under the headline is surely the content
    cdef bint is_long = side.post + max(side.prose_before, passage) >= POST_WORDS
    cdef Py_ssize_t shortest_passage = ITEM_WORDS if side.titled else 1
    cdef bint is_lone_passage = side.passage == prose_beside(side) and side.passage >= shortest_passage
    cdef bint fills_an_element = side.post_stands_apart and min(side.post, side.sentences) >= PROSE_WORDS
    return is_long or is_lone_passage or fills_an_element


cdef inline Py_ssize_t opening_post(const Side* side) noexcept nogil:
    return side.post if side.post_opens else 0


cdef inline Py_ssize_t prose_beside(const Side* side) noexcept nogil:
    return side.prose + side.named_prose


cdef inline Py_ssize_t all_prose(const Side* side) noexcept nogil:
    return side.post + prose_beside(side)


cdef inline double weight_of(const Side* side) noexcept nogil:
    cdef Py_ssize_t pictures = min(side.media, <Py_ssize_t>MOST_PICTURES)
    return side.changed + side.beside + LANDMARK_WEIGHT * side.in_landmarks + PICTURE_WORDS * pictures
