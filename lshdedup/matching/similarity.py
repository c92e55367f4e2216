"""Jaccard similarity: estimated from signatures, or confirmed on the pages' evidence."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html.vocabulary import signed
from lshdedup.matching.verdict.rules import ACCEPTED, CROSS_CHECK_GAIN, judge
from lshdedup.settings import SIGNATURE_LENGTH, Settings
from lshdedup.sketches.evidence.page import FLAGS, HTML, Evidence

SHINGLE_SIZE = Settings.shingle_size
NEARLY_ONE = 1 - 0.5 / SIGNATURE_LENGTH
MARGIN = 3.5  # standard deviations of the estimate: a pair at the threshold falls lower about once in 3,000


# What is known of a page besides its signature. KEY and WORDS are of its own text. Only pages with one GUARD meet.
# DOUBT is the guard of sketches/pages.py, which holds where evidence is lacking. LABEL hashes its title, or is DOUBT.
NUMBERS = 7
KEY, WORDS, GUARD, DOUBT, LABEL, IS_HTML, HOW = range(NUMBERS)

# How a similarity was found. A page's HOW says whether it has evidence, and whether a template changed its own text.
EXACT, CORRECTED = 1, 2


class Mains(NamedTuple):
    """The texts by which n pages are compared, as the kernels read them."""

    values: NDArray[np.uint16]  # (n, 128)
    numbers: NDArray[np.uint64]  # (n, NUMBERS)
    evidence: Evidence
    offsets: NDArray[np.int64]  # (n + 1) into evidence, of which a page may have none
    exact: bool  # otherwise evidence can only refuse a pair
    cross_check: bool


@inlined
def equal_values(values_a: NDArray[np.uint16], values_b: NDArray[np.uint16]) -> np.uint16:
    equal = np.uint16(0)
    for place in range(SIGNATURE_LENGTH):
        equal = np.uint16(equal + (values_a[place] == values_b[place]))
    return equal


@inlined
def estimate(
    values_a: NDArray[np.uint16], values_b: NDArray[np.uint16], key_a: int, key_b: int, words_a: int, words_b: int
) -> float:
    """The share of equal values. It is 1 only for the same words, since 128 values often miss a small edit."""
    if key_a == key_b:
        return 1.0
    if words_a <= SHINGLE_SIZE and words_b <= SHINGLE_SIZE:  # one shingle each, whose 32-bit hashes may collide
        return 0.0
    return min(float(equal_values(values_a, values_b)) / SIGNATURE_LENGTH, NEARLY_ONE)


@inlined
def least_estimate(similarity: float, exact: bool) -> float:
    """The lowest estimate that may hide this similarity. Without exact confirmation, estimates are taken as true."""
    if not exact:
        return similarity
    return similarity - MARGIN * (similarity * (1 - similarity) / SIGNATURE_LENGTH) ** 0.5 - 1 / SIGNATURE_LENGTH


@inlined
def estimate_of(values: NDArray[np.uint16], numbers: NDArray[np.uint64], a: int, b: int) -> float:
    return estimate(values[a], values[b], numbers[a, KEY], numbers[b, KEY], numbers[a, WORDS], numbers[b, WORDS])


@kernel
def confirm(mains: Mains, a: int, b: int, threshold: float) -> tuple[float, int]:
    """The similarity of two pages and how it was found, or 0 if it is below the threshold or the pair is refused."""
    first = mains.evidence[mains.offsets[a] : mains.offsets[a + 1]]
    second = mains.evidence[mains.offsets[b] : mains.offsets[b + 1]]
    found = estimate_of(mains.values, mains.numbers, a, b)
    if len(first) == 0 or len(second) == 0:
        return found if found >= threshold and mains.numbers[a, DOUBT] == mains.numbers[b, DOUBT] else 0.0, 0
    cross_check = mains.cross_check and (first[FLAGS] | second[FLAGS]) & HTML != 0
    similarity, crossed, refusal = judge(first, second, threshold if mains.exact else 0.0, cross_check)
    found = similarity if mains.exact else found
    how = how_copies_compare(mains, a) | how_copies_compare(mains, b) | (CORRECTED if crossed else 0)
    return found if found >= threshold and refusal == ACCEPTED else 0.0, how


@inlined
def how_copies_compare(mains: Mains, page: int) -> int:
    return signed(mains.numbers[page, HOW]) & (EXACT | CORRECTED if mains.exact else CORRECTED)


@inlined
def least_estimates(threshold: float, exact: bool, cross_check: bool) -> tuple[float, float]:
    """The lowest estimate that is worth confirming: between plain texts, and if a page is HTML."""
    least = least_estimate(threshold, exact)
    return least, min(least, threshold - CROSS_CHECK_GAIN) if cross_check else least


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
