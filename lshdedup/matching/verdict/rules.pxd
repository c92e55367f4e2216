"""The rules that keep two pages with much the same words apart. In doubt, they are not the same page."""

from lshdedup.matching.verdict.differences cimport CAPTION_WORDS, SENTENCE_WORDS, Side
from lshdedup.matching.verdict.overlap cimport Slot
from lshdedup.sketches.evidence.page cimport LEAD_WORDS, PICTURE_WORDS, PROSE_WORDS, THIN_WORDS


cdef enum Rule:  # names.py has a sentence for each
    NONE
    SYMBOLS  # see overlap.pxd
    LINK
    HEADLINE
    TITLE
    PASSAGE
    UNSURE
    STORY
    THIN
    VARIANT
    REPLIES
    SERIES  # it holds only if a third page bears it out, which greedy.pxd looks for

cdef enum:
    POST_WORDS = 60  # so much prose is content, even with no headline of its own
    NEW_LEAD_WORDS = 30  # a site that reprints a story may give it a new headline and a lead, but no longer one
    NOTICE_WORDS = 150  # a shorter text cannot outweigh a title if scripts may show the rest
    EDITION_WORDS = 400  # pages that declare two languages over so long a text differ only in their translated names
    ITEM_WORDS = 20  # weighted; so many beside the text make another page of a listing, if the titles differ at all
    MOST_PICTURES = 8  # more pictures weigh no more
    TEXT_SLOT_WORDS = 4  # new words that fill a slot of a plain text
    PAGE_SLOT_WORDS = 10  # and of a page, whose dates and counters change from visit to visit

cdef extern from *:
    # Of a word in a header, menu, aside or footer, whose teasers change from crawl to crawl.
    const double LANDMARK_WEIGHT "(1.0 / 16)"


cdef struct Pair:
    Side a  # what the page that would be dropped has, and the other lacks
    Side b  # and the other way round
    Slot slot
    Py_ssize_t words  # of the shorter own text
    bint show_the_same  # in all their blocks and targets
    bint headlines_agree  # but for section numbers and dates of update; or in their section number, as translations do
    bint titles_differ  # both have a title, and not the same
    bint title_letters_agree  # but for words with digits, the titles are the same
    bint languages_differ  # both declare a language, and not the same
    bint main_is_guess  # on either page
    bint both_html
    bint both_scripted


cdef inline Rule first_rule(const Pair* pair) noexcept nogil:
    """For pages with a layout. Across frames all but the story differs even for a reprint, so few rules apply."""
    if lead_elsewhere(pair):
        return LINK
    if are_thin_and_differ(pair):
        return THIN
    if not (pair.a.shares_frame and pair.b.shares_frame):
        return STORY if tell_other_stories(pair) else NONE
    if have_other_headlines(pair):
        return HEADLINE
    if have_other_titles(pair):
        return TITLE
    if are_variants(pair):
        return VARIANT
    if have_own_passages(pair):
        return PASSAGE
    if differ_where_content_may_be(pair):
        return UNSURE
    if would_lose_replies(pair):
        return REPLIES
    return SERIES if may_be_of_a_series(pair) else NONE


# The rules

cdef inline bint lead_elsewhere(const Pair* pair) noexcept nogil:
    """The link of a notice may also differ by the folder of a language or of a version."""
    cdef bint are_versions = pair.languages_differ or (pair.titles_differ and not is_renamed(pair))
    cdef bint are_notices = pair.a.only_link and pair.b.only_link and not are_versions
    return are_notices or (pair.a.redirect and pair.b.redirect)


cdef inline bint are_thin_and_differ(const Pair* pair) noexcept nogil:
    return pair.words < THIN_WORDS and not pair.show_the_same


cdef inline bint tell_other_stories(const Pair* pair) noexcept nogil:
    """Each opens with more than a lead under its own headline, or has much prose beside a main that is a guess."""
    cdef Py_ssize_t opening = min(opening_post(&pair.a), opening_post(&pair.b)), prose = min(pair.a.prose, pair.b.prose)
    if is_renamed(pair) and opening > NEW_LEAD_WORDS and not pair.languages_differ:
        return True
    return pair.main_is_guess and prose >= POST_WORDS and 2 * prose >= pair.words


cdef inline bint have_other_headlines(const Pair* pair) noexcept nogil:
    """Where it is not sure that the headlines differ, something else must differ too."""
    if not is_renamed(pair) or are_editions(pair):
        return False
    cdef bint is_reworded = not pair.titles_differ and (pair.a.titles_the_page or pair.b.titles_the_page)
    if pair.a.sure_headline and pair.b.sure_headline and not (is_reworded or pair.languages_differ):
        return True
    return pair.a.sentences > 0 or pair.b.sentences > 0 or (has_anything(&pair.a) and has_anything(&pair.b))


