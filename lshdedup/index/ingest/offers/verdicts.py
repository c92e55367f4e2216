"""Choosing the kept page that an offered one duplicates, as a batch run with `--keep first --page-only` would."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from lshdedup.index.ingest.offers.offered import Offered
from lshdedup.index.store.summaries import Summary
from lshdedup.matching.clustering import MOST_CONFIRMED
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.verdict.pairs import MOST_PICTURE_WORDS, Rule, has_telling_symbols, judge
from lshdedup.settings import MAIN
from lshdedup.sketches.evidence import Evidence

# Of equally similar pages, one of the earlier kind is named. A commit turns the second into the first, so nothing may
# stand between them.
STORED, PENDING, ADDED = range(3)


class Twin(NamedTuple):
    id: str
    known: Evidence | Summary  # the latter if the index has no evidence of it


class Candidate(NamedTuple):
    estimate: float
    same_label: bool
    kind: int
    number: int  # among those of its kind, in order of arrival


class Verdict(NamedTuple):
    id: str
    similarity: float
    verified: Literal["exact", "estimate"]
    place: tuple[int, int]  # the candidate's kind and number


def best_twin(
    page: Offered, candidates: Iterable[Candidate], load: Callable[[Candidate], Twin | None], threshold: float
) -> Verdict | None:
    """Candidates are confirmed from the highest estimate down, for as long as one could win."""
    best = None
    for candidate in sorted(candidates, key=lambda each: (-each[0], -each[1], each[2:]))[:MOST_CONFIRMED]:
        if best and candidate.estimate < least_estimate(best.similarity, True):
            break
        if (twin := load(candidate)) is None:
            continue
        if isinstance(twin.known, Summary):
            refused = _seem_to_differ(page, twin.known, candidate.estimate)
            found = Verdict(twin.id, candidate.estimate, "estimate", candidate[2:])
        else:
            similarity, _, rule = judge(page.evidence, twin.known, threshold, False)
            refused, found = rule != Rule.NONE, Verdict(twin.id, similarity, "exact", candidate[2:])
        wins = best is None or (-found.similarity, found.place) < (-best.similarity, best.place)
        if wins and found.similarity >= threshold and not refused:
            best = found
    return best


def _seem_to_differ(page: Offered, other: Summary, estimate: float) -> bool:
    """As much of a batch run's refusals as a summary can show. In doubt, pages differ."""
    own = page.summary
    if own.sha256 == other.sha256:
        return False
    frames = [(a, b) for part, (a, b) in enumerate(zip(own.regions, other.regions, strict=True)) if part != MAIN]
    same_frame = any(a and a == b for a, b in frames) or all(a == b for a, b in frames)
    retitled = bool(own.title and other.title and own.title != other.title)
    outweighed = page.words <= MOST_PICTURE_WORDS and other.details not in (None, own.details)
    # The same words in another text: if some of its symbols carry meaning, those may be what differs.
    respelt = estimate == 1 and own.regions[MAIN] != other.regions[MAIN]
    other_symbols = respelt and has_telling_symbols(page.evidence)
    return own.guard != other.guard or (same_frame and (retitled or outweighed)) or other_symbols
