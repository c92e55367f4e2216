"""Matching a run's pages with those that an index keeps. Time follows the run, and not the index.

No page is dropped for itself, so the stored pages that are the very pages of the run are found and left out.
"""

import os
from collections.abc import Callable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.index.clusters.stored import append_stored, live_pages
from lshdedup.index.ingest.visits import lasting_path
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.search.bands import LOW, Candidates, KeptPages, runs_with, signatures_in
from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import CurrentTables
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence
from lshdedup.index.store.kept import Horizon, read_kept
from lshdedup.matching.clustering import CROWD, best_twins
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import Outside, match
from lshdedup.matching.mains import NO_PAGE, Matches
from lshdedup.matching.ranking import find_named, rank
from lshdedup.matching.rows import TWIN
from lshdedup.matching.similarity import least_estimate
from lshdedup.matching.templates import with_second_opinion
from lshdedup.progress import silent
from lshdedup.scratch import Scratch
from lshdedup.settings import MAIN, Clustering
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sql import Database, connect, fetch_table, run

SPARSE = 64  # with so many kept pages for each of the run's, most blocks of the tables are not needed
PAIRS_AT_ONCE = 2**21
# A row for each page that has a twin, or else a lookalike and its rule, with that partner's names and number.
NO_PARTNERS = pa.schema(
    {"id": pa.string(), "source": pa.string(), "record": pa.int64(), "url": pa.string()}
    | {"row": pa.int64(), "similarity": pa.float64(), "how": pa.uint8(), "rule": pa.uint8(), "number": pa.int64()}
).empty_table()

Rows = NDArray[np.int64]
Read = Callable[[Database, Rows], pa.Table]  # those of the pages with these numbers that still count, by number
QUERIES_AT_ONCE = 1024
# An added page is itself at the same place in the same file, and under the same id wherever the source may be the same.
# A stored file that is no longer there may have been moved, so its pages are known by their id and place.
SAME_PAGES = """
    SELECT stored.row AS stored, run.row AS run, stored.id = run.id AS named, true AS placed
    FROM stored JOIN run USING (path, record)
    UNION ALL
    SELECT stored.row, run.row, true, stored.record = run.record FROM stored JOIN run USING (id)
    WHERE coalesce(stored.path = run.path, true) OR stored.source = run.source
        OR stored.record = run.record AND stored.path IN (SELECT path FROM given)
"""


