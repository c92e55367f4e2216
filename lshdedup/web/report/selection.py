"""What goes into a report of limited size: which clusters, which of their members, and which comparisons."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lshdedup.progress import Progress
from lshdedup.web.clusters import ClusterList
from lshdedup.web.document import embedded_json
from lshdedup.web.pairs import abridged, pair_of
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Example, Excerpt, Pair, Stretch

Value = TypeVar("Value")
RowPair = tuple[int, int]
Fields = dict[str, Any]

LISTING_SHARE = 0.8  # of the bytes, at most; comparisons get the rest
ROWS_AT_ONCE = 4_096
PAIRS = 10_000
PAIR_BYTES = 700  # the least that a comparison takes
READ_BYTES = 384 * 2**20  # of pages read again
DIFF_CHARACTERS = 64_000_000  # of texts that differ, as a diff costs far more than a sketch
LEAST_ROOM = 4_000  # characters that each diff gets before any gets more
LONGEST_NAME = 16_000  # bytes of JSON for an id, URL, title or reason; twice what web servers accept
NAME_ENDS = 60  # the characters that stay at each end of a longer one
SAME_AS_ID = 0


class Budget:
    """The bytes of JSON that may still be embedded."""

    def __init__(self, left: float) -> None:
        self.left = left

    def spend(self, value: object, instead_of: object = None) -> bool:
        """Pay for the value if it fits."""
        cost = _bytes(value) - (0 if instead_of is None else _bytes(instead_of))
        if fits := cost <= self.left:
            self.left -= cost
        return fits


@dataclass(frozen=True)
class Listing:
    """Clusters as JSON, each page without the fields that it shares with `usual`. embedded.js puts them back."""

    clusters: list[Fields]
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
    elif is_dataclass(value) and not isinstance(value, Excerpt | Stretch | type):
        result = replace(value, **{each.name: shortened(getattr(value, each.name), longest) for each in fields(value)})
    return result


def choose_clusters(survey: ClusterList, budget: Budget) -> Listing:
    """As many duplicates as fit, each cluster's weakest first.

    The largest and the weakest clusters take turns, and the nth duplicate of the kth cluster comes at time n * k. So
    neither a huge cluster nor a host of small ones crowds out the other.
    """
    count = len(survey.counts)
    turns = np.minimum(2 * np.argsort(survey.ordered("largest")) + 1, 2 * np.argsort(survey.ordered("weakest")) + 2)
    numbers = np.repeat(np.arange(count), survey.counts)
    places = np.arange(len(numbers)) - np.searchsorted(numbers, numbers)
    order = np.argsort((places + 1) * turns[numbers], kind="stable")
    usual = next((_written(member) for member in survey.members.take(order[:1]).to_pylist()), {})
    usual = {name: value for name, value in usual.items() if name not in ("row", "id")}

    def brief(page: Fields) -> Fields:
        return {name: value for name, value in _written(page).items() if (name, value) not in usual.items()}

    def rows() -> Iterator[tuple[int, Fields, Fields, Fields]]:
        for start in range(0, len(order), ROWS_AT_ONCE):
            some = order[start : start + ROWS_AT_ONCE]
            tables = survey.members.take(some), survey.canonicals.take(numbers[some]), survey.heads.take(numbers[some])
            yield from zip(numbers[some].tolist(), *(table.to_pylist() for table in tables), strict=True)

    listing = Budget(budget.left * LISTING_SHARE)
    chosen: dict[int, Fields] = {}
    for number, member, canonical, head in rows():
        member = brief(member)
        if number in chosen:
            if not listing.spend(member):
                break
            chosen[number]["members"].append(member)
        else:
            cluster = head | {"weakest": _rounded(head["weakest"]), "canonical": brief(canonical), "members": [member]}
            if not listing.spend(cluster):
                break
            chosen[number] = cluster
    made = Listing(list(chosen.values()), usual)
    budget.spend(made)
    return made


def choose_pairs(examples: list[Example], listing: Listing, sizes: NDArray[np.int64], budget: Budget) -> list[RowPair]:
    """The rows of the pages to compare, most telling first, as far as reading them again is cheap."""
    shown = ((example.kept.row, example.other.row) for example in examples)
    pairs: list[RowPair] = []
    rows: set[int] = set()
    left = READ_BYTES
    for pair in dict.fromkeys(chain(shown, listing.pairs())):
        if len(pairs) >= min(PAIRS, budget.left / PAIR_BYTES):
            break
        cost = sum(sizes[row if row >= 0 else pair[1]] for row in pair if row not in rows)  # twins weigh about the same
        if cost <= left:
            pairs.append(pair)
            rows.update(pair)
            left -= cost
    return pairs


def compare_pairs(
    wanted: list[RowPair], readings: Mapping[int, ShownPage], budget: Budget, progress: Progress
) -> dict[str, Pair]:
    """Compare pairs in order while there is room and time. Those that were cut then share what room is left."""
    pairs, long = {}, {}
    characters = DIFF_CHARACTERS
    for done, (kept, other) in enumerate(wanted):
        progress("Comparing pages", done, len(wanted))
        if budget.left < LEAST_ROOM:
            break
        a, b = readings[kept], readings[other]
        if a.texts and b.texts and a.texts["main"] != b.texts["main"]:
            if characters <= 0:
                continue
            characters -= len(a.texts["main"]) + len(b.texts["main"])
        key, whole = f"{kept}:{other}", shortened(pair_of(a, b))
        pair = abridged(whole, LEAST_ROOM)
        if budget.spend({key: pair}):
            pairs[key] = pair
            if pair != whole:
                long[key] = whole
    for done, (key, whole) in enumerate(sorted(long.items(), key=lambda item: _bytes(item[1]))):
        share = _bytes(pairs[key]) + int(budget.left) // (len(long) - done)
        pair, room = whole, share
        while _bytes(pair) > share and room > LEAST_ROOM:  # a character may take several bytes
            pair, room = abridged(whole, room), room * 3 // 4
        if _bytes(pair) <= share and budget.spend(pair, instead_of=pairs[key]):
            pairs[key] = pair
    return pairs


def _written(page: Fields) -> Fields:
    page = page | {name: SAME_AS_ID for name in ("url", "source") if page[name] == page["id"]}
    return shortened(page | ({"similarity": _rounded(page["similarity"])} if "similarity" in page else {}))


def _rounded(similarity: float) -> float:
    """To the three decimals that are shown. Only equal texts show as 1."""
    return similarity if similarity == 1 else min(round(similarity, 3), 0.999)


def _bytes(value: object) -> int:
    return len(embedded_json(value)) + 1
