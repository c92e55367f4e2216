"""What a run decided about each page, and its summary."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, TypeVar, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import PAGE_SCHEMA, take_rows
from lshdedup.matching.mains import NO_PAGE, Matches
from lshdedup.matching.similarity import CORRECTED, EXACT
from lshdedup.matching.verdict.names import RULE_NAMES
from lshdedup.results import Failure, Rows, schema_of
from lshdedup.scratch import Scratch

Table = TypeVar("Table")
IN_INDEX = "already in the index"  # the reason of a page that is dropped for one of `against`
SHOWN = 5  # clusters and matches in a summary
TWIN = ["id", "source", "record", "url"]  # what a row says of its partner: its canonical or its lookalike
PARTNER_SCHEMA = pa.schema(  # `row` is the page's, and the columns of TWIN are its partner's
    {name: PAGE_SCHEMA.field(name).type for name in TWIN}
    | {"row": pa.int64(), "partner": pa.int64(), "similarity": pa.float64(), "how": pa.uint8(), "rule": pa.uint8()}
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
    lookalike: str | None = None  # the most similar kept page among those that a rule keeps this one apart from
    lookalike_similarity: float | None = None
    kept_apart: str | None = None  # that rule
    cluster_size: int | None = None  # of a kept page: itself and its duplicates


DECISION_SCHEMA = schema_of(Decision)
UNSIZED_SCHEMA = DECISION_SCHEMA.remove(len(DECISION_SCHEMA) - 1)  # only all the rows together give `cluster_size`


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
    kept_apart: dict[str, int] = field(default_factory=dict)  # by rule, the pairs that rows name as lookalikes
    empty_files: list[str] = field(default_factory=list)  # dumps of 0 bytes, which are among the skipped
    exclude_stock: int = 0  # texts with a phrase that many of them share, and that excludes no page by itself
    without_evidence: int = 0  # pages of an index that are twins only of their copies, until they are read again


class Decisions(Rows[Decision]):
    """A row for each page, in the order read."""

    def __init__(self, table: pa.Table, partners: NDArray[np.int64], **notes: Any) -> None:
        """`table` has UNSIZED_SCHEMA. `partners` has the row of each page's partner, or NO_PAGE if none is here."""
        super().__init__(Decision, table.append_column("cluster_size", _cluster_sizes(table, partners)))
        self._partners = partners
        self._notes = notes  # the fields of the summary that the rows do not tell

    @property
    def kept(self) -> NDArray[np.bool_]:
        """True for each page that stays, in the order read."""
        return np.array(pc.invert(is_dropped(self._table["status"])), np.bool_)

    def filter(self, table: Table) -> Table:
        """The kept rows of the data frame, Arrow table, Hugging Face dataset or list that `dedup` was given."""
        from lshdedup.sources.frames import kept_rows

        return cast(Table, kept_rows(table, self.kept))

    @cached_property
    def summary(self) -> Summary:
        counts = _counted(self._table["status"])
        canonicals = np.flatnonzero(pc.equal(self._table["status"], "canonical"))
        clusters = take_rows(self._table.select(["id", "cluster_size"]), canonicals)
        largest = clusters.take(pc.sort_indices(clusters, [("cluster_size", "descending")])[:SHOWN]).to_pylist()
        similarity = self._table["similarity"].to_numpy()
        dropped = np.flatnonzero(~np.isnan(similarity))
        return Summary(
            pages=len(self),
            kept=len(self) - counts["duplicate"] - counts["excluded"],
            dropped=counts["duplicate"] + counts["excluded"],
            excluded=counts["excluded"],
            in_index=pc.sum(pc.equal(self._table["reason"], IN_INDEX)).as_py() or 0,
            empty=counts["empty"],
            failed=counts["error"],
            clusters=counts["canonical"],
            largest=[ClusterSize(each["id"], each["cluster_size"] - 1) for each in largest],
            weakest=[self[row] for row in dropped[np.argsort(similarity[dropped], kind="stable")[:SHOWN]].tolist()],
            kept_apart=dict(_counted(take_rows(self._table, lookalike_pairs(self))["kept_apart"]).most_common()),
            **self._notes,
        )


