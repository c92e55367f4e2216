"""What a search returns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from lshdedup.results import Failure, Rows
from lshdedup.settings import REGIONS

MATCH_SCHEMA = pa.schema(
    {
        "query": pa.string(),
        "id": pa.string(),
        "similarity": pa.float64(),
        "regions": pa.struct(dict.fromkeys(REGIONS, pa.float64())),
    }
)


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
