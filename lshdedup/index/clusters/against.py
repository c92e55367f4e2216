"""Matching a run's pages with those that an index keeps. Time follows the run, and not the index."""

from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.index.clusters.added import lasting_paths, linked_pages, own_pages
from lshdedup.index.clusters.stored import append_stored
from lshdedup.index.clusters.twins import Twins, are_twins, find_twins
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.search.kept import KeptPages
from lshdedup.index.search.siblings import siblings_of
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence
from lshdedup.index.store.kept import read_kept
from lshdedup.index.store.scans import live_pages_among
from lshdedup.index.store.shards import Horizon
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.decisions import Outside
from lshdedup.matching.matches import match
from lshdedup.matching.options import Clustering
from lshdedup.matching.ranking import find_named, rank
from lshdedup.matching.templates import with_second_opinion
from lshdedup.progress import silent
from lshdedup.scratch import Scratch
from lshdedup.sources.formats import format_of
from lshdedup.sources.reading import DUMPS
from lshdedup.sql import connect

SPARSE = 64  # with so many kept pages for each of the run's, most blocks of the tables are not needed


class Found(NamedTuple):
    outside: Outside
    added: NDArray[np.int32]  # the serial numbers of the twins that `add` stored


class Against:
    """An index as it is now, and a corpus that no template has changed yet. `clustering` ranks the added pages."""

    def __init__(self, store: Store, corpus: Corpus, clustering: Clustering) -> None:
        self._store, self._corpus, self._clustering = store, corpus, replace(clustering, prefer=())
        self._tables = tables = CurrentTables(store).get()
        self._kept = KeptPages.of_tables(tables, clustering.threshold)
        if SPARSE * len(corpus) < len(tables.kept):
            tables.expect_few_reads()
        self._pinned = np.zeros(len(corpus), np.bool_)
        self.now = Horizon(int(tables.manifest.meta.get("next_turn", 0)), len(tables.pages), len(tables.judged))

    def search(self, horizon: Horizon) -> Found:
        """Among the pages that counted as kept at that point."""
        self._pinned[:] = False
        rows = _compared(self._corpus)
        kept = self._kept_twins(self._corpus, rows, horizon)
        added, serials = self._added_twins(rows, horizon)
        partners = pa.concat_tables([kept.table, added.table])
        is_twin, rows = are_twins(partners), partners["row"].to_numpy()
        order = np.lexsort((-partners["similarity"].to_numpy(), ~is_twin, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        with self._store.read() as db:
            without_evidence = count_without_evidence(db)
        outside = Outside(
            pinned=self._pinned.copy(),
            matches=partners.take(best[is_twin[best] & ~self._pinned[rows[best]]]),
            partial=np.concatenate([kept.partial, added.partial]),
            lookalikes=partners.take(best[~is_twin[best]]),
            without_evidence=without_evidence,
        )
        return Found(outside, serials)

    def _kept_twins(self, corpus: Corpus, rows: NDArray[np.int64], horizon: Horizon) -> Twins:
        def fetch(numbers: NDArray[np.int64], into: Corpus) -> NDArray[np.int64]:
            with self._store.read() as db:
                pages = read_kept(db, numbers)
                if corpus is self._corpus:
                    pages = self._without_own(pages)
                append_stored(db, self._tables, pages, into)
            self._append_siblings(pages["serial"].to_numpy(), into)
            return np.asarray(pages["number"].to_numpy(), np.int64)

        return find_twins(corpus, rows, self._kept, fetch, self._clustering, horizon.turns)

    def _append_siblings(self, serials: NDArray[np.int32], into: Corpus) -> None:
        if len(siblings := siblings_of(self._tables, serials)):
            self._append_live(siblings, into)

    def _append_live(self, serials: NDArray[np.int64], into: Corpus) -> pa.Table:
        with self._store.read() as db:
            append_stored(db, self._tables, pages := live_pages_among(db, serials), into)
        return pages

    def _without_own(self, kept: pa.Table) -> pa.Table:
        """A page that was kept without an output exists only in its source, and is never dropped for itself.

        A dump may have been replaced by the next shard, so a page in it is itself only if its bytes are the same too.
        """
        if kept["path"].null_count == len(kept):
            return kept
        places, contents = self._places, self._corpus.mains().profiles["content"]
        run = pa.table({"path": places["path"], "name": _names(places), "row": np.arange(len(places))})
        same = kept.select(["number", "path", "content", "source"]).append_column("name", _names(kept))
        same = same.join(run, ["path", "name"], join_type="inner")
        pinned: dict[int, int] = {}  # by the number of the kept page
        for page in same.sort_by("row").to_pylist():
            if page["content"] == contents.item(page["row"]) or format_of(page["source"]) not in DUMPS:
                pinned.setdefault(page["number"], page["row"])
        self._pinned[list(pinned.values())] = True
        return kept.filter(pc.invert(pc.is_in(kept["number"], pa.array(pinned, pa.int32()))))

    def _added_twins(self, rows: NDArray[np.int64], horizon: Horizon) -> tuple[Twins, NDArray[np.int32]]:
        """Which added pages are kept never depends on the run, so two shards cannot each be dropped for the other."""
        corpus, clustering = self._corpus, self._clustering
        added = ~self._tables.retired
        added[self._tables.judged[: horizon.judged]] = added[horizon.serials :] = False
        if not added.any() or not len(linked := linked_pages(self._tables, added, corpus, rows, clustering.threshold)):
            return Twins.none(), np.empty(0, np.int32)
        with Scratch(corpus.folder) as scratch:
            stored = Corpus(scratch.path / "added", corpus.exact, words_only=corpus.words_only)
            pages = self._append_live(linked, stored)
            serials = pages["serial"].to_numpy()
            self._append_siblings(serials, stored)
            kept = self._cluster(stored, len(pages), horizon, scratch)
            own, in_run = own_pages(pages, self._places, clustering, scratch.path / "spill")
            self._pinned[in_run[np.isin(own, kept) & (in_run >= 0)]] = True
            targets = kept[~np.isin(kept, own)]

            def fetch(numbers: NDArray[np.int64], into: Corpus) -> NDArray[np.int64]:
                for part in stored.parts(targets[numbers]):
                    into.append(part)
                self._append_siblings(serials[targets[numbers]], into)
                return numbers

            mains = stored.mains()
            among = KeptPages.of_arrays(mains.values[targets], mains.profiles[targets], clustering.threshold)
            twins = find_twins(corpus, rows, among, fetch, clustering, None)
        return twins, serials[targets[twins.table["number"].to_numpy()[are_twins(twins.table)]]]

    def _cluster(self, added: Corpus, count: int, horizon: Horizon, scratch: Scratch) -> NDArray[np.int64]:
        """Those of the first `count` rows that stay, best first. The pages that runs have kept go before them all."""
        clustering = self._clustering
        with connect(clustering.memory, clustering.workers, scratch.path / "spill") as db:
            order = rank(db, find_named(db, added.pages, clustering), clustering)
        order = order[order < count]
        earlier = self._kept_twins(added, np.sort(order), horizon).table
        order = order[~np.isin(order, earlier["row"].to_numpy()[are_twins(earlier)])]
        added.revised = with_second_opinion(added.mains(), clustering.memory, scratch).revised
        return order[~match(added, order, 0, clustering, scratch, silent).has_twin[order]]

    @cached_property
    def _places(self) -> pa.Table:
        pages = self._corpus.pages
        return pages.select(["id", "source", "record"]).append_column("path", lasting_paths(pages["source"]))


def _compared(corpus: Corpus) -> NDArray[np.int64]:
    pages = corpus.pages
    return np.flatnonzero(pc.and_(pc.greater(pages["words"], 0), pages["excluded_by"].is_null()).to_numpy())


def names_in_source(pages: pa.Table) -> list[str]:
    """Each page's id without its source's name, which depends on how that was typed."""
    return list(map(str.removeprefix, pages["id"].to_pylist(), pages["source"].to_pylist()))


def _names(pages: pa.Table) -> pa.Array:
    return pa.array(names_in_source(pages), pa.string())
