# cython: infer_types=True
"""What each of two pages shows that the other does not."""

from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memset

from lshdedup.matching.estimates cimport SHINGLE_SIZE
from lshdedup.matching.verdict.overlap cimport ONE_SLOT, is_shared
from lshdedup.matching.verdict.sets cimport KeySet, add, empty_set, holders_of
from lshdedup.matching.verdict.workspace cimport Text, Workspace
from lshdedup.regions.roles cimport (
    COMMENTS, EDGE, FACT, FOLLOWS, H1, HEADING, IS_LINK, IS_MEDIA, IS_PLACEHOLDERS, IS_REFRESH, LINKS, NAMED,
    NEAR, SAME_WHOLE, ZONE,
)
from lshdedup.sketches.evidence.page cimport (
    ECHOES_TITLE, HEADLINE, LONG_BLOCK_WORDS, OWN, PROSE_WORDS, Block, Page, Target,
    block_key, chained, first_symbol, is_frame_text, target_key, words_in,
)
from lshdedup.tokens.symbols cimport TELLING


cdef enum:
    SENTENCE_WORDS = 5  # in a row
    CAPTION_WORDS = 30  # a shorter text is only a caption or a notice, and cannot outweigh a title or its link
    EDIT_WORDS = 5  # what a long block beside the text counts for, if the other page has one much like it
    BURIED_WORDS = 800  # a change with so many shared words both before and after it is an edit, and no template's slot
    FILE_PICTURES = 8  # a document, a film or a sound counts as so many pictures, since it is seldom an illustration
    RELINKED = 5  # so many other links under the same words show that a site has changed its addresses
    OUTERMOST_BLOCKS = 8  # at each end. They tell the frame, however many comments or items lie between

cdef extern from *:
    const double MOSTLY_NEW "0.7"  # of a block's words, for it to be a new block and not an edited one
    const double FURTHER_WEIGHT "(1.0 / 3)"  # of a word outside <main>, or in a part whose name suggests the frame

cdef enum:  # how the other page shows a block
    SHOWN = 1
    PROMINENT = 2  # where a headline might stand


cdef struct Side:  # what one page has and the other lacks
    # Words in its own text:
    Py_ssize_t changed  # all of them
    Py_ssize_t sentences  # those in sentences, and not in headings or lists of links
    Py_ssize_t lines  # those in new blocks and in short ones, such as the rows of a table, but for headings and links
    bint price  # one of those blocks is a price
    bint label  # another is short, such as the line that names a model
    Py_ssize_t post  # those in one stretch of whole blocks, if that is most: a template has one slot for content
    bint post_opens  # that stretch begins in the first half of the text
    bint post_stands_apart  # it is all that some element holds, so it is no paragraph of a longer text
    # Words beside its own text:
    Py_ssize_t prose  # in blocks of prose, where the content might be
    Py_ssize_t prose_before  # those of them that come before the middle of the own text
    Py_ssize_t named_prose  # in blocks of prose in comments, and in parts whose names suggest the frame
    Py_ssize_t replies  # those of them in comments
    Py_ssize_t passage  # the most of either kind in a row, outside comments; teasers have links between them
    Py_ssize_t under_headline  # all that follow its headline, but for landmarks, comments, headings and links
    double beside  # all outside the page's landmarks, weighted
    Py_ssize_t in_landmarks
    # Other things:
    bint headline  # a block that may be one
    bint sure_headline  # an <h1>, a piece of the title or, with no such block, a heading
    bint titles_the_page  # it is a piece of the title
    Py_ssize_t media  # pictures, players and files in and near main
    int media_host  # a hash of the first one's
    Target lead  # the first of all that it shows there, its own or not; or zeros
    Py_ssize_t links  # in main
    bint is_relinked  # those are nearly all its links, and far more than its media
    bint redirect
    bint only_link  # of a short notice
    bint placeholders  # its empty elements in and near main are not the other's
    # And what is no difference:
    bint shares_name  # both show a headline that is part of this page's title
    bint shares_frame
    bint titled  # its own text holds a headline that is an <h1> or part of the title


cdef struct View:  # one page, as it is held against the other
    const Page* page
    Text text  # its own
    KeySet theirs  # all that the other shows
    uint8_t* shown  # for each block, how the other shows it


cdef struct Stretch:  # blocks that are mostly new, with fewer than PROSE_WORDS between any two
    Py_ssize_t words  # that are new
    Py_ssize_t start  # the words of the own text before it
    Py_ssize_t first_block
    Py_ssize_t last_block


