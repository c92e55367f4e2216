"""What goes into a report of limited size: which clusters, which of their members, and which comparisons."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import chain, takewhile, zip_longest
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lshdedup.progress import Progress
from lshdedup.web.document import embedded_json
from lshdedup.web.pairs import abridged
from lshdedup.web.survey import Survey
from lshdedup.web.texts import ShownPage
from lshdedup.web.unreadable import in_turns
from lshdedup.web.views import Example, Excerpt, Pair

Value = TypeVar("Value")
RowPair = tuple[int, int]
Fields = dict[str, Any]

# Each list takes at most this share of the bytes that those before it left. Comparisons get the rest.
APART_SHARE, CLUSTER_SHARE, OTHER_SHARE = 0.15, 0.8, 0.25
ROWS_AT_ONCE = 4_096
PAIRS = 10_000
PAIR_BYTES = 700  # the least that a comparison takes
READ_BYTES = 384 * 2**20  # of pages read again
DIFF_CHARACTERS = 64_000_000  # of texts that differ, as a diff costs far more than a sketch
LEAST_ROOM = 4_000  # characters that each diff gets
DIFF_SHARE = 0.1  # of the spare bytes, as characters: each may take several, and stand in several texts
LONGEST_NAME = 16_000  # bytes of JSON for an id, URL, title or reason; twice what web servers accept
NAME_ENDS = 60  # the characters that stay at each end of a longer one
SAME_AS_ID = 0
USUAL_OUTCOME = {"status": "unique", "excluded_by": None, "has_lookalike": False}


class Budget:
    """The bytes of JSON that may still be embedded."""

    def __init__(self, left: float) -> None:
        self.left = left

    def spend(self, value: object) -> bool:
        """Pay for the value if it fits."""
        cost = _bytes(value)
        if fits := cost <= self.left:
            self.left -= cost
        return fits

    def buy(self, values: Iterable[Value], share: float) -> list[Value]:
        """The first values, as many as fit in that share of what is left."""
        allowed = Budget(self.left * share)
        bought = list(takewhile(allowed.spend, values))
        self.spend(bought)
        return bought


@dataclass(frozen=True)
class Listing:
    """The pages that a report lists. Those given as fields lack what they share with `usual`; embedded.js adds it."""

    apart: list[Example]
    clusters: list[Fields]
    others: list[Fields]
    usual: Fields

    def pairs(self) -> Iterator[RowPair]:
        """The rows of each listed duplicate's canonical and its own, the weakest of each cluster first."""
        rows = [[(each["canonical"]["row"], member["row"]) for member in each["members"]] for each in self.clusters]
        turns = [(place, pair) for pairs in rows for place, pair in enumerate(pairs)]
        return (pair for _, pair in sorted(turns, key=lambda turn: turn[0]))


def shortened(value: Value, longest: int = LONGEST_NAME) -> Value:
    """The value with each absurdly long name cut and marked, and such a URL no longer one that leads anywhere."""
    result: Any = value
    if isinstance(value, str):
        if len(value) > longest // 6 and _bytes(value) > longest:
            result = f"(cut from {len(value):,} characters) {value[:NAME_ENDS]} … {value[-NAME_ENDS:]}"
    elif isinstance(value, list):
        result = [shortened(item, longest) for item in value]
    elif isinstance(value, dict):
        result = {name: shortened(item, longest) for name, item in value.items()}
    elif is_dataclass(value) and not isinstance(value, Excerpt | type):
        result = replace(value, **{each.name: shortened(getattr(value, each.name), longest) for each in fields(value)})
    return result


def choose_pages(survey: Survey, budget: Budget) -> Listing:
    first = survey.members(survey.drops[:1]).to_pylist()
    usual = {name: value for page in first for name, value in _written(page).items() if name not in ("row", "id")}
    usual |= USUAL_OUTCOME

    def brief(page: Fields) -> Fields:
        return {name: value for name, value in _written(page).items() if (name, value) not in usual.items()}

    pairs = survey.apart.take(in_turns(survey.apart["kept_apart"]))  # so that a common rule hides no rare one
    examples = chain.from_iterable(map(survey.examples, _batches(pairs)))
    apart = budget.buy(map(shortened, examples), APART_SHARE)
    clusters = _choose_clusters(survey, budget, brief)
    outcomes = chain.from_iterable(survey.outcomes(rows).to_pylist() for rows in _batches(survey.others))
    return Listing(apart, clusters, budget.buy(map(brief, outcomes), OTHER_SHARE), usual)


