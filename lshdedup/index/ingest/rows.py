"""What adding and removing pages return."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import pyarrow as pa

from lshdedup.index.store.versions import Change
from lshdedup.results import Failure, Rows, schema_of


def answer(status: int) -> str:
    """What an unreachable page answered. A status of success does not explain itself."""
    return f"{status}, but with no whole page" if status // 100 == 2 else str(status)


@dataclass(frozen=True, slots=True)
class Addition:
    id: str
    change: Change
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    reason: str | None  # for an error, or a page that was unreachable
    location: str | None = None  # for a page that moved or redirects


ADDITION_SCHEMA = schema_of(Addition)


@dataclass(frozen=True, slots=True)
class Offer:
    """What a writer made of one page."""

    id: str
    change: Change
    status: Literal["unique", "duplicate", "empty", "error"]
    canonical: str | None = None  # for a duplicate; its own id, if it repeats an earlier version of itself
    similarity: float | None = None  # to that canonical
    verified: Literal["exact"] | None = None  # for a duplicate
    reason: str | None = None  # for an error


class Vanished(NamedTuple):
    """A site of which `complete` found over half missing, or more than `max_gone`."""

    site: str
    missing: int
    pages: int  # before the run
    refused: bool  # it was more than `max_gone`, so none of them was marked gone


class Additions(Rows[Addition]):
    """A row for each page in the order read, then one for each page that `complete` found missing."""

    def __init__(
        self, table: pa.Table, failures: list[Failure], skipped: int, incomplete: bool, vanished: list[Vanished]
    ) -> None:
        super().__init__(Addition, table)
        self.failures = failures
        self.skipped = skipped  # files and records that are not pages
        self.incomplete = incomplete  # `complete` was not applied, since an unreadable input may hold any page
        self.vanished = vanished

    @cached_property
    def counts(self) -> Counter[str]:
        """The number of rows with each change."""
        return Counter({each["values"]: each["counts"] for each in self._table["change"].value_counts().to_pylist()})


@dataclass(frozen=True, slots=True)
class Removal:
    id: str
    removed: bool  # false if the index did not know the id
    versions: int
