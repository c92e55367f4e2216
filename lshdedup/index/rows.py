"""What the methods of an Index return."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pyarrow as pa

from lshdedup.results import Rows
from lshdedup.settings import REGIONS, Settings

Change = Literal["new", "unchanged", "cosmetic", "template", "metadata", "content", "gone", "rebased", "error"]
ADDITION_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "change": pa.string(),
        "regions": pa.list_(pa.string()),
        "similarity": pa.float64(),
        "reason": pa.string(),
    }
)
MATCH_SCHEMA = pa.schema(
    {
        "query": pa.string(),
        "id": pa.string(),
        "similarity": pa.float64(),
        "regions": pa.struct(dict.fromkeys(REGIONS, pa.float64())),
    }
)


@dataclass(frozen=True, slots=True)
class Addition:
    id: str
    change: Change
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    reason: str | None  # for an error


class Failure(NamedTuple):
    """A page that could not be read."""

    id: str
    source: str
    record: int
    reason: str


class Additions(Rows[Addition]):
    """A row for each page in the order read, then one for each page that `complete` found missing."""

    def __init__(self, table: pa.Table, failures: list[Failure], skipped: int, incomplete: bool) -> None:
        super().__init__(Addition, table)
        self.failures = failures
        self.skipped = skipped  # files and records that are not pages
        self.incomplete = incomplete  # `complete` was not applied, since an unreadable input may hold any page

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows with each change."""
        return Counter({each["values"]: each["counts"] for each in self._table["change"].value_counts().to_pylist()})


@dataclass(frozen=True, slots=True)
class Match:
    query: str
    id: str
    similarity: float
    regions: dict[str, float]


class Matches(Rows[Match]):
    """Each query's matches, best first. The Arrow table takes longer to make than a search, so it waits until asked."""

    def __init__(self, matches: list[Match], failures: list[Failure]) -> None:
        self._matches = matches
        self.failures = failures

    @cached_property
    def _table(self) -> pa.Table:
        columns = {name: [getattr(match, name) for match in self._matches] for name in MATCH_SCHEMA.names}
        return pa.table(columns, MATCH_SCHEMA)

    def __len__(self) -> int:
        return len(self._matches)

    def __iter__(self) -> Iterator[Match]:
        return iter(self._matches)

    def __getitem__(self, place: Any) -> Any:
        return self._matches[place]


@dataclass(frozen=True, slots=True)
class Removal:
    id: str
    removed: bool  # false if the index did not know the id
    versions: int


@dataclass(frozen=True)
class Info:
    pages: int  # without those that are gone
    gone: int
    versions: int
    waiting: int  # pages read under older region rules, until their next visit or a migration
    bytes: int
    format: int
    settings: Settings

    def to_arrow(self) -> pa.Table:
        return pa.Table.from_pylist([asdict(self)])