cdef inline Side find_differences(Workspace* space, const Page* page, const Page* other, Text text) noexcept nogil:
    """`text` is this page's own, as `find_overlap` left it."""
    cdef View view = View(page, text, all_shown(space, other), space.shown)
    for block in range(page.block_count):
        view.shown[block] = holders_of(view.theirs, block_key(page.blocks[block]))
    cdef Side side
    memset(&side, 0, sizeof(side))
    compare_headlines(&view, &side)
    compare_targets(&view, &side)
    compare_own_text(&view, &side)
    compare_beside_own_text(&view, &side)
    side.shares_frame = shares_frame(&view)
    return side


cdef inline KeySet all_shown(Workspace* space, const Page* page) noexcept nogil:
    cdef KeySet shown = empty_set(space.spare_slots, 2 * page.block_count + page.target_count)
    cdef bint is_prominent
    for at in range(page.block_count):
        block = page.blocks[at]
        is_prominent = at == 0 or block.role & HEADLINE or (block.role & OWN and not block.role & LINKS)
        add(shown, block_key(block), SHOWN | (PROMINENT if is_prominent else 0))
        add(shown, likeness_key(block), SHOWN)
    for at in range(page.target_count):
        add(shown, target_key(page.targets[at]), SHOWN)
    return shown


cdef inline uint64_t likeness_key(Block block) noexcept nogil:
    return chained(block.likeness, 1)


cdef inline void compare_headlines(const View* view, Side* side) noexcept nogil:
    cdef bint has_own_heading = False
    for block in range(view.page.block_count):
        role = view.page.blocks[block].role
        if role & HEADLINE and not view.shown[block] & PROMINENT:
            side.headline = True
            side.sure_headline |= role & (H1 | ECHOES_TITLE) != 0
            side.titles_the_page |= role & ECHOES_TITLE != 0
            has_own_heading |= role & HEADING != 0
        if role & ECHOES_TITLE and view.shown[block] & PROMINENT:
            side.shares_name = True
        if role & OWN and role & (ECHOES_TITLE | H1):
            side.titled = True
    side.sure_headline |= has_own_heading and not side.titled


cdef inline void compare_targets(const View* view, Side* side) noexcept nogil:
    cdef Py_ssize_t at, all_links = 0
    for at in range(view.page.target_count):
        role = view.page.targets[at].role
        all_links += role & IS_LINK != 0
        if role & IS_MEDIA and role & ZONE <= NEAR and not side.lead.role:
            side.lead = view.page.targets[at]
        if holders_of(view.theirs, target_key(view.page.targets[at])):
            continue
        side.links += role & IS_LINK != 0
        side.redirect |= role & IS_REFRESH != 0
        side.placeholders |= role & IS_PLACEHOLDERS != 0
        if role & IS_MEDIA and role & ZONE <= NEAR:
            side.media_host = side.media_host if side.media else view.page.targets[at].host
            side.media += FILE_PICTURES if role & IS_LINK else 1
    side.is_relinked = side.links >= max(<double>RELINKED, 0.75 * all_links, 1.5 * side.media)
    side.only_link = side.links == all_links == 1 and view.text.words < CAPTION_WORDS


cdef inline void compare_own_text(const View* view, Side* side) noexcept nogil:
    cdef Stretch stretch = Stretch(0, 0, 0, 0), longest = stretch
    cdef Py_ssize_t block, words, new, start = 0, covered = 0, gap = 0
    cdef bint is_new
    for block in range(view.page.block_count):
        role = view.page.blocks[block].role
        if not role & OWN:
            continue
        words = words_in(view.page, block)
        new = count_new_words(view, block, start, &covered, side)
        is_new = new > MOSTLY_NEW * words
        side.changed += new
        if (is_new or words < PROSE_WORDS) and not role & (HEADING | LINKS):
            side.lines += new
            if new and is_price(view.page, block):
                side.price = True
            elif new and words < PROSE_WORDS:
                side.label = True
        if is_new:
            if stretch.words == 0 or gap >= PROSE_WORDS:
                stretch = Stretch(words=0, start=start, first_block=block, last_block=block)
            stretch.words += new
            stretch.last_block, gap = block, 0
            if stretch.words > longest.words:
                longest = stretch
        elif not role & HEADLINE:
            gap += words
        start += words
    describe_post(view, longest, side)


cdef inline bint is_price(const Page* page, Py_ssize_t block) noexcept nogil:
    """All rows of a table of data are facts, so there it takes a sign such as that of a currency."""
    cdef bint may_be_one = not page.blocks[block].role & SAME_WHOLE
    for at in range(first_symbol(page, block), page.ends[block].symbols):
        may_be_one |= page.symbols[at].code & TELLING != 0
    return may_be_one and page.blocks[block].role & FACT != 0


