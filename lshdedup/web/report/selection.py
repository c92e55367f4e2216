"""What goes first into a report of limited size: which duplicates, and which comparisons."""

from collections.abc import Callable, Sequence
from itertools import zip_longest

import numpy as np

from lshdedup.matching.corpus import Corpus
from lshdedup.progress import Progress
from lshdedup.web.pairs import pair_of
from lshdedup.web.survey import Survey
from lshdedup.web.texts import ShownPage
from lshdedup.web.views import Cluster, Example, Pair, Place

Reader = Callable[[Sequence[Place]], dict[int, ShownPage]]  # by row

PAIRS = 10_000
READ_BYTES = 512 * 2**20  # of both pages of each pair, which are read again
LEAST_ROOM = 4_000  # characters that each diff gets


def first_clusters(survey: Survey, duplicates: int) -> list[Cluster]:
    """The clusters of so many duplicates, each cluster's weakest first.

    The orders of the clusters take turns, and the nth duplicate of the kth cluster comes at time n * k. So neither a
    huge cluster nor a host of small ones crowds out the other.
    """
    turns = 1 + np.min([np.argsort(order) for order in survey.orders.values()], axis=0)
    numbers = np.repeat(np.arange(len(turns)), survey.counts)
    times = (1 + np.arange(len(numbers)) - survey.starts[numbers]) * turns[numbers]
    chosen = np.sort(np.argsort(times, kind="stable")[:duplicates])
    listed = np.unique(numbers[chosen])
    return survey.described(listed[np.argsort(turns[listed], kind="stable")], chosen)


def listed_pairs(clusters: list[Cluster], apart: list[Example]) -> list[Example]:
    """The weakest of each cluster first, in turn with the pairs that were kept apart."""
    drops = [(rank, Example(each.canonical, member)) for each in clusters for rank, member in enumerate(each.members)]
    drops.sort(key=lambda drop: drop[0])
    return [pair for both in zip_longest((pair for _, pair in drops), apart) for pair in both if pair]


def key_of(pair: Example) -> str:
    """By which embedded.js finds its comparison."""
    return f"{pair.kept.row}:{pair.other.row}"


def compared(pairs: list[Example], corpus: Corpus, read: Reader, space: int, progress: Progress) -> dict[str, Pair]:
    """The first pairs, as far as reading them again is cheap. Those whose texts differ share the space."""
    progress("Reading pages to show", 0, None)
    pairs = list({key_of(pair): pair for pair in pairs}.values())[:PAIRS]
    sizes = 2 * corpus.pages["size"].fill_null(0).to_numpy()[[pair.other.row for pair in pairs]]
    pairs = pairs[: np.searchsorted(np.cumsum(sizes), READ_BYTES)]
    pages = read(list({page.row: page for pair in pairs for page in (pair.kept, pair.other)}.values()))
    differing = sum(pages[pair.kept.row].texts != pages[pair.other.row].texts for pair in pairs)
    room, made = max(LEAST_ROOM, 2 * space // (differing + 1)), dict[str, Pair]()  # text packs to under half
    for pair in pairs:
        progress("Comparing pages", len(made), len(pairs))
        a, b = pages[pair.kept.row], pages[pair.other.row]
        made[key_of(pair)] = pair_of(a, b, "main", corpus.shingle, room, why=bool(pair.other.kept_apart))
    return made
