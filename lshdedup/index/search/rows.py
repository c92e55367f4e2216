"""What a search returns."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, TypeVar

import pyarrow as pa

from lshdedup.results import Failure, Rows
from lshdedup.settings import REGIONS

MATCH_SCHEMA = pa.schema(
    {
        "query": pa.string(),
        "id": pa.string(),
        "similarity": pa.float64(),
        "regions": pa.struct(dict.fromkeys(REGIONS, pa.float64())),
        "verified": pa.string(),
        "query_in_page": pa.float64(),
    }
)
PASSAGE_MATCH_SCHEMA = pa.schema(
    {
        "query": pa.string(),
        "id": pa.string(),
        "covered": pa.float64(),
        "passages": pa.list_(pa.struct({"text": pa.string(), "words": pa.int64()})),
    }
)
Row = TypeVar("Row")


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


class _Found(Rows[Row]):
    """Each query's matches, best first. The Arrow table takes longer to make than a search, so it waits until asked."""

    _schema: ClassVar[pa.Schema]

    def __init__(self, matches: list[Row], failures: list[Failure]) -> None:
        self._matches = matches
        self.failures = failures

    @cached_property
    def _table(self) -> pa.Table:
        columns = {name: [getattr(match, name) for match in self._matches] for name in self._schema.names}
        if "passages" in columns:
            columns["passages"] = [list(map(asdict, passages)) for passages in columns["passages"]]
        return pa.table(columns, self._schema)

    def __len__(self) -> int:
        return len(self._matches)

    def __iter__(self) -> Iterator[Row]:
        return iter(self._matches)

    def __getitem__(self, place: Any) -> Any:
        return self._matches[place]


class Matches(_Found[Match]):
    _schema = MATCH_SCHEMA

    def __init__(self, matches: list[Match], threshold: float) -> None:
        super().__init__(matches, [])
        self.threshold = threshold
        self.unmatched: list[tuple[str, list[Match]]] = []  # queries, with their nearest pages if those were asked for


class PassageMatches(_Found[PassageMatch]):
    _schema = PASSAGE_MATCH_SCHEMA

    def __init__(self, matches: list[PassageMatch], uncovered: int) -> None:
        super().__init__(matches, [])
        self.uncovered = uncovered  # pages that could not be searched, until their next visit or a migration
        self.common: list[CommonPassage] = []
