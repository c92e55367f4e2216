"""What each of two pages shows that the other does not."""

from typing import NamedTuple

import numpy as np

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.verdict.overlap import BOTH, SHINGLE_SIZE, Text
from lshdedup.matching.verdict.sets import add, holders_of, new_set
from lshdedup.regions import roles as r
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, Page, block_key, joined, open_page, word_count

CAPTION_WORDS = 30  # a shorter text is only a caption or a notice, and cannot outweigh a title or its link
SENTENCE_WORDS = 5  # in a row
PROSE_WORDS = 12  # in a block that is not mostly links
MOSTLY_NEW = 0.7  # of a block's words, for it to be a new block and not an edited one
EDIT_WORDS = 5  # what a long block beside the text counts for, if the other page has one much like it
ONE_SLOT = 0.6  # of a text's changed words, for them to stand in one place; those of a new version are scattered
BURIED_WORDS = 800  # a change with so many shared words both before and after it is an edit, and no template's slot
FURTHER_WEIGHT = 1 / 3  # of a word outside <main>, or in a part whose name suggests the frame
FILE_PICTURES = 8  # a document, a film or a sound counts as so many pictures, since it is seldom an illustration
END_BLOCKS = 8  # they tell the frame, however many comments or items lie between

_SHOWN, _PROMINENT = 1, 2  # a block is on the page, and stands where a headline might


class Side(NamedTuple):
    """What one page has and the other lacks."""

    changed: int  # words of its own text
    sentences: int  # those in sentences, and not in headings or lists of links
    lines: int  # those in new blocks and in short ones, such as the rows of a table, but for headings and links
    post: int  # those in one stretch of whole blocks, if that is most of them: a template has one slot for content
    opens: bool  # that stretch begins in the first half of the text
    apart: bool  # and it is all that some element holds, so it is no paragraph of a longer text
    prose: int  # words beside its own text, where the content might be
    prose_before: int  # those that come before the middle of that text
    named_prose: int  # words in comments, and in parts whose names suggest the frame
    passage: int  # the most words of either kind in a row, outside comments; teasers have links between them
    near: int  # words beside its own text and under its headline, but for landmarks, comments, headings and links
    beside: float  # all words beside its own text and outside the page's landmarks, weighted
    in_landmarks: int  # words
    headline: bool
    media: int  # pictures, players and files in and near main
    links: int  # in main
    redirect: bool  # also by the only link of a short notice
    placeholders: bool  # its empty elements in and near main are not the other's
    # And what it shares with the other:
    shares_name: bool  # a headline that is part of its title
    shares_frame: bool
    titled: bool  # its own text holds a headline that is an <h1> or part of the title


@kernel
def find_differences(evidence: Evidence, other_evidence: Evidence, text: Text, shingles: Evidence) -> Side:
    """`shingles` is the set of both pages' own shingles, and `text` is this page's."""
    page, theirs = open_page(evidence), _all_shown(open_page(other_evidence))
    held = np.empty(len(page.blocks), np.int64)
    headline = shares_name = titled = False
    for block, role in enumerate(page.blocks):
        held[block] = holders_of(theirs, block_key(role))
        headline |= role & p.HEADLINE != 0 and not held[block] & _PROMINENT
        shares_name |= role & p.ECHOES_TITLE != 0 and held[block] & _PROMINENT != 0
        titled |= role & p.OWN != 0 and role & (p.ECHOES_TITLE | r.H1) != 0
    media = links = all_links = others = 0
    for target in page.targets:
        all_links += target & r.IS_LINK != 0
        if not holders_of(theirs, block_key(target)):
            links, others = links + (target & r.IS_LINK != 0), others | target
            if target & r.IS_MEDIA and target & r.ZONE <= r.NEAR:
                media += FILE_PICTURES if target & r.IS_LINK else 1
    words = _in_own_text(page, held, text, shingles) + _beside_own_text(page, held, theirs, text.words)
    redirect = others & r.IS_REFRESH != 0 or (links == all_links == 1 and text.words < CAPTION_WORDS)
    targets = media, links, redirect, others & r.IS_PLACEHOLDERS != 0
    return Side(*words, headline, *targets, shares_name, _shares_frame(page, held), titled)


@inlined
def _all_shown(page: Page) -> Evidence:
    shown = new_set(2 * len(page.blocks) + len(page.targets))
    for block in page.blocks:
        prominent = block & (p.HEADLINE | p.IS_TITLE) or (block & p.OWN and not block & r.LINKS)
        add(shown, block_key(block), _SHOWN | (_PROMINENT if prominent else 0))
        add(shown, _likeness_key(block), _SHOWN)
    for target in page.targets:
        add(shown, block_key(target), _SHOWN)
    return shown