class Against:
    """An index as it is now, and a corpus that no template has changed yet. `clustering` ranks the added pages."""

    def __init__(self, store: Store, corpus: Corpus, clustering: Clustering) -> None:
        self._store, self._corpus, self._clustering = store, corpus, clustering
        self._tables = tables = CurrentTables(store).get()
        self._kept = KeptPages.of_tables(tables, clustering.threshold)
        if SPARSE * len(corpus) < len(tables.kept):
            tables.expect_few_reads()
        with store.read() as db:
            self._without_evidence = count_without_evidence(db)
        self._pinned, self._partial = np.zeros((2, len(corpus)), np.bool_)
        self.now = Horizon(int(tables.manifest.meta.get("next_turn", 0)), len(tables.pages), len(tables.judged))
        self.added_twins = np.empty(0, np.int32)  # the serial numbers of the twins that `add` stored

    def search(self, horizon: Horizon) -> Outside:
        """Among the pages that counted as kept at that point."""
        pages = self._corpus.pages
        rows = np.flatnonzero(pc.and_(pc.greater(pages["words"], 0), pages["excluded_by"].is_null()).to_numpy())
        kept = self._partners(self._corpus, rows, self._kept, self._read_kept_but_own, horizon.turns)
        partners = pa.concat_tables([kept, self._added_partners(rows, horizon)])
        is_twin, rows = partners["rule"].to_numpy() == 0, partners["row"].to_numpy()
        order = np.lexsort((-partners["similarity"].to_numpy(), ~is_twin, rows))
        best = order[np.unique(rows[order], return_index=True)[1]]
        twins = partners.take(best[is_twin[best] & ~self._pinned[rows[best]]])
        lookalikes = partners.take(best[~is_twin[best]])
        return Outside(self._pinned, twins, np.flatnonzero(self._partial), lookalikes, self._without_evidence)

    def _read_kept_but_own(self, db: Database, numbers: Rows) -> pa.Table:
        own = own_kept_pages(kept := read_kept(db, numbers), self._corpus)
        self._pinned[list(own.values())] = True
        return kept.filter(~np.isin(kept["number"], list(own)))

    def _added_partners(self, rows: Rows, horizon: Horizon) -> pa.Table:
        """Which added pages are kept never depends on the run, so two shards cannot each be dropped for the other."""
        corpus, options, added = self._corpus, self._clustering, ~self._tables.retired
        added[self._tables.judged[: horizon.judged]] = added[horizon.serials :] = False
        if not added.any() or not len(linked := linked_pages(self._tables, added, corpus, rows, options.threshold)):
            return NO_PARTNERS
        with Scratch(corpus.folder) as scratch:
            with self._store.read() as db:
                stored = self._load(db, pages := live_pages(db, linked), scratch)
            with connect(options.memory, options.workers, scratch.path / "spill") as db:
                order = rank(db, find_named(db, stored.pages, options), options)
                own, in_run = own_added_pages(db, pages, corpus.pages)
            order = order[order < len(pages)]
            earlier = self._partners(stored, np.sort(order), self._kept, read_kept, horizon.turns)  # those go first
            order = order[~np.isin(order, earlier["row"].filter(pc.equal(earlier["rule"], 0)))]
            stored.revised = with_second_opinion(mains := stored.mains(), options.memory, scratch).revised
            kept = order[~match(stored, order, 0, options, scratch, silent).has_twin[order]]
            self._pinned[in_run[np.isin(own, kept) & (in_run >= 0)]] = True
            kept = kept[~np.isin(kept, own)]
            among = KeptPages.of_arrays(mains.values[kept], mains.profiles[kept], options.threshold)
        pages = pages.take(kept).append_column("number", [np.arange(len(kept))])
        partners = self._partners(corpus, rows, among, lambda db, numbers: pages.take(numbers), None)
        self.added_twins = pages["serial"].take(partners["number"].filter(pc.equal(partners["rule"], 0))).to_numpy()
        return partners

    def _partners(self, corpus: Corpus, rows: Rows, among: KeptPages, read: Read, turns: int | None) -> pa.Table:
        """Candidates are confirmed in few lots, since the pages of each are read from the database."""
        mains, least = corpus.mains(), float(least_estimate(self._clustering.threshold, corpus.exact))

        def candidates(some: Rows) -> Candidates:
            found = among.candidates(mains.values[some], mains.profiles[some], least, turns)
            if corpus is self._corpus:
                self._partial[some[found.partial]] = True
            return found._replace(queries=some[found.queries])

        found = (each for each in map(candidates, in_lots(rows) if len(among.rows) else ()) if len(each.pages))
        lots = batched(found, lambda each: len(each.pages), PAIRS_AT_ONCE)
        pairs = (Candidates(*map(np.concatenate, zip(*lot, strict=True))) for lot in lots)
        return pa.concat_tables([NO_PARTNERS, *(self._confirm(corpus, each, among, read) for each in pairs)])

    def _confirm(self, corpus: Corpus, pairs: Candidates, among: KeptPages, read: Read) -> pa.Table:
        with Scratch(corpus.folder) as scratch:
            with self._store.read() as db:
                both = self._load(db, pages := read(db, np.unique(pairs.pages)), scratch)
            numbers = pages["number"].to_numpy().astype(np.int64)
            fetched = np.isin(pairs.pages, numbers)
            rows, queries = np.unique(pairs.queries[fetched], return_inverse=True)
            rivals, ranks = np.searchsorted(numbers, pairs.pages[fetched]), np.zeros(len(both), np.int64)
            ranks[: len(numbers)] = among.rows["turn"][numbers] << 32 | numbers
            other_html = np.setdiff1d(np.flatnonzero(corpus.mains().profiles["is_html"]), rows)  # for their templates
            for part in corpus.parts(np.concatenate([rows, other_html])):
                both.append(part)
            mains = with_second_opinion(both.mains(), self._clustering.memory, scratch)
            matches = Matches.none(len(both) - len(ranks), scratch)
            best_twins(mains, ranks, queries, rivals, pairs.estimates[fetched], self._clustering.threshold, matches)
            found = np.flatnonzero(matches.partner != NO_PAGE)
            names = take_rows(both.pages.select(TWIN), matches.partner[found]).columns
            verdicts = (column[found] for column in (matches.similarity, matches.how, matches.rule))
            return pa.table([*names, rows[found], *verdicts, numbers[matches.partner[found]]], NO_PARTNERS.schema)

    def _load(self, db: Database, pages: pa.Table, scratch: Scratch) -> Corpus:
        """These stored pages, and after them others that serve only to learn templates from."""
        corpus = Corpus(scratch.path / "stored", self._corpus.exact, words_only=self._corpus.words_only)
        for some in (pages, live_pages(db, self._tables.siblings_of(pages["serial"]))):
            append_stored(db, self._tables, some, corpus, self._without_evidence > 0)
        return corpus


