"""`compare`: how alike two pages are, region by region."""

import os
from dataclasses import dataclass, field
from itertools import islice

from lshdedup.errors import LshdedupError
from lshdedup.matching.comparing.diffs import Piece, word_diff
from lshdedup.matching.comparing.grounds import Ground, Showing, find_grounds, text_overlap
from lshdedup.matching.verdict.names import RULE_NAMES
from lshdedup.matching.verdict.pairs import judge
from lshdedup.pages import Page, Record
from lshdedup.regions.rules import Rules
from lshdedup.settings import DEFAULT_SHINGLE, LOWEST_THRESHOLD, REGIONS, Limits, check_shingle
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.evidence.page import THIN_WORDS
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions


@dataclass(frozen=True)
class Comparison:
    similarity: float  # exact, of main
    regions: dict[str, float]  # a region of the frame that neither page has counts as 1
    too_thin: bool  # the words of main do not settle it, and `dedup` keeps both at any threshold
    words: dict[str, tuple[int, int]] = field(repr=False)
    diff: list[Piece] = field(repr=False)  # of main
    a_in_b: float = 0.0  # the exact share of the shingles of A's main that B's main has too
    b_in_a: float = 0.0
    kept_apart: str | None = None  # the rule by which `dedup` keeps both
    grounds: list[Ground] = field(default_factory=list, repr=False)  # what that rule rests on


def compare(
    a: str | os.PathLike[str] | Page,
    b: str | os.PathLike[str] | Page,
    *,
    shingle: int = DEFAULT_SHINGLE,
    config: str | os.PathLike[str] | None = None,
    limits: Limits | None = None,
) -> Comparison:
    """The exact similarity of each region of two pages, and a word diff of their main text."""
    shingle, limits = check_shingle(shingle), limits or Limits()
    plan = Plan(Rules.load(config), limits=limits, digests=False, text=True, evidence=True, pieces=True, details=True)
    records = [_only_page(given, plan.limits) for given in (a, b)]
    pages = [(batch, place) for batch in sketch_stream(records, plan, 1) for place in range(len(batch))]
    for batch, place in pages:
        if batch.errors[place]:
            raise LshdedupError(f"{batch.records[place].id} cannot be read: {batch.errors[place]}.")
    first, second = (batch.texts_of(place) for batch, place in pages)
    words, other_words = (batch.words_of(place) for batch, place in pages)
    overlaps = {name: text_overlap(first[name], second[name], name, shingle) for name in REGIONS}
    regions = {name: overlap.similarity for name, overlap in overlaps.items()}
    counts = {name: (words[name], other_words[name]) for name in REGIONS}
    main, diff = overlaps["main"], word_diff(first["main"], second["main"])
    guards_differ = min(counts["main"]) < THIN_WORDS and len({batch.guards[place] for batch, place in pages}) > 1
    rule = (_rule(pages) or ("thin" if guards_differ else None)) if main.similarity >= LOWEST_THRESHOLD else None
    grounds = find_grounds(*(Showing.of(*page) for page in pages)) if rule else []
    too_thin = rule is not None or guards_differ
    return Comparison(main.similarity, regions, too_thin, counts, diff, main.a_in_b, main.b_in_a, rule, grounds)


def _rule(pages: list[tuple[Sketches, int]]) -> str | None:
    first, second = (batch.evidence[slice(*batch.spans[place])] for batch, place in pages)
    rule, reversed_rule = (RULE_NAMES[judge(*pair, 0.0, False).rule] for pair in ((first, second), (second, first)))
    return rule if rule == reversed_rule != "series" else None  # either page may go, and a series takes three


def _only_page(given: str | os.PathLike[str] | Page, limits: Limits) -> Record:
    pages = list(islice(Inputs(given, ReadOptions(limits=limits)).pages(), 2))
    if len(pages) != 1:
        raise LshdedupError(f"{given} holds {'several pages' if pages else 'no page'}; compare takes one page a side.")
    return pages[0]