def _choose_clusters(survey: Survey, budget: Budget, brief: Callable[[Fields], Fields]) -> list[Fields]:
    """As many duplicates as fit, each cluster's weakest first.

    The orders of the clusters take turns, and the nth duplicate of the kth cluster comes at time n * k. So neither a
    huge cluster nor a host of small ones crowds out the other.
    """
    turns = 1 + np.min([np.argsort(order) for order in survey.orders.values()], axis=0)
    numbers = np.repeat(np.arange(len(turns)), survey.counts)
    places = np.arange(len(numbers)) - np.searchsorted(numbers, numbers)

    def rows() -> Iterator[tuple[Fields, Fields, Fields]]:
        for some in _batches(np.argsort((places + 1) * turns[numbers], kind="stable")):
            heads = survey.heads.take(numbers[some])
            tables = survey.members(survey.drops.take(some)), survey.places(heads["kept"]), heads.drop_columns("kept")
            yield from zip(*(table.to_pylist() for table in tables), strict=True)

    allowed = Budget(budget.left * CLUSTER_SHARE)
    chosen: dict[int, Fields] = {}
    for member, canonical, head in rows():
        member, known = brief(member), chosen.get(canonical["row"])
        cluster = known or head | {"weakest": _rounded(head["weakest"]), "canonical": brief(canonical), "members": []}
        if not allowed.spend(member if known else [cluster, member]):
            break
        chosen.setdefault(canonical["row"], cluster)["members"].append(member)
    budget.spend(clusters := list(chosen.values()))
    return clusters


def choose_pairs(examples: list[Example], listing: Listing, sizes: NDArray[np.int64], budget: Budget) -> list[RowPair]:
    """The rows of the pages to compare, most telling first, as far as reading them again is cheap."""
    shown, apart = ([(each.kept.row, each.other.row) for each in some] for some in (examples, listing.apart))
    listed = filter(None, chain.from_iterable(zip_longest(listing.pairs(), apart)))
    pairs: list[RowPair] = []
    rows: set[int] = set()
    left = READ_BYTES
    for pair in dict.fromkeys(chain(shown, listed)):
        if len(pairs) >= min(PAIRS, budget.left / PAIR_BYTES):
            break
        # A page of another index weighs about as much as its twin.
        cost = sum(sizes[row if row < len(sizes) else pair[1]] for row in pair if row not in rows)
        if cost <= left:
            pairs.append(pair)
            rows.update(pair)
            left -= cost
    return pairs


def compare_pairs(
    wanted: list[RowPair],
    compare: Callable[[int, int], Pair],
    readings: Mapping[int, ShownPage],
    budget: Budget,
    progress: Progress,
) -> dict[str, Pair]:
    """Compare pairs in order while there is room and time. Each may take a share of what the rest will not need."""
    pairs, characters = {}, DIFF_CHARACTERS
    for done, (kept, other) in enumerate(wanted):
        progress("Comparing pages", done, len(wanted))
        if budget.left < LEAST_ROOM:
            break
        a, b = readings[kept], readings[other]
        if a.texts and b.texts and a.texts["main"] != b.texts["main"]:
            if characters <= 0:
                continue
            characters -= len(a.texts["main"]) + len(b.texts["main"])
        spare = budget.left - (len(wanted) - done) * 3 * LEAST_ROOM  # its diff, its own texts, and what it lacks
        key, pair = (
            f"{kept}:{other}",
            abridged(shortened(compare(kept, other)), LEAST_ROOM + int(max(0, spare) * DIFF_SHARE)),
        )
        if budget.spend({key: pair}):
            pairs[key] = pair
    return pairs


def _batches(rows: Any) -> Iterator[Any]:
    return (rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE))


def _written(page: Fields) -> Fields:
    page = page | {name: SAME_AS_ID for name in ("url", "source") if page[name] == page["id"]}
    return shortened(page | ({"similarity": _rounded(page["similarity"])} if "similarity" in page else {}))


def _rounded(similarity: float) -> float:
    """To the three decimals that are shown. Only equal texts show as 1."""
    return similarity if similarity == 1 else min(round(similarity, 3), 0.999)


def _bytes(value: object) -> int:
    return len(embedded_json(value)) + 1
