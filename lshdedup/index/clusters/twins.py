"""For each of some pages, the most similar of those that count as kept."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.index.search.kept import Candidates, KeptPages
from lshdedup.matching.clustering import best_twins
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.greedy import NO_PAGE, Matches
from lshdedup.matching.options import Clustering
from lshdedup.matching.rows import TWIN
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.templates import with_second_opinion
from lshdedup.scratch import Scratch

QUERIES_AT_ONCE = 1024
PAIRS_AT_ONCE = 2**21
TWINS_SCHEMA = pa.schema(
    {"id": pa.string(), "source": pa.string(), "record": pa.int64(), "url": pa.string()}
    | {"row": pa.int64(), "similarity": pa.float64(), "how": pa.uint8(), "rule": pa.uint8(), "number": pa.int64()}
)

# Appends those of the kept pages with these numbers that still count to a corpus, and returns their numbers.
# After them it may append further pages, which serve only to learn templates from.
Fetch = Callable[[NDArray[np.int64], Corpus], NDArray[np.int64]]


class Twins(NamedTuple):
    table: pa.Table  # a row for each page that has a twin or else a lookalike, with that partner's names and number
    partial: NDArray[np.int64]  # the rows whose search a cap cut short

    @classmethod
    def none(cls) -> Self:
        return cls(TWINS_SCHEMA.empty_table(), np.empty(0, np.int64))


def are_twins(partners: pa.Table) -> NDArray[np.bool_]:
    """For a table with TWINS_SCHEMA. The other rows name lookalikes."""
    return np.asarray(partners["rule"].to_numpy() == 0)


def find_twins(
    corpus: Corpus, rows: NDArray[np.int64], kept: KeptPages, fetch: Fetch, options: Clustering, turns: int | None
) -> Twins:
    """No template may have changed the corpus."""
    tables, partial = [TWINS_SCHEMA.empty_table()], [np.empty(0, np.int64)]
    for pairs in _candidates(corpus, rows, kept, options.threshold, turns) if len(kept.rows) else ():
        partial.append(pairs.partial)
        if len(pairs.pages):
            tables.append(_confirmed(corpus, pairs, kept, fetch, options))
    return Twins(pa.concat_tables(tables), np.concatenate(partial))


def _candidates(
    corpus: Corpus, rows: NDArray[np.int64], kept: KeptPages, threshold: float, turns: int | None
) -> Iterator[Candidates]:
    """In few lots, since the kept pages of each are then read from the database."""
    mains, least, waiting = corpus.mains(), float(least_estimate(threshold, corpus.exact)), []
    for start in range(0, len(rows), QUERIES_AT_ONCE):
        some = rows[start : start + QUERIES_AT_ONCE]
        found = kept.candidates(mains.values[some], mains.profiles[some], least, turns)
        waiting.append(found._replace(queries=some[found.queries], partial=some[found.partial]))
        if sum(len(each.pages) for each in waiting) >= PAIRS_AT_ONCE or start + QUERIES_AT_ONCE >= len(rows):
            yield Candidates(*map(np.concatenate, zip(*waiting, strict=True)))
            waiting = []


def _confirmed(corpus: Corpus, pairs: Candidates, kept: KeptPages, fetch: Fetch, options: Clustering) -> pa.Table:
    with Scratch(corpus.folder) as scratch:
        both = Corpus(scratch.path, corpus.exact, words_only=corpus.words_only)
        numbers = fetch(np.unique(pairs.pages), both)
        fetched = np.isin(pairs.pages, numbers)
        rows, queries = np.unique(pairs.queries[fetched], return_inverse=True)
        rivals, ranks = np.searchsorted(numbers, pairs.pages[fetched]), np.zeros(len(both), np.int64)
        ranks[: len(numbers)] = kept.rows["turn"][numbers] << 32 | numbers
        other_html = np.setdiff1d(np.flatnonzero(corpus.mains().profiles["is_html"]), rows)  # for their templates
        for part in corpus.parts(np.concatenate([rows, other_html])):
            both.append(part)
        mains = with_second_opinion(both.mains(), options.memory, scratch)
        matches = Matches.none(len(both) - len(ranks), scratch)
        best_twins(mains, ranks, queries, rivals, pairs.estimates[fetched], options.threshold, matches)
        found = np.flatnonzero(matches.partner != NO_PAGE)
        names = take_rows(both.pages.select(TWIN), matches.partner[found]).columns
        verdicts = (column[found] for column in (matches.similarity, matches.how, matches.rule))
        return pa.table([*names, rows[found], *verdicts, numbers[matches.partner[found]]], TWINS_SCHEMA)
