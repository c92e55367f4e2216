"""What adding and removing pages return."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa

from lshdedup.results import Failure, Rows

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


@dataclass(frozen=True, slots=True)
class Addition:
    id: str
    change: Change
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    reason: str | None  # for an error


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
class Removal:
    id: str
    removed: bool  # false if the index did not know the id
    versions: int
