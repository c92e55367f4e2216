"""Finding the candidates of one page in a few calls, where searching for a batch would mostly cost its set-up."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.index.search.bands import LOW, Run
from lshdedup.index.search.kept import MOST_SCANNED, bucket_keys
from lshdedup.index.search.kernels import find_buckets
from lshdedup.matching.similarity import estimate

NONE = np.empty(0, np.int64)


def keys_of(values: NDArray[np.uint16], key: int, guard: int, label: int, shape: tuple[int, int]) -> NDArray[np.uint64]:
    """Those under which a kept page with this signature (1, 128) stands."""
    return bucket_keys(values, np.array([[key, guard, label]], np.uint64), *shape)[0]


def pages_under(runs: Sequence[Run], keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    """The pages that stand under these keys, some of them several times. Kept pages come with numbers of none."""
    pages = NONE
    for run in runs:
        pages = _with_members(pages, run, keys)
    return pages


@kernel
def _with_members(pages: NDArray[np.int64], run: Run, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
    if len(run) == 0:
        return pages
    buckets, most, size = np.empty_like(keys), np.empty(len(keys), np.int64), len(pages)
    for key in range(len(keys)):
        buckets[key], most[key] = keys[key] & ~LOW, MOST_SCANNED
    starts, counts = find_buckets(run, buckets, most)
    for count in counts:
        size += count
    if size == len(pages):
        return pages
    more, size = np.empty(size, np.int64), len(pages)
    for at in range(size):
        more[at] = pages[at]
    for key in range(len(keys)):
        for entry in run[starts[key] : starts[key] + counts[key]]:
            more[size], size = np.int64(entry - keys[key]), size + 1
    return more


@kernel
def estimates_against(
    values: NDArray[np.uint16],  # (128) the page's signature, with its key and word count
    key: int,
    words: int,
    regions: NDArray[np.int64],  # (k) rows of the next two, or negative
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
) -> NDArray[np.float64]:
    found = np.zeros(len(regions), np.float64)
    for place in range(len(regions)):
        region = regions[place]
        if 0 <= region < len(signatures) and sketches[region, 1] > 0:
            found[place] = estimate(values, signatures[region], key, sketches[region, 0], words, sketches[region, 1])
    return found
