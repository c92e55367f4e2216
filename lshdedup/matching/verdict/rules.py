"""Whether two pages with much the same words are the same page. In doubt, they are not."""

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.verdict.differences import CAPTION_WORDS, PROSE_WORDS, Side, find_differences
from lshdedup.matching.verdict.overlap import (
    FIRST,
    SECOND,
    SHINGLE_SIZE,
    count_conflicts,
    count_seen,
    overlap,
    read_text,
)
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import PICTURE_WORDS, Evidence

CROSS_CHECK_GAIN = 0.3  # the most that a cross-check may add to a similarity

POST_WORDS = 60  # so much prose is content, even with no headline of its own
LEAD_WORDS = 30  # a site that reprints a story may give it a new headline and a lead, but no longer one than this
MOST_PICTURES = 8  # more pictures weigh no more
NOTICE_WORDS = 150  # a shorter text cannot outweigh a title if scripts may show the rest
EDITION_WORDS = 400  # pages that declare two languages over so long a text differ only in their translated names
ITEM_WORDS = 20  # weighted; so many beside the text make another page of a listing, if the titles differ at all
LANDMARK_WEIGHT = 1 / 16  # of a word in a header, menu, aside or footer, whose teasers change from crawl to crawl

# Why a pair is refused.
ACCEPTED, SYMBOLS, REDIRECT, HEADLINE, TITLE, OUTWEIGHED, DOUBT, OTHER_SITE = range(8)


@kernel
def judge(first: Evidence, second: Evidence, threshold: float, cross_check: bool) -> tuple[float, bool, int]:
    """The similarity of the own texts, whether the cross-check raised it, and why the pair is refused."""
    a, b = read_text(first, p.OWN), read_text(second, p.OWN)
    shingles, union, shared = overlap(a.shingles, b.shingles)
    similarity, crossed, edits = shared / max(union, 1), False, -((shared - union) // (2 * SHINGLE_SIZE))
    if similarity < threshold - (CROSS_CHECK_GAIN if cross_check else 0):
        return similarity, False, ACCEPTED
    conflicts = max(count_conflicts(shingles, a, b), count_conflicts(shingles, b, a))
    if similarity < threshold:
        seen = count_seen(shingles, first, FIRST) + count_seen(shingles, second, SECOND)
        similarity, crossed = (shared + seen) / union, seen > 0
    if conflicts >= max(edits, 1):
        return similarity, crossed, SYMBOLS
    if similarity < threshold or first[p.BLOCKS] == 1 or second[p.BLOCKS] == 1:
        return similarity, crossed, ACCEPTED
    sides = find_differences(first, second, a, shingles), find_differences(second, first, b, shingles)
    return similarity, crossed, _refusal(first, second, *sides, min(a.words, b.words))


@kernel
def are_siblings(first: Evidence, second: Evidence) -> bool:
    """Whether two pages of one frame are surely different pages, and not two versions of one."""
    texts = read_text(first, p.OWN), read_text(second, p.OWN)
    shingles = overlap(texts[0].shingles, texts[1].shingles)[0]
    a, b = find_differences(first, second, texts[0], shingles), find_differences(second, first, texts[1], shingles)
    if _is_renamed(first, second, a, b):
        return min(_opening(a), _opening(b)) >= PROSE_WORDS
    if (first[p.FLAGS] | second[p.FLAGS]) & p.GUESS:
        return min(a.post + max(a.prose, a.passage), b.post + max(b.prose, b.passage)) >= POST_WORDS
    if a.shares_name and b.shares_name:
        return min(a.post * a.opens * a.apart, b.post * b.opens * b.apart) >= POST_WORDS
    return min(_opening(a), _opening(b)) >= POST_WORDS


@inlined
def _opening(side: Side) -> int:
    return side.post * side.opens + side.prose_before


@inlined
def _is_retitled(first: Evidence, second: Evidence) -> bool:
    return _differ(first[p.TITLE], second[p.TITLE])


@inlined
def _differ(one: int, other: int) -> bool:
    """0 stands for a value that the page does not give."""
    return one != other and one != 0 and other != 0


@inlined
def _is_renamed(first: Evidence, second: Evidence, a: Side, b: Side) -> bool:
    """Whether they have other headlines or titles. Beside a shared headline, a number in a title may be a version."""
    renumbered = first[p.TITLE_LETTERS] == second[p.TITLE_LETTERS] and a.shares_name and b.shares_name
    return (a.headline and b.headline) or (_is_retitled(first, second) and not renumbered)


@kernel
def _refusal(first: Evidence, second: Evidence, a: Side, b: Side, words: int) -> int:
    """`words` is the length of the shorter own text."""
    if a.redirect and b.redirect:
        return REDIRECT
    renamed, media = _is_renamed(first, second, a, b), min(a.media, b.media)
    guessed = (first[p.FLAGS] | second[p.FLAGS]) & p.GUESS != 0
    if not (a.shares_frame and b.shares_frame):  # then all but the story differs, even for a reprint
        if renamed and min(a.post * a.opens, b.post * b.opens) > LEAD_WORDS:
            return OTHER_SITE
        return OTHER_SITE if guessed and min(a.prose, b.prose) >= max(POST_WORDS, words / 2) else ACCEPTED

    retitled = _is_retitled(first, second)
    if words >= EDITION_WORDS and _differ(first[p.FLAGS] >> p.LANGUAGE_SHIFT, second[p.FLAGS] >> p.LANGUAGE_SHIFT):
        renamed, retitled = renamed and media > 0, retitled and media > 0
    if renamed and (a.sentences or b.sentences or (_has_anything(a) and _has_anything(b))):
        return HEADLINE
    has_content = media or min(_prose(a), _prose(b)) >= PROSE_WORDS
    if (renamed or retitled) and (has_content or min(a.beside, b.beside) >= ITEM_WORDS):
        return TITLE
    flags = first[p.FLAGS] & second[p.FLAGS]
    is_short = words < (NOTICE_WORDS if flags & p.SCRIPTED else CAPTION_WORDS)
    may_be_notice = flags & p.HTML and (is_short or not (a.titled or b.titled))  # and the content is not shown
    if renamed and (guessed or (may_be_notice and not (a.shares_name and b.shares_name))):
        return TITLE
    if min(_weight(a), _weight(b)) >= words or (_has_post(a) and _has_post(b)):
        return OUTWEIGHED
    is_edit = a.titled and b.titled and _prose(a) == a.post and _prose(b) == b.post and not media
    return DOUBT if guessed and ((has_content and not is_edit) or max(a.passage, b.passage) >= POST_WORDS) else ACCEPTED


@inlined
def _has_anything(side: Side) -> bool:
    """Whether anything in or near main is its own besides the headline, if only a row of numbers or an icon."""
    return side.lines + side.near + side.links > 0 or side.placeholders


@inlined
def _prose(side: Side) -> int:
    return side.post + side.prose + side.named_prose


@inlined
def _has_post(side: Side) -> bool:
    """Whether it has a text of its own that is more than an edited paragraph, a teaser or a comment."""
    passage = 0 if side.titled else side.passage  # a text under the page's headline is surely the content
    if side.post + max(side.prose_before, passage) >= POST_WORDS:
        return True
    stands_alone = side.passage == side.prose + side.named_prose >= (ITEM_WORDS if side.titled else 1)
    return stands_alone or (side.apart and min(side.post, side.sentences) >= PROSE_WORDS)


@inlined
def _weight(side: Side) -> float:
    pictures = PICTURE_WORDS * min(MOST_PICTURES, side.media)
    return side.changed + side.beside + LANDMARK_WEIGHT * side.in_landmarks + pictures
