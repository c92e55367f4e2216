"""From a corpus to a decision for each page."""

from dataclasses import dataclass, replace
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.greedy import NO_PAGE, Matches
from lshdedup.matching.matches import match
from lshdedup.matching.ranking import RANKED_BY, find_named, rank, reasons
from lshdedup.matching.rows import PARTNER_SCHEMA, UNSIZED_SCHEMA, Decisions, decision_rows, partners_of
from lshdedup.progress import Progress, silent
from lshdedup.results import spilled
from lshdedup.scratch import Scratch
from lshdedup.settings import Clustering
from lshdedup.sql import connect

ROWS_AT_ONCE = 2**19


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
