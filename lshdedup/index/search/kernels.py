"""Compiled loops over the search tables.

A run is a sorted uint64 array of `hash of a band << 32 | page`. `sketches` is (m, 2): each region's key and word count.
`regions` is (n, 5): each page's, or -1. Pages and regions out of range are skipped, so a damaged file cannot crash.
"""

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import signed
from lshdedup.index.search.guards import GUARD, NUMBERS, PICTURES, TITLE
from lshdedup.matching.keys import band_key
from lshdedup.matching.similarity import estimate
from lshdedup.matching.verdict.rules import CAPTION_WORDS, MOST_PICTURES, PICTURE_WORDS
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import THIN_WORDS
from lshdedup.sketches.signatures import shorten
from lshdedup.tokens.vectors import count_bits

HALF = np.uint64(32)
LOW = np.uint64(0xFFFFFFFF)

shorten_few = kernel(shorten)  # for one signature, numpy's overhead outweighs the work


@inlined
def _band_hash(values: NDArray[np.uint16], band: int, rows: int) -> np.uint64:
    return band_key(values, band, rows, np.uint64(0)) >> HALF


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
def _near(run: NDArray[np.uint64], targets: NDArray[np.uint64]) -> NDArray[np.int64]:
    """Hashes are even, so interpolation lands near each place. All take each step together, to overlap cache misses."""
    last, scale = len(run) - 1, len(run) / 2.0**64
    guesses = np.empty(len(targets), np.int64)
    for band in range(len(targets)):
        guesses[band] = min(int(float(targets[band]) * scale), last)
    for _ in range(3):
        for band in range(len(targets)):
            error = int((float(targets[band]) - float(run[guesses[band]])) * scale)
            guesses[band] = max(0, min(guesses[band] + error, last))
    return guesses


@inlined
def _first_at_least(run: NDArray[np.uint64], target: np.uint64, guess: int) -> int:
    last = len(run) - 1
    low, high, step = guess, guess, 4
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


@kernel
def find_buckets(
    run: NDArray[np.uint64], keys: NDArray[np.uint64], most: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where the entries under each key start, and how many there are, up to the most that is given for it."""
    starts, counts = _near(run, keys), np.zeros(len(keys), np.int64)
    for key in range(len(keys)):
        at = starts[key] = _first_at_least(run, keys[key], starts[key])
        while at < min(len(run), starts[key] + most[key]) and run[at] & ~LOW == keys[key]:
            at += 1
        counts[key] = at - starts[key]
    return starts, counts


@inlined
def _first_shared_band(a: NDArray[np.uint16], b: NDArray[np.uint16], bands: int, rows: int) -> int:
    for band in range(bands):
        differences = 0
        for place in range(band * rows, (band + 1) * rows):
            differences |= a[place] ^ b[place]
        if differences == 0:
            return band
    return -1


@inlined
def _told_apart(
    own: NDArray[np.uint64],
    other: NDArray[np.uint64],
    words: int,  # in the shorter main
    slots: NDArray[np.int32],  # (5) negative for a region that the query lacks
    scores: NDArray[np.float64],  # (5) each region's similarity
) -> bool:
    """Whether two pages with like mains are different pages.

    A page with a thin main matches only its equal. A main that is a guess or a caption may be text of the site's
    template, so within one frame it does not outweigh another title or other pictures.
    """
    other_title, unequal = own[TITLE] != other[TITLE], own[GUARD] != other[GUARD]
    guarded = own[GUARD] != 0 and other[GUARD] != 0
    if guarded and (own[GUARD] ^ other[GUARD]) & np.uint64(1):  # only one is of format 1, so they do not compare
        unequal = other_title
    if unequal and words < THIN_WORDS:
        return True
    alike, same_words = 0, True
    for part in range(len(slots)):
        same_words &= scores[part] == 1
        if part != MAIN and slots[part] >= 0:
            alike += 1 if scores[part] >= 0.5 else -1
    if unequal and guarded and same_words:
        return True
    if alike < 0:
        return False
    if other_title and own[TITLE] != 0 and other[TITLE] != 0 and (unequal or words < CAPTION_WORDS):
        return True
    return words <= PICTURE_WORDS * min(_pictures_beyond(own, other), _pictures_beyond(other, own), MOST_PICTURES)


@inlined
def _pictures_beyond(own: NDArray[np.uint64], other: NDArray[np.uint64]) -> int:
    """A page has at least so many pictures that the other lacks."""
    most = 0
    for column in range(PICTURES, NUMBERS):
        most = max(most, count_bits(own[column] & ~other[column]))
    return most


@kernel
def find(
    run: NDArray[np.uint64],
    bands: int,
    rows: int,
    scan_from: int,  # this page and those after it are compared one by one
    regions: NDArray[np.int32],
    retired: NDArray[np.bool_],
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
    guards: NDArray[np.uint64],  # (n, 4) see guards.py
    guard: NDArray[np.uint64],  # (4) the query's
    slots: NDArray[np.int32],  # (5) the query's rows in the next three
    values: NDArray[np.uint16],
    keys: NDArray[np.uint64],
    words: NDArray[np.uint32],
    part: int,  # which of the five is compared
    threshold: float,
    found: NDArray[np.float64],  # out (any, 6) each region's similarity, then the page
    count: int,  # of the matches so far
) -> int:
    """Count on the pages that match one query, and write as many of them as fit. If not all do, it may overcount.

    A region's similarity is 1 where neither page has it, and 0 where only one has.
    """
    slot = slots[part]
    if slot < 0 or words[slot] == 0:
        return count
    own = values[slot]
    buckets = np.empty(bands if len(run) else 0, np.uint64)
    for band in range(len(buckets)):
        buckets[band] = _band_hash(own, band, rows) << HALF
    guesses, counted = _near(run, buckets), np.int64(-1)
    for band in range(-1, len(buckets)):
        start = scan_from if band < 0 else _first_at_least(run, buckets[band], guesses[band])
        for at in range(start, len(regions) if band < 0 else len(run)):
            if band >= 0 and run[at] & ~LOW != buckets[band]:
                break
            page = np.int64(at) if band < 0 else np.int64(run[at] & LOW)
            if page == counted or page >= len(regions) or retired[page]:
                continue
            region = regions[page, part]
            if region < 0 or region >= len(signatures):
                continue
            other = signatures[region]
            if estimate(own, other, keys[slot], sketches[region, 0], words[slot], sketches[region, 1]) < threshold:
                continue
            if band >= 0 and _first_shared_band(own, other, bands, rows) != band:  # a page counts only once
                continue
            if count < len(found):
                found[count, -1] = page
                for each in range(len(slots)):
                    a, b = slots[each], regions[page, each]
                    found[count, each] = (
                        estimate(values[a], signatures[b], keys[a], sketches[b, 0], words[a], sketches[b, 1])
                        if a >= 0 and 0 <= b < len(signatures)
                        else np.float64(a < 0 and b < 0)
                    )
                fewer = min(signed(words[slot]), signed(sketches[region, 1]))
                if part == MAIN and _told_apart(guard, guards[page], fewer, slots, found[count]):
                    continue
            count, counted = count + 1, page
    return count
