"""From a band's buckets to groups of pages that are linked by likeness. No step lists a large bucket's pairs."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.similarity import IS_HTML, LABEL, Mains, confirm, estimate_of, least_estimates
from lshdedup.settings import SIGNATURE_LENGTH

CROWD = 128  # in a bucket of more pages than this, each is compared with only some of the others:
LEADERS = 4  # the best-ranked, which are the likeliest canonicals,
WINDOW = 16  # and those before it in the order of
FURTHER_VALUES = 32  # the signature values that follow the band, and then of their labels.
TURNS = 3  # it tries its likeliest leader, and the likeliest in each half of its window
SLICE = 2048


class Groups(NamedTuple):
    """Sets of pages, end to end."""

    members: NDArray[np.int64]
    offsets: NDArray[np.int64]  # (sets + 1)

    @classmethod
    def of_sizes(cls, members: NDArray[np.int64], sizes: NDArray[np.int64] | list[int]) -> Self:
        return cls(members, np.concatenate([[0], np.cumsum(sizes, dtype=np.int64)]))

    @classmethod
    def joined(cls, parts: "list[Groups]") -> Self:
        none = np.empty(0, np.int64)
        members = np.concatenate([none, *(part.members for part in parts)])
        return cls.of_sizes(members, np.concatenate([none, *(part.sizes for part in parts)]))

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def where(self, wanted: NDArray[np.bool_]) -> Self:
        sizes = self.sizes
        return self.of_sizes(self.members[np.repeat(wanted, sizes)], sizes[wanted])

    def hashes(self) -> NDArray[np.uint64]:
        """Equal for sets of the same pages, which most bands of a cluster find again."""
        mixed = self.members.astype(np.uint64) + np.uint64(1)
        for _ in range(3):
            mixed = (mixed ^ mixed >> np.uint64(31)) * np.uint64(0xD6E8FEB86659FD93)
        return np.add.reduceat(mixed, self.offsets[:-1]) if len(mixed) else mixed

    def distinct(self) -> Self:
        wanted = np.zeros(len(self.offsets) - 1, np.bool_)
        wanted[np.unique(self.hashes(), return_index=True)[1]] = True
        return self.where(wanted)


def link_buckets(
    mains: Mains, buckets: Groups, band: int, rows: int, threshold: float, tried: NDArray[np.int64]
) -> tuple[Groups, Groups]:
    """The linked groups in a band's buckets, whose pages are in rank order; and the buckets that were crowds."""
    is_crowd = buckets.sizes > CROWD
    crowds = buckets.where(is_crowd)
    groups = [link(mains, buckets.where(~is_crowd), threshold)]
    for crowd in np.split(crowds.members, crowds.offsets[1:])[:-1]:
        groups.append(link(mains, cut_crowd(mains, crowd, band, rows), threshold, tried))
    return Groups.joined(groups), crowds


def cut_crowd(mains: Mains, crowd: NDArray[np.int64], band: int, rows: int) -> Groups:
    """Overlapping slices of a crowd whose pages are in rank order. Each is led by the leaders, and is linked alone."""
    leaders, others = crowd[:LEADERS], crowd[LEADERS:]
    further = mains.values[np.ix_(others, ((band + 1) * rows + np.arange(FURTHER_VALUES)) % SIGNATURE_LENGTH)]
    further = np.hstack([further, mains.numbers[others, LABEL, None].astype("<u8").view("<u2")])
    text = np.ascontiguousarray(further, "<u2").view(f"S{2 * further.shape[1]}").ravel()
    others = others[np.argsort(text, kind="stable")]
    slices = [
        np.concatenate([leaders, others[max(0, start - WINDOW) : start + SLICE]])
        for start in range(0, len(others), SLICE)
    ]
    return Groups.of_sizes(np.concatenate(slices), [len(part) for part in slices])


def link(mains: Mains, buckets: Groups, threshold: float, tried: NDArray[np.int64] | None = None) -> Groups:
    """The connected sets in small buckets or, given `tried`, in slices of crowds.

    `tried` (n * TURNS), zeros at first, remembers each page's last verdicts, since most bands find a crowd again.
    """
    roots = np.arange(len(buckets.members))
    _link(mains, buckets.members, buckets.offsets, threshold, np.empty(0, np.int64) if tried is None else tried, roots)
    sizes = np.bincount(roots)
    linked = np.flatnonzero(sizes[roots] > 1)
    return Groups.of_sizes(buckets.members[linked[np.argsort(roots[linked], kind="stable")]], sizes[sizes > 1])


@inlined
def _root(roots: NDArray[np.int64], place: int) -> int:
    while roots[place] != place:
        roots[place] = roots[roots[place]]
        place = roots[place]
    return place


@kernel
def _link(
    mains: Mains,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    threshold: float,
    tried: NDArray[np.int64],  # 2 * (rival + 1), and 1 more if it was confirmed
    roots: NDArray[np.int64],  # in: each place in `members`; out: the first place of its set
) -> None:
    """A small bucket links on the estimate alone. In a crowd, chance would link everything, so links are confirmed."""
    values, numbers, sliced = mains.values, mains.numbers, len(tried) > 0
    least = least_estimates(threshold, mains.exact, mains.cross_check and not sliced)
    for bucket in range(len(bounds) - 1):
        first = bounds[bucket]
        for place in range(first + 1, bounds[bucket + 1]):
            page = members[place]
            for turn in range(TURNS if sliced else 1):
                start, stop = first, place
                if sliced and turn == 0:
                    stop = min(place, first + LEADERS)
                elif sliced:
                    start, stop = max(first + LEADERS, place - turn * WINDOW // 2), place - (turn - 1) * WINDOW // 2
                likeliest, highest = -1, 0.0
                for other in range(start, stop):
                    if _root(roots, other) == _root(roots, place):
                        continue
                    rival = members[other]
                    guess = estimate_of(values, numbers, page, rival)
                    if guess < least[numbers[page, IS_HTML] | numbers[rival, IS_HTML]]:
                        continue
                    if not sliced:
                        _join(roots, place, other)
                    elif (guess := guess + (numbers[page, LABEL] == numbers[rival, LABEL]) / 1024) > highest:
                        likeliest, highest = other, guess
                if likeliest >= 0:
                    rival, verdict = members[likeliest], tried[page * TURNS + turn]
                    if verdict // 2 != rival + 1:
                        verdict = 2 * (rival + 1) + (confirm(mains, page, rival, threshold)[0] > 0)
                        tried[page * TURNS + turn] = verdict
                    if verdict % 2:
                        _join(roots, place, likeliest)
    flatten(roots)


@kernel
def join_groups(members: NDArray[np.int64], offsets: NDArray[np.int64], roots: NDArray[np.int64]) -> None:
    """Join the pages of each group in a forest, where `roots` (n) holds for each page a lower one or itself."""
    for group in range(len(offsets) - 1):
        for place in range(offsets[group] + 1, offsets[group + 1]):
            _join(roots, members[offsets[group]], members[place])


@kernel
def flatten(roots: NDArray[np.int64]) -> None:
    """Make each page of such a forest name the lowest of its set."""
    for place in range(len(roots)):
        roots[place] = roots[roots[place]]


@inlined
def _join(roots: NDArray[np.int64], a: int, b: int) -> None:
    a, b = _root(roots, a), _root(roots, b)
    roots[max(a, b)] = min(a, b)