cdef inline Py_ssize_t count_new_words(
    const View* view, Py_ssize_t block, Py_ssize_t start, Py_ssize_t* covered, Side* side
) noexcept nogil:
    """The words of a block that no shared shingle covers. Those in sentences are added to the side.

    The block begins at the word `start` of the own text, and `covered` says how far shared shingles reach so far.
    """
    cdef int role = view.page.blocks[block].role
    cdef bint may_be_new = not view.shown[block] and not role & HEADLINE
    cdef Py_ssize_t place, new = 0, run = 0, stop = start + words_in(view.page, block)
    if not may_be_new:  # only the shingles that reach into the next block matter
        start = max(start, stop - SHINGLE_SIZE)
    for place in range(start, stop):
        if is_shared(view.text, place):
            covered[0] = place + SHINGLE_SIZE
        run = run + 1 if may_be_new and place >= covered[0] else 0
        new += run > 0
        if run >= SENTENCE_WORDS and not role & (HEADING | LINKS):
            side.sentences += run if run == SENTENCE_WORDS else 1
    return new


cdef inline void describe_post(const View* view, Stretch longest, Side* side) noexcept nogil:
    cdef bint is_buried = min(longest.start, view.text.words - longest.start - longest.words) >= BURIED_WORDS
    if longest.words >= ONE_SLOT * side.changed and not is_buried:
        side.post = longest.words
    side.post_opens = 2 * longest.start < view.text.words
    side.post_stands_apart = not (
        continues_text(view.page, longest.first_block, -1) or continues_text(view.page, longest.last_block, 1)
    )


cdef inline bint continues_text(const Page* page, Py_ssize_t block, int step) noexcept nogil:
    """Whether the element that holds a block has more of the own text before it, or after it, besides headings."""
    while 0 < block + step < page.block_count and page.blocks[max(block, block + step)].role & FOLLOWS:
        block += step
        if page.blocks[block].role & OWN and not page.blocks[block].role & HEADING:
            return True
    return False


cdef inline void compare_beside_own_text(const View* view, Side* side) noexcept nogil:
    cdef Py_ssize_t block, words, own_words = 0, passage = 0
    cdef bint is_edited, is_foot, may_be_content, is_under_headline = False
    for block in range(view.page.block_count):
        role, words = view.page.blocks[block].role, words_in(view.page, block)
        zone = role & ZONE
        is_under_headline |= role & HEADLINE != 0
        is_edited = words >= LONG_BLOCK_WORDS and holders_of(view.theirs, likeness_key(view.page.blocks[block])) != 0
        if words and (view.shown[block] or is_edited or role & LINKS):
            passage = 0
        if role & OWN:
            own_words += words
        elif not view.shown[block] and zone == EDGE:
            side.in_landmarks += words
        elif not view.shown[block] and zone < EDGE:
            if is_edited:
                words = EDIT_WORDS
            may_be_content = zone < NAMED or (zone == NAMED and words >= PROSE_WORDS)
            if is_under_headline and may_be_content and not role & (HEADLINE | HEADING | LINKS):
                side.under_headline += words
            side.beside += words if zone <= NEAR else FURTHER_WEIGHT * words
            is_foot = zone == NAMED and block == view.page.block_count - 1 and words < CAPTION_WORDS
            if is_foot or not is_prose(role, words):
                continue
            if zone >= NAMED:
                side.named_prose += words
            else:
                side.prose += words
                side.prose_before += words if 2 * own_words < view.text.words else 0
            if zone == COMMENTS:
                side.replies += words
            else:
                passage += words
                side.passage = max(side.passage, passage)


cdef inline bint is_prose(int role, Py_ssize_t words) noexcept nogil:
    return words >= PROSE_WORDS and not role & LINKS


cdef inline bint shares_frame(const View* view) noexcept nogil:
    """Whether the other shows its first and last block, or half of its landmarks, or a quarter of its outermost."""
    cdef Py_ssize_t block, count = 0, landmarks = 0, shared_landmarks = 0, last = view.page.block_count - 1
    for block in range(1, last + 1):
        if is_frame_text(view.page, block):
            count += 1
            if view.page.blocks[block].role & ZONE == EDGE:
                landmarks += 1
                shared_landmarks += view.shown[block] != 0
    if count == 0 or (view.shown[1] and view.shown[last]):
        return True
    if landmarks > 0 and 2 * shared_landmarks >= landmarks:
        return True
    count = min(count, <Py_ssize_t>OUTERMOST_BLOCKS)
    return 2 * (count_shared(view, 1, 1, count) + count_shared(view, last, -1, count)) >= count


cdef inline Py_ssize_t count_shared(const View* view, Py_ssize_t block, int step, Py_ssize_t count) noexcept nogil:
    """How many the other shows of the next `count` blocks of the frame. There must be so many."""
    cdef Py_ssize_t shared = 0
    while count:
        if is_frame_text(view.page, block):
            shared += view.shown[block] != 0
            count -= 1
        block += step
    return shared