@inlined
def _likeness_key(block: int) -> int:
    return joined(block >> p.LIKENESS_SHIFT, 1)


@inlined
def _in_own_text(page: Page, held: Evidence, text: Text, shingles: Evidence) -> tuple[int, int, int, int, bool, bool]:
    changed = sentences = lines = longest = longest_from = stretch = stretch_from = gap = 0
    at = covered = 0  # the words so far, and how far shared shingles reach
    first = longest_first = longest_last = 0  # blocks
    for block, role in enumerate(page.blocks):
        words = word_count(page.ends, block) if role & p.OWN else 0
        new = run = 0
        for place in range(at, at + words):
            if place < len(text.shingles) and holders_of(shingles, text.shingles[place]) == BOTH:
                covered = place + SHINGLE_SIZE
            run = 0 if held[block] or place < covered or role & p.HEADLINE else run + 1
            new += run > 0
            if run >= SENTENCE_WORDS and not role & (r.HEADING | r.LINKS):
                sentences += run if run == SENTENCE_WORDS else 1
        if (new > MOSTLY_NEW * words or words < PROSE_WORDS) and not role & (r.HEADING | r.LINKS):
            lines += new
        if new > MOSTLY_NEW * words:
            if stretch == 0 or gap >= PROSE_WORDS:
                stretch, stretch_from, first = 0, at, block
            stretch, gap = stretch + new, 0
            if stretch > longest:
                longest, longest_from, longest_first, longest_last = stretch, stretch_from, first, block
        elif not role & p.HEADLINE:
            gap += words
        changed, at = changed + new, at + words
    apart = not _continues_text(page, longest_first, -1) and not _continues_text(page, longest_last, 1)
    is_post = longest >= ONE_SLOT * changed and min(longest_from, text.words - longest_from - longest) < BURIED_WORDS
    return changed, sentences, lines, longest * is_post, 2 * longest_from < text.words, apart


@inlined
def _continues_text(page: Page, block: int, step: int) -> bool:
    """Whether the element that holds a block has more of the own text before it, or after it, besides headings."""
    while 0 < block + step < len(page.blocks) and page.blocks[max(block, block + step)] & r.FOLLOWS:
        block += step
        if page.blocks[block] & p.OWN and not page.blocks[block] & r.HEADING:
            return True
    return False


@inlined
def _beside_own_text(
    page: Page, held: Evidence, theirs: Evidence, own_words: int
) -> tuple[int, int, int, int, int, float, int]:
    prose = prose_before = longest = run = named_prose = near = in_landmarks = at = 0
    beside, is_under = 0.0, False
    for block, role in enumerate(page.blocks):
        words, zone = word_count(page.ends, block), role & r.ZONE
        is_under |= role & p.HEADLINE != 0
        is_edited = words >= p.LONG_BLOCK_WORDS and holders_of(theirs, _likeness_key(role)) != 0
        if words and (held[block] or is_edited or role & r.LINKS):
            run = 0
        if role & p.OWN:
            at += words
        elif held[block] or zone >= r.EDGE:
            in_landmarks += words if zone == r.EDGE and not held[block] else 0
        else:
            words = EDIT_WORDS if is_edited else words
            near += words if is_under and zone <= r.NAMED and not role & (p.HEADLINE | r.HEADING | r.LINKS) else 0
            beside += words if zone <= r.NEAR else FURTHER_WEIGHT * words
            words = words if words >= PROSE_WORDS and not role & r.LINKS else 0
            if zone >= r.NAMED:
                named_prose += words
            else:
                prose, prose_before = prose + words, prose_before + (words if 2 * at < own_words else 0)
            run += words if zone != r.COMMENTS else 0
            longest = max(longest, run)
    return prose, prose_before, named_prose, longest, near, beside, in_landmarks


@inlined
def _shares_frame(page: Page, held: Evidence) -> bool:
    """Whether the other shows half of its landmarks, or its outermost blocks, or a quarter of those at its ends."""
    shared, count, landmarks, shared_landmarks = np.empty(len(held), np.bool_), 0, 0, 0
    for block in range(1, len(held)):
        if not page.blocks[block] & p.OWN and word_count(page.ends, block):
            shared[count], count = held[block] != 0, count + 1
            if page.blocks[block] & r.ZONE == r.EDGE:
                landmarks, shared_landmarks = landmarks + 1, shared_landmarks + (held[block] != 0)
    if count == 0 or (held[1] and held[-1]) or 2 * shared_landmarks >= landmarks > 0:
        return True
    ends, at_ends = min(END_BLOCKS, count), 0
    for place in range(ends):
        at_ends += int(shared[place]) + int(shared[count - 1 - place])
    return 2 * at_ends >= ends
