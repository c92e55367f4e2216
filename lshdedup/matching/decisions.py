"""From a corpus to a decision for each page."""

from dataclasses import dataclass

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.greedy import KEPT, Matches
from lshdedup.matching.matches import match
from lshdedup.matching.options import Clustering
from lshdedup.matching.ranking import RANKED_BY, find_named, rank, reasons
from lshdedup.matching.rows import DECISION_SCHEMA, IN_INDEX, TWIN, Decisions, decision_rows, dropped_rows
from lshdedup.progress import Progress, silent
from lshdedup.results import spilled
from lshdedup.scratch import Scratch
from lshdedup.sql import connect

ROWS_AT_ONCE = 2**19


@dataclass(frozen=True)
class Outside:
    """What another index says of a corpus's pages."""

    pinned: NDArray[np.bool_]  # (n) the index keeps this very page, so others may have been dropped in its favour
    matches: pa.Table  # row, similarity, how, and the columns of TWIN for the index's page that it duplicates
    partial: NDArray[np.int64]  # the rows whose search a cap cut short


def decide(
    corpus: Corpus,
    clustering: Clustering,
    *,
    outside: Outside | None = None,
    skipped: int = 0,
    progress: Progress = silent,
) -> Decisions:
    with Scratch(corpus.folder) as scratch:
        progress("Ranking", 0, None)
        with connect(clustering.memory, clustering.workers, scratch.path / "spill") as database:
            pages = find_named(database, corpus.pages, clustering)
            order, pinned = rank(database, pages, clustering), 0
            matches = Matches.none(len(corpus), scratch)
            if outside is not None:
                matches.similarity[outside.matches["row"].to_numpy()] = outside.matches["similarity"].to_numpy()
                matches.partial[outside.partial] = True
                order = order[matches.similarity[order] < 1]  # the others may have a closer twin here
                order = order[np.argsort(~outside.pinned[order], kind="stable")]
                pinned = int(outside.pinned[order].sum())
            match(corpus, order, pinned, clustering, scratch, progress, matches)
            del order
            parts = (
                _rows(database, pages, start, matches, clustering, outside)
                for start in range(0, len(corpus), ROWS_AT_ONCE)
            )
            table = spilled(parts, DECISION_SCHEMA, scratch.path)
    partial = int((matches.partial & (matches.similarity == 0)).sum())
    return Decisions(table, matches.canonical, partial, skipped, pc.sum(corpus.pages["size"]).as_py() or 0)


def _rows(
    database: duckdb.DuckDBPyConnection,
    pages: pa.Table,
    start: int,
    matches: Matches,
    clustering: Clustering,
    outside: Outside | None,
) -> pa.Table:
    here, span = pages.slice(start, ROWS_AT_ONCE), slice(start, start + ROWS_AT_ONCE)
    canonical, runner_up = matches.canonical[span], matches.runner_up[span]
    lost, won = np.flatnonzero(canonical != KEPT), np.flatnonzero(runner_up >= 0)

    twins = take_rows(pages.select(TWIN), canonical[lost])
    twins = twins.append_column("row", [lost]).append_column("similarity", [matches.similarity[span][lost]])
    dropped = dropped_rows(twins.append_column("how", [matches.how[span][lost]]))
    ranked = pages.select(RANKED_BY)
    why = reasons(database, take_rows(ranked, start + won), take_rows(ranked, runner_up[won]), clustering)
    if outside is not None:
        why = pc.if_else(outside.pinned[span][won], "kept by the index", why)
        rows = outside.matches["row"].to_numpy() - start
        is_known = (rows >= 0) & (rows < len(here)) & (matches.canonical[start + rows] == KEPT)
        known = outside.matches.drop_columns("row").append_column("row", [rows]).filter(is_known)
        dropped = pa.concat_tables([dropped, dropped_rows(known, IN_INDEX)])
    return decision_rows(here, dropped, pa.table({"row": won, "reason": why}))
