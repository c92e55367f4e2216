"""From a corpus to a decision for each page: the matching steps in order, on one machine."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.clustering import TURNS, keep_or_drop
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.groups import Groups, choose_bands, find_buckets, link_buckets, thin_groups, thin_keys
from lshdedup.matching.mains import NO_PAGE, Matches
from lshdedup.matching.ranking import RANKED_BY, find_named, rank, reasons
from lshdedup.matching.rows import PARTNER_SCHEMA, UNSIZED_SCHEMA, Decisions, decision_rows, partners_of
from lshdedup.matching.similarity import fill_band_keys
from lshdedup.progress import Progress, silent
from lshdedup.results import spilled
from lshdedup.scratch import Scratch
from lshdedup.settings import Clustering
from lshdedup.sql import connect

ROWS_AT_ONCE = 2**19
BYTES_TO_SORT_A_KEY = 40
KEYS_AT_ONCE = 2**20


@dataclass(frozen=True)
class Outside:
    """What another index says of a corpus's pages."""

    pinned: NDArray[np.bool_]  # (n) the index keeps this very page, so others may have been dropped in its favour
    matches: pa.Table  # the columns of PARTNER_SCHEMA but `partner`, for each page with a twin there
    partial: NDArray[np.int64]  # the rows whose search a cap cut short
    lookalikes: pa.Table | None = None  # as `matches`, for pages that have only a lookalike there
    without_evidence: int = 0  # the index's pages that are twins only of their copies


def decide(
    corpus: Corpus, clustering: Clustering, *, outside: Outside | None = None, progress: Progress = silent, **notes: Any
) -> Decisions:
    """`notes` are further fields of the summary."""
    without_evidence = outside.without_evidence if outside else corpus.count_without_evidence()
    if outside and outside.lookalikes:
        outside = replace(outside, matches=pa.concat_tables([outside.matches, outside.lookalikes]))
    with Scratch(corpus.folder) as scratch:
        progress("Ranking", 0, None)
        with connect(clustering.memory, clustering.workers, scratch.path / "spill") as database:
            pages = find_named(database, corpus.pages, clustering)
            order, pinned = rank(database, pages, clustering), 0
            matches = Matches.none(len(corpus), scratch)
            if outside is not None:
                rows = outside.matches["row"].to_numpy()
                matches.similarity[rows], matches.rule[rows] = outside.matches["similarity"], outside.matches["rule"]
                matches.partial[outside.partial] = True
                may_find_closer = ~matches.has_twin | (matches.similarity < 1)
                order = order[may_find_closer[order]]
                order = order[np.argsort(~outside.pinned[order], kind="stable")]
                pinned = int(outside.pinned[order].sum())
            match(corpus, order, pinned, clustering, scratch, progress, matches)
            del order
            parts = (
                _rows(database, pages, start, matches, clustering, outside)
                for start in range(0, len(corpus), ROWS_AT_ONCE)
            )
            table = spilled(parts, UNSIZED_SCHEMA, scratch.path)
    partial = int((matches.partial & ~matches.has_twin).sum())
    size = pc.sum(corpus.pages["size"]).as_py() or 0
    notes = {"skipped": 0, **notes, "partial": partial, "without_evidence": without_evidence if corpus.exact else 0}
    return Decisions(table, matches.partner, bytes=size, **notes)


def _rows(
    database: duckdb.DuckDBPyConnection,
    pages: pa.Table,
    start: int,
    matches: Matches,
    clustering: Clustering,
    outside: Outside | None,
) -> pa.Table:
    here, span = pages.slice(start, ROWS_AT_ONCE), slice(start, start + ROWS_AT_ONCE)
    partners, won = partners_of(pages, matches, span), start + np.flatnonzero(matches.runner_up[span] != NO_PAGE)
    ranked = pages.select(RANKED_BY)
    why = reasons(database, take_rows(ranked, won), take_rows(ranked, matches.runner_up[won]), clustering)
    if outside is not None:
        why = pc.if_else(outside.pinned[won], "kept by the index", why)
        rows = outside.matches["row"].to_numpy()
        known = outside.matches.filter((rows >= span.start) & (rows < span.stop) & (matches.partner[rows] == NO_PAGE))
        known = known.append_column("partner", [np.full(len(known), NO_PAGE)])
        partners = pa.concat_tables([partners, known.select(PARTNER_SCHEMA.names).cast(PARTNER_SCHEMA)])
    return decision_rows(here, start, partners, pa.table({"row": won, "reason": why}))