def _counted(column: pa.ChunkedArray) -> Counter[str]:
    return Counter({each["values"]: each["counts"] for each in pc.value_counts(column).sort(by="values").to_pylist()})


def _cluster_sizes(table: pa.Table, partners: NDArray[np.int64]) -> pa.Array:
    with Scratch() as scratch:
        sizes = scratch.array(len(table), np.int64)
    sizes += 1
    np.add.at(sizes, partners[np.array(table["canonical"].is_valid()) & (partners != NO_PAGE)], 1)
    return pa.array(sizes, mask=np.array(is_dropped(table["status"]), np.bool_))


def advice_without_evidence(count: int) -> str:
    return (
        f"The index has no evidence of {count:,} of its pages, so only copies of those count as duplicates."
        " Run `lshdedup migrate` on it, or add them again."
    )


def is_dropped(statuses: pa.Array) -> pa.Array:
    return pc.is_in(statuses, pa.array(["duplicate", "excluded"]))


def partner_rows(decisions: Decisions) -> NDArray[np.int64]:
    """(n) the row of each page's canonical or lookalike, or NO_PAGE. It is no method, since users hold Decisions."""
    return decisions._partners


def lookalike_pairs(decisions: Decisions) -> NDArray[np.int64]:
    """The rows that name a lookalike, but only the first of two that name each other."""
    rows = np.flatnonzero(decisions.to_arrow()["kept_apart"].is_valid())
    others = decisions._partners[rows]
    is_second = (others != NO_PAGE) & (others < rows) & (decisions._partners[others] == rows)
    return rows[~is_second]


def failures_of(decisions: Decisions) -> Iterator[Failure]:
    table = decisions.to_arrow()
    return iter(Rows(Failure, table.select(Failure._fields).filter(pc.equal(table["status"], "error"))))


def partners_of(pages: pa.Table, matches: Matches, span: slice = slice(0, None)) -> pa.Table:
    """PARTNER_SCHEMA for the pages of a span that have a partner in `pages`."""
    rows = span.start + np.flatnonzero(matches.partner[span] != NO_PAGE)
    names = take_rows(pages.select(TWIN), matches.partner[rows]).columns
    found = [column[rows] for column in (matches.partner, matches.similarity, matches.how, matches.rule)]
    return pa.table([*names, rows, *found], PARTNER_SCHEMA)


def decision_rows(pages: pa.Table, first: int, partners: pa.Table, winners: pa.Table) -> pa.Table:
    """UNSIZED_SCHEMA for some pages of a run, from its row `first` on.

    `partners` has PARTNER_SCHEMA, with NO_PAGE for a partner in an index. `winners` (row, reason) are the canonicals.
    """

    def spread(known: pa.Table) -> pa.Table:
        places = np.full(len(pages), -1)
        places[known["row"].to_numpy() - first] = np.arange(len(known))
        return known.take(pa.array(places, mask=places < 0))

    def found(way: int) -> pa.Array:
        return pc.not_equal(pc.bit_wise_and(duplicate["how"], way), 0)

    is_twin = pc.equal(partners["rule"], 0)
    duplicate, lookalike = spread(partners.filter(is_twin)), spread(partners.filter(pc.invert(is_twin)))
    canonical, in_index = spread(winners), pc.if_else(pc.equal(duplicate["partner"], NO_PAGE), IN_INDEX, None)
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
        "reason": pc.coalesce(pages["error"], canonical["reason"], in_index),
        "source": pages["source"],
        "record": pages["record"],
        "canonical_source": duplicate["source"],
        "canonical_record": duplicate["record"],
        "basis": pc.if_else(found(CORRECTED), "own", "main"),
        "url": pages["url"],
        "kept_url": duplicate["url"],
        "excluded_by": pages["excluded_by"],
        "lookalike": lookalike["id"],
        "lookalike_similarity": lookalike["similarity"],
        "kept_apart": pa.array(RULE_NAMES).take(lookalike["rule"]),
    }
    return pa.table(columns, UNSIZED_SCHEMA)