def linked_pages(tables: Tables, added: NDArray[np.bool_], corpus: Corpus, rows: Rows, threshold: float) -> Rows:
    """The serial numbers of the `added` versions that may be like these rows, or like one of those, and so on.

    No run has judged added pages, so those count as kept that a clustering would keep. That depends only on these.
    """
    runs, shape = runs_with(tables, added, threshold)
    least, left, mains = float(least_estimate(threshold, True)), added.copy(), corpus.mains()
    crowds: set[int] = set()

    def take_neighbours(own: Signatures, regions: NDArray[np.integer], contents: NDArray[np.uint64]) -> Rows:
        keys = np.column_stack([own.band_keys(regions, *shape), contents & ~LOW]).ravel()
        owners, pages, full = runs.members(keys, CROWD)
        owners, pages = owners[left[pages]] // (shape[0] + 1), pages[left[pages]]
        is_alike = own.estimates(regions[owners], tables.signatures, tables.pages[pages, MAIN]) >= least
        pages = pages[is_alike | (tables.contents[pages] == contents[owners])]  # another model may have read a copy
        fresh = set(keys[full].tolist()) - crowds  # a crowd is taken whole, and once, so that its pairs are not listed
        crowds.update(fresh)
        pages = np.union1d(pages, runs.members(np.array(list(fresh), np.uint64), len(left) * (shape[0] + 2))[1])
        pages = pages[left[pages] & (tables.pages[pages, MAIN] >= 0)]
        left[pages] = False
        return pages

    own = signatures_in(mains.values, mains.profiles)
    found = [take_neighbours(own, some, mains.profiles["content"][some]) for some in in_lots(rows)]
    while found:
        lots = in_lots(np.concatenate(found))
        found = [take_neighbours(tables.signatures, tables.pages[some, MAIN], tables.contents[some]) for some in lots]
    return np.flatnonzero(added & ~left)


def in_lots(rows: Rows) -> Iterator[Rows]:
    return (rows[start : start + QUERIES_AT_ONCE] for start in range(0, len(rows), QUERIES_AT_ONCE))


def own_added_pages(db: Database, stored: pa.Table, current: pa.Table) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rows of the stored pages that are also in the run, and for each its row there, or -1 if it has another id."""
    for name, pages, paths in (("stored", stored, stored["path"]), ("run", current, lasting_paths(current))):
        columns = {column: pages[column] for column in ("id", "source", "record")}
        run(db, f"CREATE TABLE {name} AS FROM given", row=np.arange(len(pages)), path=paths, **columns)
    others = run(db, "SELECT DISTINCT s.path FROM stored s JOIN run r USING (id, record) WHERE s.path <> r.path")
    absent = [path for (path,) in others if not storage.is_remote(path) and not os.path.exists(storage.native(path))]
    own_row = "coalesce(first(run ORDER BY placed DESC, run DESC) FILTER (named), -1)"
    query = f"SELECT stored, {own_row} AS run FROM ({SAME_PAGES}) GROUP BY stored"
    same = fetch_table(db, query, path=pa.array(absent, pa.string()))
    return same["stored"].to_numpy(), same["run"].to_numpy()


def own_kept_pages(kept: pa.Table, corpus: Corpus) -> dict[int, int]:
    """By number, the row in the run of each page that was kept without an output, and so exists only in its source.

    A dump may have been replaced by the next shard, so a page in it is itself only if its bytes are the same too.
    """
    if kept["path"].null_count == len(kept):
        return {}
    pages, contents = corpus.pages, corpus.mains().profiles["content"]
    places = pa.table({"path": lasting_paths(pages), "name": names_in_source(pages), "row": np.arange(len(pages))})
    same = kept.select(["number", "path", "content", "source"]).append_column("name", [names_in_source(kept)])
    return {
        page["number"]: page["row"]
        for page in same.join(places, ["path", "name"], join_type="inner").sort_by([("row", "descending")]).to_pylist()
        if page["content"] == contents.item(page["row"]) or format_of(page["source"]) not in DUMPS
    }


def lasting_paths(pages: pa.Table) -> pa.Array:
    encoded = pages["source"].combine_chunks().dictionary_encode()
    return pa.array(map(lasting_path, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def names_in_source(pages: pa.Table) -> list[str]:
    """Each page's id without its source's name, which depends on how that was typed."""
    return list(map(str.removeprefix, pages["id"].to_pylist(), pages["source"].to_pylist()))