def match(
    corpus: Corpus,
    order: NDArray[np.int64],
    pinned: int,
    clustering: Clustering,
    scratch: Scratch,
    progress: Progress,
    matches: Matches | None = None,
) -> Matches:
    """Decide the pages of `order`, best-ranked first. The first `pinned` of them are kept whatever they resemble.

    `matches`, if given, is filled in, and may hold the similarities of twins elsewhere.
    """
    mains, threshold, memory = corpus.mains(), clustering.threshold, clustering.memory
    threads = max(1, min(clustering.workers, memory // 2 // (BYTES_TO_SORT_A_KEY * len(order) + 1)))
    ranges = 1 + BYTES_TO_SORT_A_KEY * len(order) // (memory // 2)
    originals = find_originals(corpus.pages["copy_key"].to_numpy(), order, scratch, ranges)
    distinct = order[originals[order] == order]
    bands, rows = choose_bands(threshold)
    keys = scratch.array((bands, len(distinct)), np.uint64)
    fill_band_keys(mains.values, mains.profiles, distinct, rows, keys, mains.words_only)
    matches, tried = matches or Matches.none(len(corpus), scratch), scratch.array(len(corpus) * TURNS, np.int64)

    def link_band(band: int) -> Groups:
        groups, crowds = link_buckets(mains, _buckets(keys[band], distinct, ranges), band, rows, threshold, tried)
        matches.partial[crowds.members] = True
        return groups

    found: list[Groups] = []
    known = np.zeros(1, np.uint64)
    with ThreadPoolExecutor(threads) as pool:
        try:
            for groups in pool.map(link_band, range(bands)):
                hashes = groups.hashes()
                new = known[np.searchsorted(known, hashes, "right") - 1] != hashes
                found.append(groups.where(new))
                known = np.sort(np.concatenate([known, hashes[new]]))
                progress("Matching", len(found), bands + 1)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
    if not mains.words_only:
        thin = distinct[mains.profiles["guard"][distinct] != 0]
        found.append(thin_groups(thin_keys(mains.values, mains.profiles, thin), thin))
    keep_or_drop(mains, order, originals, Groups.joined(found), threshold, matches, scratch, pinned)
    return matches


def find_originals(
    keys: NDArray[np.uint64], order: NDArray[np.int64], scratch: Scratch, ranges: int = 1
) -> NDArray[np.int64]:
    """(n) the best-ranked page with the same copy key, for each page of `order`."""
    originals = scratch.array(len(keys), np.int64)
    originals[order] = order
    copies = _buckets(keys[order], order, ranges)
    originals[copies.members] = np.repeat(copies.members[copies.offsets[:-1]], copies.sizes)
    return originals


def _buckets(keys: NDArray[np.uint64], pages: NDArray[np.int64], ranges: int) -> Groups:
    """The pages that share a key. The keys are sorted in as many ranges as memory requires."""
    parts = []
    for part in range(ranges):
        within: slice | NDArray[np.int64] = slice(None)
        if ranges > 1:
            starts = range(0, len(keys), KEYS_AT_ONCE)
            within = np.concatenate(
                [at + np.flatnonzero(keys[at : at + KEYS_AT_ONCE] % ranges == part) for at in starts]
            )
        places, offsets = find_buckets(keys[within])
        parts.append(Groups(pages[within][places], offsets))
    return Groups.joined(parts)
