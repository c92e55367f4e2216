"""What a run decided about each page, and its summary."""

from collections import Counter
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import take_rows
from lshdedup.matching.similarity import CORRECTED, EXACT
from lshdedup.results import Rows
from lshdedup.sketches.batch import Exclusion

IN_INDEX = "already in the index"  # the reason of a page that is dropped for one of `against`
SHOWN = 5  # clusters and matches in a summary
TWIN = ["id", "source", "record", "url"]  # what a duplicate's row says of its canonical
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
        "basis": pa.string(),
        "url": pa.string(),
        "kept_url": pa.string(),
        "excluded_by": pa.string(),
    }
)


@dataclass(frozen=True, slots=True)
class Decision:
    """One page's fate. Only a duplicate has a canonical, a similarity, `verified`, `basis` and `kept_url`."""

    id: str
    status: Literal["unique", "canonical", "duplicate", "empty", "error", "excluded"]
    canonical: str | None
    similarity: float | None
    verified: Literal["exact", "estimate"] | None
    reason: str | None
    source: str
    record: int
    canonical_source: str | None
    canonical_record: int | None
    basis: Literal["main", "own"] | None = None
    url: str | None = None
    kept_url: str | None = None
    excluded_by: str | None = None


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
    excluded: int = 0  # of the dropped
    exclude_texts: int | None = None  # those of `exclude` that pages were tested against
    exclude_too_short: int = 0  # its other texts, which have too few words to exclude a page
    in_index: int = 0  # of the dropped, those whose canonical is a page of `against`


class Decisions(Rows[Decision]):
    """A row for each page, in the order read."""

    def __init__(
        self, table: pa.Table, canonical_rows: NDArray[np.int64], partial: int, skipped: int = 0, size: int = 0
    ) -> None:
        super().__init__(Decision, table)
        self._canonical_rows = canonical_rows
        self._partial, self._skipped, self._size = partial, skipped, size
        self._exclusion: Exclusion | None = None

    @property
    def kept(self) -> NDArray[np.bool_]:
        """True for each page that stays, in the order read, so that `frame[decisions.kept]` has no duplicates."""
        return np.array(pc.invert(is_dropped(self._table["status"])), np.bool_)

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
            kept=len(self) - counts["duplicate"] - counts["excluded"],
            dropped=counts["duplicate"] + counts["excluded"],
            excluded=counts["excluded"],
            exclude_texts=self._exclusion.texts if self._exclusion else None,
            exclude_too_short=self._exclusion.too_short if self._exclusion else 0,
            in_index=pc.sum(pc.equal(self._table["reason"], IN_INDEX)).as_py() or 0,
            empty=counts["empty"],
            failed=counts["error"],
            clusters=counts["canonical"],
            skipped=self._skipped,
            partial=self._partial,
            bytes=self._size,
            largest=[ClusterSize(name, size) for name, size in zip(names, sizes[top].tolist(), strict=True)],
            weakest=[self[row] for row in dropped[np.argsort(similarity[dropped], kind="stable")[:SHOWN]].tolist()],
        )


def is_dropped(statuses: pa.Array) -> pa.Array:
    return pc.is_in(statuses, pa.array(["duplicate", "excluded"]))


def canonical_rows(decisions: Decisions) -> NDArray[np.int64]:
    """(n) the row of each page's canonical, or -1 if none is here. It is no method, since users hold Decisions."""
    return decisions._canonical_rows


def with_exclusion(decisions: Decisions, exclusion: Exclusion) -> Decisions:
    """The same rows, with a summary that counts the excluded texts."""
    noted = copy(decisions)
    vars(noted).pop("summary", None)
    noted._exclusion = exclusion
    return noted


def decision_rows(pages: pa.Table, dropped: pa.Table, winners: pa.Table) -> pa.Table:
    """The rows for some pages of a corpus.

    `dropped` (row, the columns of TWIN, similarity, how, reason) names the canonical of each duplicate among them, and
    `winners` (row, reason) the canonicals among them. `row` is a place in `pages`.
    """

    def spread(known: pa.Table) -> pa.Table:
        places = np.full(len(pages), -1)
        places[known["row"].to_numpy()] = np.arange(len(known))
        return known.take(pa.array(places, mask=places < 0))

    def found(way: int) -> pa.Array:
        return pc.not_equal(pc.bit_wise_and(duplicate["how"], way), 0)

    duplicate, canonical = spread(dropped), spread(winners)
    cases = (
        pages["error"].is_valid(),
        pages["excluded_by"].is_valid(),
        duplicate["row"].is_valid(),
        canonical["row"].is_valid(),
        pc.equal(pages["words"], 0),
    )
    columns = {
        "id": pages["id"],
        "status": pc.case_when(
            pc.make_struct(*cases), "error", "excluded", "duplicate", "canonical", "empty", "unique"
        ),
        "canonical": duplicate["id"],
        "similarity": duplicate["similarity"],
        "verified": pc.if_else(found(EXACT), "exact", "estimate"),
        "reason": pc.coalesce(pages["error"], canonical["reason"], duplicate["reason"]),
        "source": pages["source"],
        "record": pages["record"],
        "canonical_source": duplicate["source"],
        "canonical_record": duplicate["record"],
        "basis": pc.if_else(found(CORRECTED), "own", "main"),
        "url": pages["url"],
        "kept_url": duplicate["url"],
        "excluded_by": pages["excluded_by"],
    }
    return pa.table(columns, DECISION_SCHEMA)


def dropped_rows(matches: pa.Table, reason: str | None = None) -> pa.Table:
    """The `dropped` of `decision_rows`, from a table with all its other columns."""
    types = {name: DECISION_SCHEMA.field(name).type for name in [*TWIN, "similarity"]}
    schema = pa.schema(types | {"row": pa.int64(), "how": pa.uint8()})
    reasons = pa.repeat(pa.scalar(reason, pa.string()), len(matches))
    return matches.select(schema.names).cast(schema).append_column("reason", reasons)
