"""What goes into a report of limited size: which clusters, which of their members, and which comparisons."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import chain, zip_longest
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lshdedup.progress import Progress
from lshdedup.web.clusters import ClusterList
from lshdedup.web.document import embedded_json
from lshdedup.web.pairs import SHOWN_CHARACTERS, pair_of
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Cluster, Example, Excerpt, Pair

Value = TypeVar("Value")
RowPair = tuple[int, int]

CLUSTERS = 5_000
MEMBERS = 500  # of one cluster
LISTING_SHARE = 0.4  # of the bytes; comparisons get the rest
PAIRS = 6_000
READ_BYTES = 384 * 2**20  # of pages read again
DIFF_CHARACTERS = 64_000_000  # of texts that differ, as a diff costs far more than a sketch
LEAST_ROOM = 4_000
LONGEST_NAME = 1_000  # bytes of JSON for an id, URL, title or reason


class Budget:
    """The bytes of JSON that may still be embedded."""

    def __init__(self, left: float) -> None:
        self.left = left

    def spend(self, value: object) -> bool:
        """Pay for the value if it fits."""
        cost = len(embedded_json(value)) + 1
        if fits := cost <= self.left:
            self.left -= cost
        return fits


def shortened(value: Value) -> Value:
    """The value with each absurdly long name cut, and such a URL dropped, since half of one leads elsewhere."""
    result: Any = value
    if isinstance(value, str):
        while len(result) > LONGEST_NAME // 6 and len(embedded_json(result)) > LONGEST_NAME:
            result = f"{result[: min(LONGEST_NAME, len(result)) * 3 // 4]}…"
    elif isinstance(value, list):
        result = [shortened(item) for item in value]
    elif is_dataclass(value) and not isinstance(value, Excerpt | type):
        parts = {field.name: shortened(getattr(value, field.name)) for field in fields(value)}
        if parts.get("url") != getattr(value, "url", None):
            parts["url"] = None
        result = replace(value, **parts)
    return result


def choose_clusters(survey: ClusterList, budget: Budget) -> list[Cluster]:
    """The largest and the weakest in turn, then their members a round at a time, the weakest first."""
    listing = Budget(budget.left * LISTING_SHARE)
    numbers = dict.fromkeys(_in_turn([survey.ordered(order)[:CLUSTERS].tolist() for order in ("largest", "weakest")]))
    chosen: dict[int, Cluster] = {}
    for number in list(numbers)[:CLUSTERS]:
        cluster = shortened(survey.cluster(number, 1))
        if listing.left < budget.left * LISTING_SHARE / 3 or not listing.spend(cluster):
            break
        chosen[number] = cluster
    for place in range(1, MEMBERS):
        for number, cluster in chosen.items():
            if len(cluster.members) == place < cluster.duplicates:
                member = shortened(survey.member(number, place))
                if listing.spend(member):
                    cluster.members.append(member)
    clusters = list(chosen.values())
    budget.spend(clusters)
    return clusters


def choose_pairs(examples: list[Example], clusters: list[Cluster], sizes: NDArray[np.int64]) -> list[RowPair]:
    """The rows of the pages to compare, most telling first, as far as reading them again is cheap."""
    members = _in_turn([[(each.canonical.row, member.row) for member in each.members] for each in clusters])
    shown = ((example.kept.row, example.other.row) for example in examples)
    pairs: list[RowPair] = []
    rows: set[int] = set()
    left = READ_BYTES
    for pair in dict.fromkeys(chain(shown, members)):
        cost = sum(sizes[row if row >= 0 else pair[1]] for row in pair if row not in rows)  # twins weigh about the same
        if cost <= left and len(pairs) < PAIRS:
            pairs.append(pair)
            rows.update(pair)
            left -= cost
    return pairs


def compare_pairs(
    wanted: list[RowPair], readings: Mapping[int, ShownPage], budget: Budget, progress: Progress
) -> dict[str, Pair]:
    """Compare pairs in order while there is room and time. Where they are few, each diff may be longer."""
    pairs = {}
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
        room = min(max(LEAST_ROOM, int(budget.left) // (len(wanted) - done)), SHOWN_CHARACTERS)
        entry = {f"{kept}:{other}": shortened(pair_of(a, b, room=room))}
        if budget.spend(entry):
            pairs.update(entry)
    return pairs


def _in_turn(lists: Iterable[list[Value]]) -> Iterator[Value]:
    return (item for item in chain.from_iterable(zip_longest(*lists)) if item is not None)
