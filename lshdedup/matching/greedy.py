"""The pass that decides: in rank order, a page is a duplicate of the most similar page already kept."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.matching.groups import Groups
from lshdedup.matching.similarity import Mains, confirm, equal_values, estimate, least_estimate
from lshdedup.scratch import Scratch
from lshdedup.settings import SIGNATURE_LENGTH

KEPT = -1
MOST_CONFIRMED = 256  # candidates of one page; beyond that only the likeliest are confirmed


class Matches(NamedTuple):
    canonical: NDArray[np.int64]  # (n) a duplicate's canonical, or KEPT
    similarity: NDArray[np.float64]  # (n) to that canonical
    runner_up: NDArray[np.int64]  # (n) a canonical's best-ranked duplicate, or -1
    partial: NDArray[np.bool_]  # (n) a cap cut its search short

    @classmethod
    def none(cls, pages: int, scratch: Scratch) -> Self:
        canonical, runner_up = scratch.array(pages, np.int64), scratch.array(pages, np.int64)
        canonical[:] = runner_up[:] = KEPT
        return cls(canonical, scratch.array(pages, np.float64), runner_up, scratch.array(pages, np.bool_))


def keep_or_drop(
    mains: Mains,
    order: NDArray[np.int64],
    originals: NDArray[np.int64],
    groups: Groups,
    threshold: float,
    matches: Matches,
    scratch: Scratch,
    pinned: int = 0,
) -> None:
    """Fill in `matches` for the pages of `order`, of which the first `pinned` are kept whatever they resemble.

    `originals` (n) names each page's best-ranked exact copy, often itself. Only those are in `groups`, and only
    their shingles are read.
    """
    pages = len(mains.keys)
    starts = scratch.array(pages + 2, np.int64)
    groups_of, kept = scratch.array(len(groups.members), np.int64), scratch.array(len(groups.members), np.int64)
    _invert(groups.members, groups.offsets, starts, groups_of)
    work = groups.offsets.copy(), kept, scratch.array(pages, np.int64), scratch.array(pages, np.int64)
    _decide(mains, order, pinned, originals, starts, groups_of, groups.offsets, threshold, *work, *matches)


@kernel
def _invert(
    members: NDArray[np.int64],
    offsets: NDArray[np.int64],
    starts: NDArray[np.int64],  # out (n + 2): page p's groups are groups_of[starts[p] : starts[p + 1]]
    groups_of: NDArray[np.int64],  # out
) -> None:
    for page in members:
        starts[page + 2] += 1
    for page in range(2, len(starts)):
        starts[page] += starts[page - 1]
    for group in range(len(offsets) - 1):
        for place in range(offsets[group], offsets[group + 1]):
            groups_of[starts[members[place] + 1]] = group
            starts[members[place] + 1] += 1


@kernel
def _decide(
    mains: Mains,
    order: NDArray[np.int64],
    pinned: int,
    originals: NDArray[np.int64],
    starts: NDArray[np.int64],
    groups_of: NDArray[np.int64],
    kept_from: NDArray[np.int64],  # a group's kept pages are order[kept[kept_from[g] : kept_to[g]]]
    threshold: float,
    kept_to: NDArray[np.int64],
    kept: NDArray[np.int64],
    seen_by: NDArray[np.int64],  # (n) by rank: 1 + the last rank that had it as a candidate
    candidates: NDArray[np.int64],  # (n) room for one page's
    canonical: NDArray[np.int64],
    similarity: NDArray[np.float64],
    runner_up: NDArray[np.int64],
    partial: NDArray[np.bool_],
) -> None:
    values, keys, words, _, shingles, offsets, exact = mains
    tally = np.zeros(SIGNATURE_LENGTH + 1, np.int64)  # of a page's candidates, by estimate
    for rank in range(len(order)):
        page = order[rank]
        original = originals[page]
        if original != page and equal_values(values[page], values[original]) < SIGNATURE_LENGTH:
            continue  # no copy after all: among billions of pages, two 64-bit keys may collide
        winner, best = -1, 0.0
        if rank >= pinned and original != page and canonical[original] == KEPT:
            winner, best = original, 1.0
        elif rank >= pinned:
            count, least = 0, least_estimate(threshold, exact)
            for group in groups_of[starts[original] : starts[original + 1]]:
                for other in kept[kept_from[group] : kept_to[group]]:
                    if seen_by[other] != rank + 1:
                        seen_by[other], rival = rank + 1, order[other]
                        guess = estimate(
                            values[page], values[rival], keys[page], keys[rival], words[page], words[rival]
                        )
                        if guess >= least:
                            level = int(guess * SIGNATURE_LENGTH)
                            candidates[count] = other * 256 + level
                            tally[level] += 1
                            count += 1
            # From the highest estimate down, until no lower one could beat the best so far.
            winner_rank, level, tried = len(order), SIGNATURE_LENGTH, 0
            while tried < count and (level + 1) / SIGNATURE_LENGTH > least_estimate(max(best, threshold), exact):
                if tried >= MOST_CONFIRMED:
                    partial[page] = True
                    break
                for candidate in candidates[: count if tally[level] else 0]:
                    if candidate % 256 == level:
                        other = candidate // 256
                        rival = order[other]
                        if exact:
                            found = confirm(shingles, offsets, original, rival)
                        else:
                            found = estimate(
                                values[page], values[rival], keys[page], keys[rival], words[page], words[rival]
                            )
                        if found >= threshold and (found > best or (found == best and other < winner_rank)):
                            winner, winner_rank, best = rival, other, found
                tried += tally[level]
                level -= 1
            for candidate in candidates[:count]:
                tally[candidate % 256] = 0
        if winner >= 0:
            canonical[page], similarity[page] = winner, best
            if runner_up[winner] < 0:
                runner_up[winner] = page
        else:
            for group in groups_of[starts[page] : starts[page + 1]]:
                kept[kept_to[group]] = rank
                kept_to[group] += 1
