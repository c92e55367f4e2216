"""One clustering, arranged for browsing: its totals, its sites, and its clusters in either order."""

from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.index.search.names import readable
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.options import Clustering
from lshdedup.matching.ranking import pair_reasons
from lshdedup.matching.rows import Decisions, canonical_rows
from lshdedup.web.unreadable import with_unreadable
from lshdedup.web.views import Cluster, Clusters, Excluded, Member, Overview, Place, SiteShare, Totals

Order = Literal["largest", "weakest"]

PLACE_COLUMNS = ["id", "url", "source", "record"]
STATUSES = ("unique", "canonical", "duplicate", "empty", "error", "excluded")
BY_THE_INDEX = ("already in the index", "kept by the index")  # reasons that hold against every duplicate
SITES_SHOWN = 200
EXCLUDED_SHOWN = 1_000


def places(pages: pa.Table, rows: NDArray[np.int64]) -> pa.Table:
    """The fields of a Place for these rows of a corpus."""
    return take_rows(pages.select(PLACE_COLUMNS), rows).append_column("row", pa.array(rows))


def rows_of(decisions: Decisions, status: str) -> NDArray[np.int64]:
    return np.flatnonzero(pc.equal(decisions.to_arrow()["status"], status).to_numpy())


class ClusterList:
    """Copies what it needs, so it outlives the corpus. A canonical from another index has a negative row.

    `members` holds the duplicates, cluster after cluster and the weakest first, and `heads` a row for each cluster.
    """

    def __init__(self, corpus: Corpus, decisions: Decisions, clustering: Clustering) -> None:
        pages, table = corpus.pages, decisions.to_arrow()
        dropped = rows_of(decisions, "duplicate")
        owners = canonical_rows(decisions)[dropped].astype(np.int64)
        outside = owners < 0
        twins = table.select(["canonical", "canonical_source", "canonical_record"]).take(dropped[outside])
        names = pc.binary_join_element_wise(*(each.cast(pa.string()) for each in twins.columns), "\0")
        names = names.combine_chunks().dictionary_encode()
        owners[outside] = -1 - names.indices.to_numpy()

        similarities = table["similarity"].take(dropped).to_numpy()
        order = np.lexsort((similarities, owners))
        dropped, owners, similarities = dropped[order], owners[order], similarities[order]
        kept, self._starts, self.counts = np.unique(owners, return_index=True, return_counts=True)
        sizes = pages["size"].fill_null(0).to_numpy()
        saved, weakest = np.add.reduceat(sizes[dropped], self._starts), similarities[self._starts]
        self.canonicals, why = _canonicals(pages, table, kept, dropped[self._starts])
        self.heads = pa.table({"reason": why, "duplicates": self.counts, "weakest": weakest, "saved": saved})
        why = why.take(np.repeat(np.arange(len(kept)), self.counts))
        ranked = pair_reasons(pages, np.maximum(owners, 0), dropped, clustering)
        self.members = (
            places(pages, dropped)
            .append_column("similarity", pa.array(similarities))
            .append_column("basis", table["basis"].take(dropped))
            .append_column("verified", table["verified"].take(dropped))
            .append_column("reason", pc.if_else(pc.is_in(why, pa.array(BY_THE_INDEX)), why, ranked))
            .combine_chunks()
        )
        self._orders = {"largest": np.lexsort((weakest, -self.counts)), "weakest": np.lexsort((-self.counts, weakest))}

        totals = Totals(
            pages=len(pages),
            **{status: len(rows_of(decisions, status)) for status in STATUSES},
            outside=int(outside.sum()),
            clusters=len(kept),
            bytes=int(sizes.sum()),
            saved=int(saved.sum() + sizes[rows_of(decisions, "excluded")].sum()),
        )
        sites = _sites(pages["site"], sizes, dropped)
        overview = Overview(
            threshold=clustering.threshold,
            exact=corpus.exact and not pc.any(pc.equal(table["verified"], "estimate")).as_py(),
            partial=decisions.summary.partial,
            totals=totals,
            sites=[SiteShare(**site) for site in sites[:SITES_SHOWN].to_pylist()],
            site_count=len(sites),
            excluded=_excluded(pages, decisions),
        )
        errors = take_rows(table.select(["id", "reason", "source", "record"]), rows_of(decisions, "error"))
        self.overview = with_unreadable(overview, errors)

    def clusters(
        self, order: Order, limit: int, members: int, offset: int = 0, filter: str = "", page: str | None = None
    ) -> Clusters:
        """The cluster of the page with the id `page`, or else those with a page whose id or URL holds `filter`.

        Members that pass the filter are listed before the others, and `page` is always among those listed.
        """
        numbers = self.ordered(order)
        wanted = chosen = np.zeros(len(self.members), bool)
        if filter:
            canonical, wanted = (_matching(names, readable(filter), filter) for names in self._names)
            numbers = self._holding(numbers, canonical, wanted)
        if page is not None:
            canonical, chosen = (pc.equal(each["id"], page).to_numpy() for each in (self.canonicals, self.members))
            numbers = self._holding(self.ordered(order), canonical, chosen)
        found = [self._cluster(number, members, wanted, chosen) for number in numbers[offset : offset + limit].tolist()]
        return Clusters(self.overview.threshold, len(numbers), found)

    def ordered(self, order: Order) -> NDArray[np.int64]:
        """The numbers of the clusters."""
        return self._orders[order]

    def locate(self, pages: pa.Table, rows: set[int]) -> list[Place]:
        """Where these pages were read: those of the corpus, and canonicals from another index."""
        wanted = np.array(sorted(rows), np.int64)
        outside = self.canonicals.filter(pc.is_in(self.canonicals["row"], pa.array(wanted[wanted < 0])))
        return [
            Place(**place) for table in (outside, places(pages, wanted[wanted >= 0])) for place in table.to_pylist()
        ]

    @cached_property
    def _names(self) -> list[list[pa.ChunkedArray]]:
        """What the filter looks at, of the canonicals and of the members."""
        stored = [[table["id"], table["url"]] for table in (self.canonicals, self.members)]
        return [[*columns, *map(_readable, filter(_has_escapes, columns))] for columns in stored]

    def _holding(
        self, numbers: NDArray[np.int64], canonicals: NDArray[np.bool_], members: NDArray[np.bool_]
    ) -> NDArray[np.int64]:
        return numbers[(canonicals | np.logical_or.reduceat(members, self._starts))[numbers]]

    def _cluster(self, number: int, most: int, wanted: NDArray[np.bool_], chosen: NDArray[np.bool_]) -> Cluster:
        listed = np.arange(self._starts[number], self._starts[number] + self.counts[number])
        listed = listed[np.argsort(~wanted[listed], kind="stable")]
        if not chosen[listed[:most]].any():
            listed = listed[np.argsort(~chosen[listed], kind="stable")]
        return Cluster(
            canonical=Place(**self.canonicals.slice(number, 1).to_pylist()[0]),
            **self.heads.slice(number, 1).to_pylist()[0],
            members=[Member(**member) for member in self.members.take(listed[:most]).to_pylist()],
        )