cdef inline bint have_other_titles(const Pair* pair) noexcept nogil:
    """Each has content or the items of a listing of its own, or the text that they share may not be the content."""
    if not (is_renamed(pair) or pair.titles_differ) or are_editions(pair):
        return False
    if each_has_content(pair) or min(pair.a.beside, pair.b.beside) >= <double>ITEM_WORDS:
        return True
    return is_renamed(pair) and (pair.main_is_guess or (may_be_notices(pair) and not share_name(pair)))


cdef inline bint are_variants(const Pair* pair) noexcept nogil:
    """Each has two of these of its own: a price, a picture, and another line such as a model's."""
    cdef bint prices = pair.a.price and pair.b.price, lines = pair.a.label and pair.b.label
    return prices + lines + have_other_pictures(pair) >= 2


cdef inline bint have_own_passages(const Pair* pair) noexcept nogil:
    """What each has of its own is a post, or opens its text, or weighs as much as the shorter text."""
    cdef bint open_otherwise = pair.slot.start < LEAD_WORDS and pair.slot.new_words >= ITEM_WORDS
    cdef bint outweigh = min(weight_of(&pair.a), weight_of(&pair.b)) >= pair.words and not are_relinked(pair)
    return (has_post(&pair.a) and has_post(&pair.b)) or (open_otherwise and not pair.languages_differ) or outweigh


cdef inline bint differ_where_content_may_be(const Pair* pair) noexcept nogil:
    """Main is a guess, and each has content of its own or one has a long passage."""
    if not pair.main_is_guess or are_relinked(pair):
        return False
    return (each_has_content(pair) and not is_edit(pair)) or max(pair.a.passage, pair.b.passage) >= POST_WORDS


cdef inline bint would_lose_replies(const Pair* pair) noexcept nogil:
    """Only one has replies of its own. It may stand for the other, unless that one adds a sentence to their text."""
    cdef Py_ssize_t enough = max(min(<Py_ssize_t>POST_WORDS, pair.words // 4), 1)
    cdef bint adds_a_sentence = pair.a.sentences >= SENTENCE_WORDS and pair.b.sentences == 0
    if pair.a.replies >= enough:
        return pair.b.replies == 0
    return pair.b.replies >= enough and pair.a.replies == 0 and adds_a_sentence


cdef inline bint may_be_of_a_series(const Pair* pair) noexcept nogil:
    """Each has a picture of its own, or words of its own in one place."""
    cdef Py_ssize_t enough = PAGE_SLOT_WORDS if pair.both_html else <int>TEXT_SLOT_WORDS
    cdef bint lead_otherwise = pair.a.lead.hash != pair.b.lead.hash and pair.a.lead.host == pair.b.lead.host
    cdef bint show_the_same_media = pair.a.media == pair.b.media == 0  # as where each has the others among its teasers
    if have_other_pictures(pair) or (lead_otherwise and show_the_same_media):
        return True
    return pair.slot.new_words >= enough and not pair.languages_differ


# What the rules ask of a pair

cdef inline bint share_name(const Pair* pair) noexcept nogil:
    return pair.a.shares_name and pair.b.shares_name


cdef inline bint is_renamed(const Pair* pair) noexcept nogil:
    """Whether they have other headlines or titles. Beside a shared headline, a number in a title may be a version."""
    if pair.a.headline and pair.b.headline:
        return not pair.headlines_agree or not (pair.title_letters_agree or (pair.a.titled and pair.b.titled))
    return pair.titles_differ and not (pair.title_letters_agree and share_name(pair))


cdef inline bint are_editions(const Pair* pair) noexcept nogil:
    """Whether they are one text in the frames of two languages: a long one, or one under its own headline."""
    cdef bint is_one_text = pair.words >= EDITION_WORDS or (pair.headlines_agree and share_name(pair))
    return pair.languages_differ and is_one_text and not each_has_media(pair)


cdef inline bint are_relinked(const Pair* pair) noexcept nogil:
    """Whether one text under one title has moved, so that its pictures have other addresses like its links."""
    cdef bint differ_beside = pair.a.beside + pair.b.beside >= <double>ITEM_WORDS
    cdef bint say_the_same = pair.a.changed == pair.b.changed == 0 and not differ_beside
    return pair.a.is_relinked and pair.b.is_relinked and say_the_same and not pair.titles_differ


cdef inline bint each_has_media(const Pair* pair) noexcept nogil:
    return pair.a.media > 0 and pair.b.media > 0


cdef inline bint have_other_pictures(const Pair* pair) noexcept nogil:
    """Another host may serve the same picture under another name."""
    return each_has_media(pair) and pair.a.media_host == pair.b.media_host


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
    """A single line in a part whose name suggests the frame is a stamp, such as the date and version of a build."""
    return side.prose + (side.named_prose if side.named_prose >= ITEM_WORDS else 0)


cdef inline Py_ssize_t all_prose(const Side* side) noexcept nogil:
    return side.post + prose_beside(side)


cdef inline double weight_of(const Side* side) noexcept nogil:
    cdef Py_ssize_t pictures = min(side.media, <Py_ssize_t>MOST_PICTURES)
    return side.changed + side.beside + LANDMARK_WEIGHT * side.in_landmarks + PICTURE_WORDS * pictures
