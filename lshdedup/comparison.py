"""`compare`: how alike two pages are, region by region."""

import os
from dataclasses import dataclass, field
from itertools import islice

from lshdedup.diffs import Piece, word_diff
from lshdedup.errors import LshdedupError
from lshdedup.matching.similarity import exact_similarity
from lshdedup.pages import Page, Record
from lshdedup.regions.rules import Rules
from lshdedup.settings import MAIN, REGIONS, Limits
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sources import Inputs, ReadOptions
from lshdedup.workers import sketch_stream

Placed = tuple[Sketches, int]  # a page: its batch, and its place there


@dataclass(frozen=True)
class Comparison:
    similarity: float  # exact, of main
    regions: dict[str, float]  # a region of the frame that neither page has counts as 1
    too_thin: bool  # main is too little to go by and the rest differs, so `dedup` keeps both at any similarity
    words: dict[str, tuple[int, int]] = field(repr=False)
    diff: list[Piece] = field(repr=False)  # of main


def compare(
    a: str | os.PathLike[str] | Page,
    b: str | os.PathLike[str] | Page,
    *,
    config: str | os.PathLike[str] | None = None,
    limits: Limits | None = None,
) -> Comparison:
    """The exact similarity of each region of two pages, and a word diff of their main text."""
    plan = Plan(Rules.load(config), limits=limits or Limits(), digests=False, text=True, shingles=True)
    records = [_only_page(given, plan.limits) for given in (a, b)]
    first, second = ((batch, place) for batch in sketch_stream(records, plan, 1) for place in range(len(batch)))
    for batch, place in (first, second):
        if batch.errors[place]:
            raise LshdedupError(f"{batch.records[place].id} cannot be read: {batch.errors[place]}.")
    return compare_sketched(first, second)


def compare_sketched(first: Placed, second: Placed) -> Comparison:
    """Compare pages that were sketched with their text and shingles."""
    (a, slots_a), (b, slots_b) = ((batch, batch.slots[place].tolist()) for batch, place in (first, second))
    regions, words = {}, {}
    for name, x, y in zip(REGIONS, slots_a, slots_b, strict=True):
        words[name] = (0 if x == NO_REGION else int(a.words[x]), 0 if y == NO_REGION else int(b.words[y]))
        if all(words[name]):
            shingles = a.shingles[a.offsets[x] : a.offsets[x + 1]], b.shingles[b.offsets[y] : b.offsets[y + 1]]
            regions[name] = exact_similarity(*shingles)
        else:
            regions[name] = float(name != "main" and not any(words[name]))
    texts = ("" if slot == NO_REGION else batch.texts[slot] for batch, slot in ((a, slots_a[MAIN]), (b, slots_b[MAIN])))
    too_thin = bool(a.guards[first[1]] != b.guards[second[1]])
    return Comparison(regions["main"], regions, too_thin, words, word_diff(next(texts), next(texts)))


def _only_page(given: str | os.PathLike[str] | Page, limits: Limits) -> Record:
    records = Inputs(given, ReadOptions(limits=limits)).records()
    pages = list(islice((record for record in records if record.is_page), 2))
    if len(pages) != 1:
        raise LshdedupError(f"{given} holds {'several pages' if pages else 'no page'}; compare takes one page a side.")
    return pages[0]