def _excluded(pages: pa.Table, decisions: Decisions) -> list[Excluded]:
    rows = rows_of(decisions, "excluded")[:EXCLUDED_SHOWN]
    return [Excluded(**page) for page in take_rows(pages.select([*PLACE_COLUMNS, "excluded_by"]), rows).to_pylist()]


def _canonicals(
    pages: pa.Table, decisions: pa.Table, kept: NDArray[np.int64], members: NDArray[np.int64]
) -> tuple[pa.Table, pa.Array]:
    """Each cluster's canonical and the reason for it, given its row and one of its members'."""
    own = pa.array(kept, mask=kept < 0)
    named = decisions.select(["canonical", "canonical_source", "canonical_record"]).take(members)
    named = named.rename_columns(["id", "source", "record"]).append_column("url", pages["url"].take(own))
    why = decisions["reason"].take(own).cast(pa.string()).fill_null(BY_THE_INDEX[0])
    return named.append_column("row", pa.array(kept)).combine_chunks(), why.combine_chunks()


def _sites(sites: pa.ChunkedArray, sizes: NDArray[np.int64], dropped: NDArray[np.int64]) -> pa.Table:
    goes = np.zeros(len(sizes), np.int64)
    goes[dropped] = 1
    table = pa.table({"site": sites, "goes": goes, "saved": sizes * goes})
    shares = table.group_by("site").aggregate([("goes", "count"), ("goes", "sum"), ("saved", "sum")])
    shares = shares.rename_columns({"goes_count": "pages", "goes_sum": "duplicates", "saved_sum": "saved"})
    return shares.sort_by([("duplicates", "descending"), ("pages", "descending"), ("site", "ascending")])


def _has_escapes(names: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring(names, "%")).as_py())


def _readable(names: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([[name and readable(name) for name in names.to_pylist()]], pa.string())


def _matching(columns: list[pa.ChunkedArray], *texts: str) -> NDArray[np.bool_]:
    found = (pc.match_substring(names, text, ignore_case=True) for names in columns for text in set(texts))
    return np.asarray(np.any([each.fill_null(False).to_numpy() for each in found], axis=0))
