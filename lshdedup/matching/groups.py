"""Banded LSH: pages that agree on every value of one band share a bucket, in which likeness links them into groups.

No step lists a large bucket's pairs.
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.clustering import CROWD, LEADERS, WINDOW, linked_roots
from lshdedup.matching.mains import Mains, Profiles
from lshdedup.settings import SIGNATURE_LENGTH

RECALL = 0.995  # of pairs exactly at the threshold; verification removes the false candidates that this lets in

FURTHER_VALUES = 32  # a crowd is sorted by so many signature values after the band, and then by label
SLICE = 2048
COMPANY = 3  # the fewest different thin pages that meet, where there are as many


@cache
def choose_bands(threshold: float) -> tuple[int, int]:
    """The number of bands, and of values in each: the widest bands that still reach RECALL."""
    shapes = ((SIGNATURE_LENGTH // rows, rows) for rows in range(SIGNATURE_LENGTH, 0, -1))
    return next((bands, rows) for bands, rows in shapes if 1 - (1 - threshold**rows) ** bands >= RECALL)


def find_buckets(keys: NDArray[np.uint64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The places of keys that repeat, bucket by bucket and ascending in each, and the buckets' offsets."""
    # Sorting plain integers is several times as fast as argsort, so each key gives its low bits to its place.
    low = np.uint64(2 ** len(keys).bit_length() - 1)
    packed = keys & ~low
    packed |= np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    places = (packed[_beside_a_match((packed[1:] ^ packed[:-1]) <= low, len(keys))] & low).astype(np.int64)
    del packed
    places = places[np.argsort(keys[places], kind="stable")]  # the whole keys decide
    whole = keys[places]
    repeated = _beside_a_match(whole[1:] == whole[:-1], len(whole))
    places, whole = places[repeated], whole[repeated]
    starts = np.flatnonzero(whole[1:] != whole[:-1]) + 1
    return places, np.concatenate([[0], starts, [len(places)]]) if len(places) else np.zeros(1, np.int64)


def _beside_a_match(same_as_next: NDArray[np.bool_], length: int) -> NDArray[np.bool_]:
    marked = np.zeros(length, np.bool_)
    marked[1:] = same_as_next
    marked[:-1] |= same_as_next
    return marked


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
    further = np.hstack([further, mains.profiles["label"][others, None].astype("<u8").view("<u2")])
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
    roots = linked_roots(mains, buckets.members, buckets.offsets, threshold, tried)
    sizes = np.bincount(roots)
    linked = np.flatnonzero(sizes[roots] > 1)
    return Groups.of_sizes(buckets.members[linked[np.argsort(roots[linked], kind="stable")]], sizes[sizes > 1])


def thin_keys(values: NDArray[np.uint16], profiles: Profiles, rows: NDArray[np.int64]) -> NDArray[np.uint64]:
    """Pages with next to no text share no band unless they are twins, so that a site's redirects make no crowd.

    By these keys each meets a few others with like words, so that its row can name a lookalike. The high half is two
    values of the signature. The low half sorts equal words together, and then equal guards.
    """
    like_words = np.ascontiguousarray(values[rows, :2]).view(np.uint32).ravel().astype(np.uint64)
    return like_words << 32 | profiles["key"][rows] >> 56 << 24 | profiles["guard"][rows] >> 40


def thin_groups(keys: NDArray[np.uint64], pages: NDArray[np.int64]) -> Groups:
    """Cut each run of keys with one high half into companies. The last takes those that are left over."""
    distinct, places = np.unique(keys, return_inverse=True)
    first, stop = (np.searchsorted(distinct >> 32, distinct >> 32, side) for side in ("left", "right"))
    last_company = np.maximum((stop - first) // COMPANY - 1, 0)
    companies = first + np.minimum((np.arange(len(distinct)) - first) // COMPANY, last_company)
    members, offsets = find_buckets(companies[places].astype(np.uint64))
    return Groups(pages[members], offsets)
