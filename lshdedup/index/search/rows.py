"""What a search returns."""

from dataclasses import asdict, dataclass
from typing import Literal, NamedTuple

import pyarrow as pa

from lshdedup.results import Failure, schema_of
from lshdedup.settings import REGIONS


@dataclass(frozen=True, slots=True)
class Match:
    query: str
    id: str
    similarity: float
    regions: dict[str, float]
    verified: Literal["exact", "estimate"]  # of `similarity` and `query_in_page`
    query_in_page: float  # the share of the query's shingles that the page has


@dataclass(frozen=True, slots=True)
class Passage:
    text: str | None  # as the query has it; None for a stored page whose text is no longer to be had
    words: int


@dataclass(frozen=True, slots=True)
class PassageMatch:
    query: str
    id: str
    covered: float  # the share of the query's words that lie in the passages
    passages: list[Passage]  # in the query's order


class CommonPassage(NamedTuple):
    """A part of a query that stands on so many pages that some of them were left out."""

    query: str
    text: str | None
    pages: int  # roughly: pages that were lately replaced or removed may still count


class Matches(list[Match]):
    """Each query's matches, best first."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold
        self.failures: list[Failure] = []
        self.unmatched: list[tuple[str, list[Match]]] = []  # queries, with their nearest pages if those were asked for

    def to_arrow(self) -> pa.Table:
        regions = pa.struct(dict.fromkeys(REGIONS, pa.float64()))
        return pa.Table.from_pylist(list(map(asdict, self)), schema_of(Match, regions=regions))


class PassageMatches(list[PassageMatch]):
    """Each query's matches, most covered first."""

    def __init__(self, uncovered: int) -> None:
        self.uncovered = uncovered  # pages that could not be searched, until their next visit or a migration
        self.failures: list[Failure] = []
        self.common: list[CommonPassage] = []

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist(list(map(asdict, self)), schema_of(PassageMatch))
