"""Take a template out of the text by which a page is compared."""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import signed
from lshdedup.matching import similarity as s
from lshdedup.matching.corpus import PART_ROWS
from lshdedup.matching.similarity import Mains
from lshdedup.matching.templates.frames import Keys
from lshdedup.matching.templates.learning import Templates
from lshdedup.matching.verdict.differences import PROSE_WORDS
from lshdedup.matching.verdict.sets import add, holders_of, new_set
from lshdedup.regions import roles as r
from lshdedup.settings import Settings
from lshdedup.sketches.batch import THIN_WORDS
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, Page, block_key, joined, open_page, word_count, word_span
from lshdedup.sketches.minhash import shorten, sketch_words

RUN_WORDS = 12  # fewer within the text are labels such as "Ingredients", which stay
LITTLE = 0.2  # if less of main is left, and more prose than that lies beside it, then main was wrong


def revise(mains: Mains, rows: NDArray[np.int64], frames: Keys, templates: Templates) -> None:
    """Change some pages in place, by the template of the frame that is given for each."""
    known = new_set(len(templates.blocks))
    _fill(known, *templates)
    has_template = np.isin(frames, templates.frames)
    rows, frames = rows[has_template], frames[has_template]
    for start in range(0, len(rows), PART_ROWS):
        some = rows[start : start + PART_ROWS]
        words = np.empty((mains.offsets[some + 1] - mains.offsets[some]).sum(), np.int64)
        offsets = np.zeros(len(some) + 1, np.int64)
        _revise(mains, some, frames[start : start + PART_ROWS], known, words, offsets)
        changed = np.diff(offsets) > 0
        counts, keys, signatures, *_ = sketch_words(words.view(np.uint64), np.unique(offsets), Settings())
        some = some[changed]
        mains.values[some], mains.numbers[some, s.KEY], mains.numbers[some, s.WORDS] = shorten(signatures), keys, counts
        mains.numbers[some, s.GUARD], mains.numbers[some, s.HOW] = 0, s.EXACT | s.CORRECTED


def written_blocks(evidence: Evidence) -> NDArray[np.bool_]:
    """Which of the blocks that an HTML page shows are its text: its own, or else main if all of that is template."""
    blocks = evidence[p.HEADER + 1 : p.HEADER + evidence[p.BLOCKS]]
    own: NDArray[np.bool_] = blocks & (p.OWN | p.TEMPLATE) == p.OWN
    return own if own.any() else blocks & p.OWN != 0


def compared_blocks(evidence: Evidence) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """Which of the blocks that an HTML page shows are compared, and which were taken out of main as template."""
    roles = evidence[p.HEADER + 1 : p.HEADER + evidence[p.BLOCKS]] & (p.OWN | p.TEMPLATE)
    return roles & p.OWN != 0, roles == p.TEMPLATE


@kernel
def _fill(known: Evidence, frames: Keys, blocks: Evidence) -> None:
    for place in range(len(blocks)):
        add(known, joined(signed(frames[place]), blocks[place]), 1)


@kernel
def _revise(
    mains: Mains,
    rows: NDArray[np.int64],
    frames: Keys,
    known: Evidence,
    words: Evidence,  # out: the own text of each page for which it is no longer main
    offsets: NDArray[np.int64],  # out
) -> None:
    for place in range(len(rows)):
        row, size = rows[place], offsets[place]
        page = open_page(mains.evidence[mains.offsets[row] : mains.offsets[row + 1]])
        common = np.empty(len(page.blocks), np.bool_)
        for block in range(len(page.blocks)):
            common[block] = holders_of(known, joined(signed(frames[place]), block_key(page.blocks[block]))) != 0
        main, left, beside = _mark_template(page, common)
        widen = left < max(THIN_WORDS, LITTLE * main) and beside > left and main > 0
        if left < THIN_WORDS and not widen:
            mains.numbers[row, s.GUARD] = _guard(page, common) if main >= THIN_WORDS else mains.numbers[row, s.GUARD]
        elif left < main or widen:
            for block in range(len(page.blocks)):
                if page.blocks[block] & p.TEMPLATE:
                    page.blocks[block] &= ~p.OWN
                elif widen and not common[block] and page.blocks[block] & r.ZONE <= r.NAMED:
                    page.blocks[block] |= p.OWN
                start, stop = word_span(page.ends, block)
                for word in page.words[start : stop if page.blocks[block] & p.OWN else start]:
                    words[size], size = word, size + 1
        offsets[place + 1] = size


@inlined
def _mark_template(page: Page, common: NDArray[np.bool_]) -> tuple[int, int, int]:
    """Returns the words of main, those of them that are left, and the page's own prose beside main."""
    main = left = beside = run = first = 0  # `run` counts the words of the common blocks of main from `first`
    for block in range(1, len(page.blocks) + 1):
        at_end = block == len(page.blocks)
        role, words = (p.OWN, 0) if at_end else (page.blocks[block], word_count(page.ends, block))
        if not role & p.OWN:
            is_prose = words >= PROSE_WORDS and not role & r.LINKS
            beside += words if is_prose and not common[block] and role & r.ZONE <= r.NAMED else 0
            continue
        main += words
        if not at_end and (words == 0 or (common[block] and not role & p.ECHOES_TITLE)):
            first, run = first if run or not words else block, run + words
            continue
        if run >= RUN_WORDS or (run and (left == 0 or at_end)):
            for earlier in range(first, block):
                if page.blocks[earlier] & p.OWN and (common[earlier] or word_count(page.ends, earlier) == 0):
                    page.blocks[earlier] |= p.TEMPLATE
            run = 0
        left, run = left + run + words, 0
    return main, left, beside


@inlined
def _guard(page: Page, common: NDArray[np.bool_]) -> np.uint64:
    """A page with next to no text of its own meets only those with the same title, targets and other blocks."""
    guard = page.head[p.TITLE]
    for block in range(len(page.blocks)):
        if not common[block] and page.blocks[block] & r.ZONE <= r.NEAR:
            guard = joined(guard, block_key(page.blocks[block]))
    for target in page.targets:
        if target & r.ZONE <= r.NEAR:
            guard = joined(guard, block_key(target))
    return np.uint64(guard) | np.uint64(1)
