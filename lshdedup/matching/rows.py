"""What a run decided about each page, and its summary."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import take_rows
from lshdedup.results import Rows

SHOWN = 5  # clusters and matches in a summary
DECISION_SCHEMA = pa.schema(
    {
        "id": pa.string(),
        "status": pa.string(),
        "canonical": pa.string(),
        "similarity": pa.float64(),
        "verified": pa.string(),
        "reason": pa.string(),
        "source": pa.string(),
        "record": pa.int64(),
        "canonical_source": pa.string(),
        "canonical_record": pa.int64(),
    }
)


@dataclass(frozen=True, slots=True)
class Decision:
    """One page's fate. Only a duplicate has a canonical, a similarity and `verified`."""

    id: str
    status: Literal["unique", "canonical", "duplicate", "empty", "error"]
    canonical: str | None
    similarity: float | None
    verified: Literal["exact", "estimate"] | None
    reason: str | None
    source: str
    record: int
    canonical_source: str | None
    canonical_record: int | None


@dataclass(frozen=True, slots=True)
class ClusterSize:
    canonical: str
    duplicates: int


@dataclass(frozen=True)
class Summary:
    pages: int
    kept: int  # all but the dropped, so empty and failed pages too
    dropped: int
    empty: int
    failed: int
    clusters: int
    skipped: int  # files and records that are not pages
    partial: int  # kept pages that were compared with only the likeliest of very many lookalikes
    bytes: int  # of the pages read
    largest: list[ClusterSize]
    weakest: list[Decision]


class Decisions(Rows[Decision]):
    """A row for each page, in the order read."""

    def __init__(
        self, table: pa.Table, canonical_rows: NDArray[np.int64], partial: int, skipped: int = 0, size: int = 0
    ) -> None:
        super().__init__(Decision, table)
        self._canonical_rows = canonical_rows
        self._partial, self._skipped, self._size = partial, skipped, size

    @cached_property
    def summary(self) -> Summary:
        counts = Counter(
            {each["values"]: each["counts"] for each in pc.value_counts(self._table["status"]).to_pylist()}
        )
        rows, sizes = np.unique(self._canonical_rows[self._canonical_rows >= 0], return_counts=True)
        top = np.argsort(-sizes, kind="stable")[:SHOWN]
        names = take_rows(self._table.select(["id"]), rows[top])["id"].to_pylist()
        similarity = self._table["similarity"].to_numpy()
        dropped = np.flatnonzero(~np.isnan(similarity))
        return Summary(
            pages=len(self),
            kept=len(self) - counts["duplicate"],
            dropped=counts["duplicate"],
            empty=counts["empty"],
            failed=counts["error"],
            clusters=counts["canonical"],
            skipped=self._skipped,
            partial=self._partial,
            bytes=self._size,
            largest=[ClusterSize(name, size) for name, size in zip(names, sizes[top].tolist(), strict=True)],
            weakest=[self[row] for row in dropped[np.argsort(similarity[dropped], kind="stable")[:SHOWN]].tolist()],
        )


def canonical_rows(decisions: Decisions) -> NDArray[np.int64]:
    """(n) the row of each page's canonical, or -1 if none is here. It is no method, since users hold Decisions."""
    return decisions._canonical_rows


def decision_rows(pages: pa.Table, dropped: pa.Table, winners: pa.Table) -> pa.Table:
    """The rows for some pages (id, source, record, error, words).

    `dropped` (row, id, source, record, similarity, verified, reason) names the canonical of each duplicate among them,
    and `winners` (row, reason) the canonicals among them. `row` is a place in `pages`.
    """

    def spread(known: pa.Table) -> pa.Table:
        places = np.full(len(pages), -1)
        places[known["row"].to_numpy()] = np.arange(len(known))
        return known.take(pa.array(places, mask=places < 0))

    duplicate, canonical = spread(dropped), spread(winners)
    cases = (
        pages["error"].is_valid(),
        duplicate["row"].is_valid(),
        canonical["row"].is_valid(),
        pc.equal(pages["words"], 0),
    )
    columns = {
        "id": pages["id"],
        "status": pc.case_when(pc.make_struct(*cases), "error", "duplicate", "canonical", "empty", "unique"),
        "canonical": duplicate["id"],
        "similarity": duplicate["similarity"],
        "verified": duplicate["verified"],
        "reason": pc.coalesce(pages["error"], canonical["reason"], duplicate["reason"]),
        "source": pages["source"],
        "record": pages["record"],
        "canonical_source": duplicate["source"],
        "canonical_record": duplicate["record"],
    }
    return pa.table(columns, DECISION_SCHEMA)


def dropped_rows(matches: pa.Table, verified: str, reason: str | None = None) -> pa.Table:
    """The `dropped` of `decision_rows`, from a table of row, the canonical's id, source and record, and similarity."""
    columns = {
        name: matches[name].cast(DECISION_SCHEMA.field(name).type) for name in ("id", "source", "record", "similarity")
    }
    constants = {"verified": verified, "reason": reason}
    columns |= {name: pa.repeat(pa.scalar(value, pa.string()), len(matches)) for name, value in constants.items()}
    return pa.table({"row": matches["row"].cast(pa.int64()), **columns})
