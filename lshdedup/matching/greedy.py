"""The pass that decides: in rank order, a page is a duplicate of the most similar page already kept."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.groups import Groups
from lshdedup.matching.similarity import (
    IS_HTML,
    Mains,
    confirm,
    equal_values,
    estimate_of,
    how_copies_compare,
    least_estimate,
    least_estimates,
)
from lshdedup.scratch import Scratch
from lshdedup.settings import SIGNATURE_LENGTH

KEPT = -1
MOST_CONFIRMED = 256  # candidates of one page; beyond that only the likeliest are confirmed
MOST_CROSS_CHECKED = 4  # a page with fewer likely candidates also tries those that only a cross-check could accept


class Matches(NamedTuple):
    canonical: NDArray[np.int64]  # (n) a duplicate's canonical, or KEPT
    similarity: NDArray[np.float64]  # (n) to that canonical
    how: NDArray[np.uint8]  # (n) that was found: EXACT and CORRECTED
    runner_up: NDArray[np.int64]  # (n) a canonical's best-ranked duplicate, or -1
    partial: NDArray[np.bool_]  # (n) a cap cut its search short

    @classmethod
    def none(cls, pages: int, scratch: Scratch) -> Self:
        canonical, runner_up = scratch.array(pages, np.int64), scratch.array(pages, np.int64)
        canonical[:] = runner_up[:] = KEPT
        similarity, how = scratch.array(pages, np.float64), scratch.array(pages, np.uint8)
        return cls(canonical, similarity, how, runner_up, scratch.array(pages, np.bool_))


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
    their evidence is read. A page whose similarity is already set has a twin elsewhere: it is never kept, and gets a
    canonical only if one here is more similar.
    """
    pages = len(mains.numbers)
    starts = scratch.array(pages + 2, np.int64)
    groups_of, kept = scratch.array(len(groups.members), np.int64), scratch.array(len(groups.members), np.int64)
    _invert(groups.members, groups.offsets, starts, groups_of)
    work = groups.offsets.copy(), kept, scratch.array(pages, np.int64), scratch.array(pages, np.int64)
    _decide(mains, order, pinned, originals, starts, groups_of, groups.offsets, threshold, matches, *work)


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
    matches: Matches,  # out
    kept_to: NDArray[np.int64],
    kept: NDArray[np.int64],
    seen_by: NDArray[np.int64],  # (n) by rank: 1 + the last rank that had it as a candidate
    candidates: NDArray[np.int64],  # (n) room for one page's
) -> None:
    canonical, similarity, how, runner_up, partial = matches
    values, numbers, exact = mains.values, mains.numbers, mains.exact
    least = least_estimates(threshold, exact, mains.cross_check)
    tally = np.zeros(SIGNATURE_LENGTH + 1, np.int64)  # of a page's candidates, by estimate
    for rank in range(len(order)):
        page = order[rank]
        original = originals[page]
        if original != page and equal_values(values[page], values[original]) < SIGNATURE_LENGTH:
            continue  # no copy after all: among billions of pages, two 64-bit keys may collide
        winner, best, best_how = -1, similarity[page], 0
        if rank >= pinned and original != page and canonical[original] == KEPT and similarity[original] == 0:
            winner, best, best_how = original, 1.0, how_copies_compare(mains, page)
        elif rank >= pinned:
            count = 0
            for group in groups_of[starts[original] : starts[original + 1]]:
                for other in kept[kept_from[group] : kept_to[group]]:
                    if seen_by[other] != rank + 1:
                        seen_by[other], rival = rank + 1, order[other]
                        guess = estimate_of(values, numbers, page, rival)
                        if guess >= least[numbers[page, IS_HTML] | numbers[rival, IS_HTML]]:
                            level = int(guess * SIGNATURE_LENGTH)
                            candidates[count] = other * 256 + level
                            tally[level] += 1
                            count += 1
            # From the highest estimate down, until no lower one could beat the best so far.
            winner_rank, level, tried = -1, SIGNATURE_LENGTH, 0
            while tried < count:
                likely = (level + 1) / SIGNATURE_LENGTH > least_estimate(max(best, threshold), exact)
                most = MOST_CONFIRMED if likely else MOST_CROSS_CHECKED if best == 0 else 0
                if tried + tally[level] > most:
                    partial[page] |= likely
                    if tried >= most:
                        break
                    _keep_best_ranked(candidates[:count], level, most - tried)
                for candidate in candidates[: count if tally[level] else 0]:
                    if candidate % 256 == level:
                        other = candidate // 256
                        found, found_how = confirm(mains, original, order[other], threshold)
                        if found > best or (found == best > 0 and other < winner_rank):
                            winner, winner_rank, best, best_how = order[other], other, found, found_how
                tried += tally[level]
                level -= 1
            if count:
                tally[:] = 0
        if winner >= 0:
            canonical[page], similarity[page], how[page] = winner, best, best_how
            if runner_up[winner] < 0:
                runner_up[winner] = page
        elif best == 0:
            for group in groups_of[starts[page] : starts[page + 1]]:
                kept[kept_to[group]] = rank
                kept_to[group] += 1


@inlined
def _keep_best_ranked(candidates: NDArray[np.int64], level: int, room: int) -> None:
    """Strike out all but so many candidates of a level. Which stay must not depend on the order of the groups."""
    last = -1
    for _ in range(room):
        lowest = 2**62
        for candidate in candidates:
            lowest = candidate if candidate % 256 == level and last < candidate < lowest else lowest
        last = lowest
    for place in range(len(candidates)):
        if candidates[place] % 256 == level and candidates[place] > last:
            candidates[place] = 255
