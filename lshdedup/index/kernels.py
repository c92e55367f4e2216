"""Compiled loops over the search tables.

A run is a sorted uint64 array of `hash of a band << 32 | page`. `sketches` is (m, 2): each region's key and word count.
`regions` is (n, 5): each page's, or -1. Pages and regions out of range are skipped, so a damaged file cannot crash.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.matching.similarity import estimate

HALF = np.uint64(32)
LOW = np.uint64(0xFFFFFFFF)
MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _band_hash(values: NDArray[np.uint16], band: int, rows: int) -> np.uint64:
    mixed = np.uint64(band + 1) * MULTIPLIER
    for place in range(band * rows, (band + 1) * rows):
        mixed = (mixed ^ (mixed >> HALF) ^ np.uint64(values[place])) * MULTIPLIER
    return mixed >> HALF


@kernel
def band_entries(
    signatures: NDArray[np.uint16], regions: NDArray[np.int64], pages: NDArray[np.int64], bands: int, rows: int
) -> NDArray[np.uint64]:
    """The unsorted entries of a run for n pages, whose signatures are at `regions` (n)."""
    entries = np.empty(len(pages) * bands, np.uint64)
    for place in range(len(pages)):
        values = signatures[regions[place]]
        for band in range(bands):
            entries[place * bands + band] = _band_hash(values, band, rows) << HALF | np.uint64(pages[place])
    return entries


@inlined
def _first_at_least(run: NDArray[np.uint64], target: np.uint64) -> int:
    """Hashes are even, so two interpolations land near the place and spare most of a binary search's cache misses."""
    last, scale = len(run) - 1, len(run) / 2.0**64
    guess = min(int(float(target) * scale), last)
    for _ in range(2):
        guess = max(0, min(guess + int((float(target) - float(run[guess])) * scale), last))
    low, high, step = guess, guess, 8
    while low > 0 and run[low] >= target:
        low, step = max(0, low - step), step * 4
    while high <= last and run[high] < target:
        high, step = min(last + 1, high + step), step * 4
    while low < high:
        middle = (low + high) // 2
        if run[middle] < target:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _first_shared_band(a: NDArray[np.uint16], b: NDArray[np.uint16], bands: int, rows: int) -> int:
    for band in range(bands):
        differences = 0
        for place in range(band * rows, (band + 1) * rows):
            differences |= a[place] ^ b[place]
        if differences == 0:
            return band
    return -1


@kernel
def find(
    run: NDArray[np.uint64],
    bands: int,
    rows: int,
    scan_from: int,  # this page and those after it are compared one by one
    regions: NDArray[np.int32],
    part: int,  # which of the five is compared
    retired: NDArray[np.bool_],
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
    values: NDArray[np.uint16],  # (128) of the query
    sketch: NDArray[np.uint64],  # (2) of the query
    threshold: float,
    pages: NDArray[np.int64],  # out
    similarities: NDArray[np.float64],  # out
    count: int,  # of the matches so far
) -> int:
    """Count on the pages that match one query, and write as many of them as fit."""
    for band in range(-1, bands if len(run) else 0):
        bucket = np.uint64(0) if band < 0 else _band_hash(values, band, rows)
        start, stop = (scan_from, len(regions)) if band < 0 else (_first_at_least(run, bucket << HALF), len(run))
        for at in range(start, stop):
            if band >= 0 and run[at] >> HALF != bucket:
                break
            page = at if band < 0 else np.int64(run[at] & LOW)
            if page >= len(regions) or retired[page]:
                continue
            region = regions[page, part]
            if region < 0 or region >= len(signatures):
                continue
            other = signatures[region]
            similarity = estimate(values, other, sketch[0], sketches[region, 0], sketch[1], sketches[region, 1])
            # A page that shares several bands counts in the first of them alone.
            if similarity >= threshold and (band < 0 or _first_shared_band(values, other, bands, rows) == band):
                if count < len(pages):
                    pages[count], similarities[count] = page, similarity
                count += 1
    return count


@kernel
def estimate_regions(
    regions: NDArray[np.int32],
    pages: NDArray[np.int64],
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
    slots: NDArray[np.int32],  # (5) the query's rows in the next two
    values: NDArray[np.uint16],
    own: NDArray[np.uint64],
) -> NDArray[np.float64]:
    """(pages, 5): 1 where neither has the region, and 0 where only one has."""
    similarities = np.zeros((len(pages), len(slots)), np.float64)
    for page in range(len(pages)):
        for part in range(len(slots)):
            a, b = slots[part], regions[pages[page], part]
            if a >= 0 and 0 <= b < len(signatures):
                similarities[page, part] = estimate(
                    values[a], signatures[b], own[a, 0], sketches[b, 0], own[a, 1], sketches[b, 1]
                )
            elif a < 0 and b < 0:
                similarities[page, part] = 1.0
    return similarities


@kernel
def estimate_pairs(
    values: NDArray[np.uint16], sketches: NDArray[np.uint64], a: NDArray[np.int64], b: NDArray[np.int64]
) -> NDArray[np.float64]:
    similarities = np.empty(len(a), np.float64)
    for pair in range(len(a)):
        x, y = a[pair], b[pair]
        similarities[pair] = estimate(
            values[x], values[y], sketches[x, 0], sketches[y, 0], sketches[x, 1], sketches[y, 1]
        )
    return similarities
