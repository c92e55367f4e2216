"""One clustering, arranged for browsing: its totals, its sites, and its clusters in either order."""

from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import take_rows
from lshdedup.matching.rows import Decisions, canonical_rows
from lshdedup.web.views import Cluster, Clusters, Member, Overview, Place, SiteShare, Totals, Unreadable

Order = Literal["largest", "weakest"]

PLACE_COLUMNS = ["id", "url", "source", "record"]
STATUSES = ("unique", "canonical", "duplicate", "empty", "error")
SITES_SHOWN = 200
ERRORS_SHOWN = 100


def places(pages: pa.Table, rows: NDArray[np.int64]) -> pa.Table:
    """The fields of a Place for these rows of a corpus."""
    return take_rows(pages.select(PLACE_COLUMNS), rows).append_column("row", pa.array(rows))


def rows_of(decisions: Decisions, status: str) -> NDArray[np.int64]:
    return np.flatnonzero(pc.equal(decisions.to_arrow()["status"], status).to_numpy())


class ClusterList:
    """Copies what it needs, so it outlives the corpus. A canonical from another index has a negative row."""

    def __init__(self, pages: pa.Table, decisions: Decisions, threshold: float, exact: bool) -> None:
        table = decisions.to_arrow()
        dropped = rows_of(decisions, "duplicate")
        owners = canonical_rows(decisions)[dropped].astype(np.int64)
        outside = owners < 0
        names = table["canonical"].take(dropped[outside]).combine_chunks().dictionary_encode()
        owners[outside] = -1 - names.indices.to_numpy()

        similarities = table["similarity"].take(dropped).to_numpy()
        order = np.lexsort((similarities, owners))
        dropped, owners, similarities = dropped[order], owners[order], similarities[order]
        self._members = places(pages, dropped).append_column("similarity", pa.array(similarities)).combine_chunks()
        kept, self._starts, self._counts = np.unique(owners, return_index=True, return_counts=True)
        self._canonicals = _canonicals(pages, table, kept, dropped[self._starts])
        sizes = pages["size"].fill_null(0).to_numpy()
        self._saved = np.add.reduceat(sizes[dropped], self._starts)
        self._weakest = similarities[self._starts]
        self._orders = {
            "largest": np.lexsort((self._weakest, -self._counts)),
            "weakest": np.lexsort((-self._counts, self._weakest)),
        }

        totals = Totals(
            pages=len(pages),
            **{status: len(rows_of(decisions, status)) for status in STATUSES},
            outside=int(outside.sum()),
            clusters=len(kept),
            bytes=int(sizes.sum()),
            saved=int(self._saved.sum()),
        )
        errors = table.select(["id", "reason"]).take(rows_of(decisions, "error")[:ERRORS_SHOWN])
        sites = _sites(pages["site"], sizes, dropped)
        self.overview = Overview(
            threshold=threshold,
            exact=exact,
            partial=decisions.summary.partial,
            totals=totals,
            sites=[SiteShare(**site) for site in sites[:SITES_SHOWN].to_pylist()],
            site_count=len(sites),
            errors=[Unreadable(**error) for error in errors.to_pylist()],
        )

    def clusters(self, order: Order, limit: int, members: int, offset: int = 0, filter: str = "") -> Clusters:
        """Clusters with a page whose id or URL holds `filter`. Members that do are listed before the others."""
        numbers = self.ordered(order)
        wanted = None
        if filter:
            wanted = _matching(self._members, filter)
            passes = _matching(self._canonicals, filter) | np.logical_or.reduceat(wanted, self._starts)
            numbers = numbers[passes[numbers]]
        found = [self.cluster(number, members, wanted) for number in numbers[offset : offset + limit].tolist()]
        return Clusters(self.overview.threshold, len(numbers), found)

    def ordered(self, order: Order) -> NDArray[np.int64]:
        """The numbers of the clusters."""
        return self._orders[order]

    def cluster(self, number: int, most: int, wanted: NDArray[np.bool_] | None = None) -> Cluster:
        start, count = int(self._starts[number]), int(self._counts[number])
        members = self._members.slice(start, count)
        if wanted is not None:
            members = members.take(np.argsort(~wanted[start : start + count], kind="stable")[:most])
        canonical = self._canonicals.slice(number, 1).to_pylist()[0]
        return Cluster(
            reason=canonical.pop("reason"),
            canonical=Place(**canonical),
            duplicates=count,
            weakest=float(self._weakest[number]),
            saved=int(self._saved[number]),
            members=[Member(**member) for member in members[:most].to_pylist()],
        )

    def member(self, number: int, place: int) -> Member:
        return Member(**self._members.slice(self._starts[number] + place, 1).to_pylist()[0])

    def locate(self, pages: pa.Table, rows: set[int]) -> list[Place]:
        """Where these pages were read: those of the corpus, and canonicals from another index."""
        wanted = np.array(sorted(rows), np.int64)
        outside = self._canonicals.filter(pc.is_in(self._canonicals["row"], pa.array(wanted[wanted < 0])))
        tables = outside.drop_columns("reason"), places(pages, wanted[wanted >= 0])
        return [Place(**place) for table in tables for place in table.to_pylist()]


def _canonicals(pages: pa.Table, decisions: pa.Table, kept: NDArray[np.int64], members: NDArray[np.int64]) -> pa.Table:
    """A row for each cluster, given its canonical's row and one of its members'."""
    own = pa.array(kept, mask=kept < 0)
    named = decisions.select(["canonical", "canonical_source", "canonical_record"]).take(members)
    return (
        named.rename_columns(["id", "source", "record"])
        .append_column("url", pages["url"].take(own))
        .append_column("row", pa.array(kept))
        .append_column("reason", decisions["reason"].take(own).cast(pa.string()).fill_null("already in the index"))
        .combine_chunks()
    )


def _sites(sites: pa.ChunkedArray, sizes: NDArray[np.int64], dropped: NDArray[np.int64]) -> pa.Table:
    goes = np.zeros(len(sizes), np.int64)
    goes[dropped] = 1
    table = pa.table({"site": sites, "goes": goes, "saved": sizes * goes})
    shares = table.group_by("site").aggregate([("goes", "count"), ("goes", "sum"), ("saved", "sum")])
    shares = shares.rename_columns({"goes_count": "pages", "goes_sum": "duplicates", "saved_sum": "saved"})
    return shares.sort_by([("duplicates", "descending"), ("pages", "descending"), ("site", "ascending")])


def _matching(table: pa.Table, text: str) -> NDArray[np.bool_]:
    in_id, in_url = (pc.match_substring(table[name], text, ignore_case=True).fill_null(False) for name in ("id", "url"))
    return np.asarray(pc.or_(in_id, in_url).to_numpy())
