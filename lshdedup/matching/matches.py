"""The matching steps in order, on one machine."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from lshdedup.matching.bands import choose_bands, find_buckets
from lshdedup.matching.clustering import TURNS, keep_or_drop
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.greedy import Matches
from lshdedup.matching.groups import Groups, link_buckets, thin_groups, thin_keys
from lshdedup.matching.similarity import fill_band_keys
from lshdedup.progress import Progress
from lshdedup.scratch import Scratch
from lshdedup.settings import Clustering

BYTES_TO_SORT_A_KEY = 40
KEYS_AT_ONCE = 2**20


def match(
    corpus: Corpus,
    order: NDArray[np.int64],
    pinned: int,
    clustering: Clustering,
    scratch: Scratch,
    progress: Progress,
    matches: Matches | None = None,
) -> Matches:
    """Decide the pages of `order`, best-ranked first. The first `pinned` of them are kept whatever they resemble.

    `matches`, if given, is filled in, and may hold the similarities of twins elsewhere.
    """
    mains, threshold, memory = corpus.mains(), clustering.threshold, clustering.memory
    threads = max(1, min(clustering.workers, memory // 2 // (BYTES_TO_SORT_A_KEY * len(order) + 1)))
    ranges = 1 + BYTES_TO_SORT_A_KEY * len(order) // (memory // 2)
    originals = find_originals(corpus.pages["copy_key"].to_numpy(), order, scratch, ranges)
    distinct = order[originals[order] == order]
    bands, rows = choose_bands(threshold)
    keys = scratch.array((bands, len(distinct)), np.uint64)
    fill_band_keys(mains.values, mains.profiles, distinct, rows, keys, mains.words_only)
    matches, tried = matches or Matches.none(len(corpus), scratch), scratch.array(len(corpus) * TURNS, np.int64)

    def link_band(band: int) -> Groups:
        groups, crowds = link_buckets(mains, _buckets(keys[band], distinct, ranges), band, rows, threshold, tried)
        matches.partial[crowds.members] = True
        return groups

    found: list[Groups] = []
    known = np.zeros(1, np.uint64)
    with ThreadPoolExecutor(threads) as pool:
        try:
            for groups in pool.map(link_band, range(bands)):
                hashes = groups.hashes()
                new = known[np.searchsorted(known, hashes, "right") - 1] != hashes
                found.append(groups.where(new))
                known = np.sort(np.concatenate([known, hashes[new]]))
                progress("Matching", len(found), bands + 1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if not mains.words_only:
        thin = distinct[mains.profiles["guard"][distinct] != 0]
        found.append(thin_groups(thin_keys(mains.values, mains.profiles, thin), thin))
    keep_or_drop(mains, order, originals, Groups.joined(found), threshold, matches, scratch, pinned)
    return matches


def find_originals(
    keys: NDArray[np.uint64], order: NDArray[np.int64], scratch: Scratch, ranges: int = 1
) -> NDArray[np.int64]:
    """(n) the best-ranked page with the same copy key, for each page of `order`."""
    originals = scratch.array(len(keys), np.int64)
    originals[order] = order
    copies = _buckets(keys[order], order, ranges)
    originals[copies.members] = np.repeat(copies.members[copies.offsets[:-1]], copies.sizes)
    return originals


def _buckets(keys: NDArray[np.uint64], pages: NDArray[np.int64], ranges: int) -> Groups:
    """The pages that share a key. The keys are sorted in as many ranges as memory requires."""
    parts = []
    for part in range(ranges):
        within: slice | NDArray[np.int64] = slice(None)
        if ranges > 1:
            starts = range(0, len(keys), KEYS_AT_ONCE)
            within = np.concatenate(
                [at + np.flatnonzero(keys[at : at + KEYS_AT_ONCE] % ranges == part) for at in starts]
            )
        places, offsets = find_buckets(keys[within])
        parts.append(Groups(pages[within][places], offsets))
    return Groups.joined(parts)
