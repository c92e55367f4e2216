"""A frame's template: the blocks that stand on most of its pages, once recrawls and versions of a page count as one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.similarity import WORDS, Mains, estimate_of
from lshdedup.matching.templates.frames import Keys
from lshdedup.matching.verdict.rules import are_siblings
from lshdedup.matching.verdict.sets import new_set, slot_of
from lshdedup.sketches.evidence import page as p
from lshdedup.sketches.evidence.page import Evidence, block_key, open_page, word_count
from lshdedup.tokens.vectors import count_bits

MOST_SIBLINGS = 12
UNRELATED = 0.25  # mains with a lower estimate are siblings, unless one holds most of the other


class Templates(NamedTuple):
    frames: Keys  # (k) ascending
    blocks: Evidence  # (k) the key of a block of that frame's template


def learn(mains: Mains, samples: NDArray[np.int64], frames: Keys) -> Templates:
    """From the rows that `choose_samples` gave, and the frame of each."""
    room = int(mains.evidence[mains.offsets[samples] + p.BLOCKS].sum())
    found = Templates(np.empty(room, np.uint64), np.empty(room, np.int64))
    count = _learn(mains, samples, frames, *found)
    return Templates(found.frames[:count], found.blocks[:count])


@kernel
def _learn(mains: Mains, samples: NDArray[np.int64], frames: Keys, out_frames: Keys, out_blocks: Evidence) -> int:
    count = start = 0
    while start < len(samples):
        stop = start + 1
        while stop < len(samples) and frames[stop] == frames[start]:
            stop += 1
        keys, holders = _find_holders(mains, samples[start:stop])
        siblings = _choose_siblings(mains, samples[start:stop], keys, holders)
        others = count_bits(np.uint64(siblings)) - 1
        for slot in range(len(keys) if others else 0):
            if 2 * (count_bits(np.uint64(holders[slot] & siblings)) - 1) > others:  # most of a page's siblings
                out_frames[count], out_blocks[count] = frames[start], keys[slot]
                count += 1
        start = stop
    return count


@inlined
def _evidence(mains: Mains, row: int) -> Evidence:
    return mains.evidence[mains.offsets[row] : mains.offsets[row + 1]]


@inlined
def _find_holders(mains: Mains, samples: NDArray[np.int64]) -> tuple[Evidence, NDArray[np.int64]]:
    """The set of the samples' blocks, and for each slot a bit for each sample that shows it."""
    size = 0
    for row in samples:
        size += mains.evidence[mains.offsets[row] + p.BLOCKS]
    keys = new_set(size)
    holders = new_set(size)
    for sample in range(len(samples)):
        for block in open_page(_evidence(mains, samples[sample])).blocks[1:]:
            slot = slot_of(keys, block_key(block))
            keys[slot], holders[slot] = block_key(block), holders[slot] | 1 << sample
    return keys, holders


@inlined
def _choose_siblings(mains: Mains, samples: NDArray[np.int64], keys: Evidence, holders: NDArray[np.int64]) -> int:
    """A bit for each of some samples of which any two are surely different pages."""
    shared = np.zeros((len(samples), len(samples)), np.int64)  # the words of one's main that the other shows
    for sample in range(len(samples)):
        page = open_page(_evidence(mains, samples[sample]))
        for block in range(len(page.blocks)):
            if page.blocks[block] & p.OWN:
                held, words = holders[slot_of(keys, block_key(page.blocks[block]))], word_count(page.ends, block)
                for other in range(len(samples) if held != 1 << sample else 0):
                    shared[sample, other] += words * (held >> other & 1)

    # The first sample may be a listing that holds all the others, so a choice that finds no sibling starts again.
    for first in range(min(3, len(samples) - 1)):
        chosen = 1 << first
        for sample in range(first + 1, len(samples)):
            fits = count_bits(np.uint64(chosen)) < MOST_SIBLINGS
            for other in range(first, sample):
                if fits and chosen >> other & 1:
                    a, b = samples[sample], samples[other]
                    fits = (
                        2 * shared[sample, other] < mains.numbers[a, WORDS]
                        and 2 * shared[other, sample] < mains.numbers[b, WORDS]
                        and estimate_of(mains.values, mains.numbers, a, b) < UNRELATED
                    ) or are_siblings(_evidence(mains, a), _evidence(mains, b))
            chosen |= fits << sample
        if chosen != 1 << first:
            return chosen
    return 1
