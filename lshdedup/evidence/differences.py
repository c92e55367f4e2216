"""What each of two pages shows that the other does not."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.evidence import page as p
from lshdedup.evidence.overlap import BOTH, SHINGLE_SIZE, Text
from lshdedup.evidence.page import Evidence, block_key, open_page, word_count
from lshdedup.evidence.sets import add, holders_of, new_set
from lshdedup.regions import roles as r

SENTENCE_WORDS = 5  # in a row
PROSE_WORDS = 12  # in a block that is not mostly links

Side = NDArray[np.int64]  # one page's counts:
WORDS = 0  # of its own text
SENTENCES = 1  # the words of that text in sentences that the other lacks
OPENING = 2  # those in its first half
HEADLINES = 3  # blocks that may be the headline, and are none of the other's
SHARED_HEADLINE = 4  # a block that makes up much of the title is a headline of the other too
LINKS, ALL_LINKS = 5, 6  # in main: those that the other lacks, and all
REFRESH = 7  # it redirects to somewhere that the other does not
# Each of these is followed by a count for each zone.
MEDIA = 8  # that the other lacks
BESIDE = 14  # the words outside its own text in blocks that the other lacks
PROSE = 20  # those that are prose
BLOCKS, SHARED_BLOCKS = 26, 32  # outside main: all, and those that the other has too
LEADING, SHARED_LEADING = 38, 39  # the same for those before main
PROSE_BEFORE = 40
ALL_MEDIA = 41
COUNTS = 47

_SHOWN, _PROMINENT = 1, 2  # a block is on the page, and stands where a headline might


@kernel
def count_differences(evidence: Evidence, other_evidence: Evidence, text: Text, shingles: Evidence) -> Side:
    """`shingles` is the set of both pages' own shingles, and `text` is this page's."""
    page, other, side = open_page(evidence), open_page(other_evidence), np.zeros(COUNTS, np.int64)
    theirs = new_set(len(other.blocks) + len(other.targets))
    for block in other.blocks:
        prominent = block & (p.HEADLINE | p.IS_TITLE) or (block & p.OWN and not block & r.LINKS)
        add(theirs, block_key(block), _SHOWN | (_PROMINENT if prominent else 0))
    for target in other.targets:
        add(theirs, block_key(target), _SHOWN)

    for target in page.targets:
        lacking = not holders_of(theirs, block_key(target))
        if target & r.IS_LINK:
            side[LINKS], side[ALL_LINKS] = side[LINKS] + lacking, side[ALL_LINKS] + 1
        else:
            side[REFRESH if target & r.IS_REFRESH else MEDIA + (target & r.ZONE)] += lacking
            side[ALL_MEDIA + (target & r.ZONE)] += not target & r.IS_REFRESH

    side[WORDS] = text.words
    at = covered = run = 0  # the words of the own text so far; how far shared shingles reach; uncovered words in a row
    for block in range(len(page.blocks)):
        role, words = page.blocks[block], word_count(page.ends, block)
        if words == 0 or role & p.IS_TITLE:
            continue
        zone, held = role & r.ZONE, holders_of(theirs, block_key(role))
        if role & p.HEADLINE:
            side[SHARED_HEADLINE if held & _PROMINENT else HEADLINES] += (
                not held & _PROMINENT or role & p.ECHOES_TITLE != 0
            )
        if role & p.OWN:
            for place in range(at, at + words):
                if place < len(text.shingles) and holders_of(shingles, text.shingles[place]) == BOTH:
                    covered = place + SHINGLE_SIZE
                run = 0 if held or place < covered or role & p.HEADLINE else run + 1
                found = run if run == SENTENCE_WORDS else run > SENTENCE_WORDS
                side[SENTENCES] += found
                side[OPENING] += found if 2 * (place - run) < text.words else 0
            at += words
            continue
        side[BLOCKS + zone] += 1
        side[SHARED_BLOCKS + zone] += held != 0
        if at == 0:
            side[LEADING], side[SHARED_LEADING] = side[LEADING] + 1, side[SHARED_LEADING] + (held != 0)
        if not held:
            side[BESIDE + zone] += words
            if words >= PROSE_WORDS and not role & r.LINKS:
                side[PROSE + zone] += words
                side[PROSE_BEFORE] += words if 2 * at < text.words and zone <= r.OUTER else 0
    return side
