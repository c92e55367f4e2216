"""Whether two pages with much the same words are the same page. In doubt, they are not."""

from lshdedup.compiled import inlined, kernel
from lshdedup.evidence import differences as d
from lshdedup.evidence import page as p
from lshdedup.evidence.differences import Side, count_differences
from lshdedup.evidence.overlap import FIRST, SECOND, SHINGLE_SIZE, count_conflicts, count_seen, overlap, read_text
from lshdedup.evidence.page import Evidence
from lshdedup.regions import roles as r

CROSS_CHECK_GAIN = 0.3  # the most that a cross-check may add to a similarity

# Why a pair is refused.
ACCEPTED, SYMBOLS, REDIRECT, HEADLINE, TITLE, OUTWEIGHED = range(6)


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
    sides = count_differences(first, second, a, shingles), count_differences(second, first, b, shingles)
    return similarity, crossed, refusal(first, second, *sides)


@kernel
def are_siblings(first: Evidence, second: Evidence) -> bool:
    """Whether two pages of one frame are surely different pages, and not two versions of one."""
    texts = read_text(first, p.OWN), read_text(second, p.OWN)
    shingles = overlap(texts[0].shingles, texts[1].shingles)[0]
    a, b = count_differences(first, second, texts[0], shingles), count_differences(second, first, texts[1], shingles)
    if a[d.SHARED_HEADLINE] and b[d.SHARED_HEADLINE] and not (a[d.OPENING] and b[d.OPENING]):
        return False
    if (a[d.HEADLINES] and b[d.HEADLINES]) and not (a[d.SHARED_HEADLINE] and b[d.SHARED_HEADLINE]):
        return _opens_with(a, 12) and _opens_with(b, 12)
    return _opens_with(a, 60) and _opens_with(b, 60)


@inlined
def _opens_with(side: Side, words: int) -> bool:
    return side[d.OPENING] + side[d.PROSE_BEFORE] >= words


@kernel
def refusal(first: Evidence, second: Evidence, a: Side, b: Side) -> int:
    if a[d.REFRESH] and b[d.REFRESH]:
        return REDIRECT
    shared = a[d.SHARED_HEADLINE] > 0 and b[d.SHARED_HEADLINE] > 0
    titled = first[p.TITLE] != 0 and second[p.TITLE] != 0
    other_headline = a[d.HEADLINES] > 0 and b[d.HEADLINES] > 0 and not shared
    other_title = titled and first[p.TITLE_LETTERS] != second[p.TITLE_LETTERS] and not shared
    if not _same_frame(a, b):
        return ACCEPTED
    media = _media(a) > 0 and _media(b) > 0
    links = a[d.LINKS] > 0 and b[d.LINKS] > 0
    if (other_headline or other_title) and (a[d.SENTENCES] or b[d.SENTENCES] or media or links):
        return HEADLINE
    words = min(a[d.WORDS], b[d.WORDS])
    weight = min(_weight(a), _weight(b))
    if other_headline or (titled and first[p.TITLE] != second[p.TITLE]):
        if media or links or 4 * weight >= words:
            return TITLE
        flags = first[p.FLAGS] & second[p.FLAGS]
        if flags & p.HTML and not shared and words < (150 if flags & p.SCRIPTED else 30):
            return TITLE
    if weight >= words or (_opens_with(a, 60) and _opens_with(b, 60)):
        return OUTWEIGHED
    return ACCEPTED


@inlined
def _media(side: Side) -> int:
    return side[d.MEDIA + r.IN_MAIN] + side[d.MEDIA + r.NEAR]


@inlined
def _weight(side: Side) -> float:
    beside = (
        side[d.BESIDE + r.NEAR]
        + (side[d.BESIDE + r.OUTER] + side[d.BESIDE + r.NAMED]) / 3
        + side[d.BESIDE + r.EDGE] / 16
    )
    return side[d.SENTENCES] + beside + 60 * min(8, _media(side))


@inlined
def _same_frame(a: Side, b: Side) -> bool:
    for side in (a, b):
        blocks, shared = 0, 0
        for zone in range(r.CHOSEN_FRAME + 1):
            blocks, shared = blocks + side[d.BLOCKS + zone], shared + side[d.SHARED_BLOCKS + zone]
        edge = side[d.BLOCKS + r.EDGE]
        if (
            2 * shared >= blocks
            or 2 * side[d.SHARED_BLOCKS + r.EDGE] >= edge > 0
            or 2 * side[d.SHARED_LEADING] >= side[d.LEADING] > 0
        ):
            return True
    return False
