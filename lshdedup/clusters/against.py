"""Matching a run's pages with those that an index keeps."""

import os
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.clusters.stored import Origins, fill_corpus
from lshdedup.ingest.visits import lasting_path
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.decisions import Outside
from lshdedup.matching.greedy import KEPT
from lshdedup.matching.matches import match
from lshdedup.matching.options import Clustering
from lshdedup.matching.ranking import rank
from lshdedup.matching.rows import TWIN
from lshdedup.progress import Progress
from lshdedup.scratch import Scratch
from lshdedup.sql import connect, given
from lshdedup.store.database import Store

# A page is itself at the same place in the same file, and under the same id wherever the source may be the same.
# A stored file that is no longer there may have been moved, so its pages are known by their id and place.
SAME_PAGES = """
    SELECT stored.row AS stored, run.row AS run, stored.id = run.id AS named, true AS placed
    FROM stored JOIN run USING (path, record)
    UNION ALL
    SELECT stored.row, run.row, true, stored.record = run.record FROM stored JOIN run USING (id)
    WHERE coalesce(stored.path = run.path, true) OR stored.source = run.source
        OR stored.record = run.record AND stored.path IN (SELECT path FROM given)
"""
NAMESAKES = """
    SELECT DISTINCT stored.path FROM stored JOIN run USING (id, record) WHERE stored.path <> run.path
"""


def match_against(path: str, corpus: Corpus, clustering: Clustering, progress: Progress) -> Outside:
    """Which pages the index keeps never depends on the run, so two shards cannot each be dropped for the other."""
    workers, memory = clustering.workers, clustering.memory
    with Scratch(corpus.folder) as scratch:
        stored = Corpus(scratch.path / "stored", exact=False)
        origins = fill_corpus(Store(path, workers=workers, memory=memory), stored, progress)
        with connect(memory, workers, scratch.path / "spill") as db:
            stored_order, run_order = (
                rank(db, each.pages, replace(clustering, prefer=())) for each in (stored, corpus)
            )
        canonical = match(stored, stored_order, 0, clustering, scratch, progress).canonical
        in_run, pinned = _own_pages(stored, origins, canonical == KEPT, corpus, workers, memory, scratch)
        targets = stored_order[(canonical[stored_order] == KEPT) & ~in_run[stored_order]]
        queries = run_order[~pinned[run_order]]

        # One more pass, in which the targets lead and must be kept, shares the bands and the handling of crowds.
        both = Corpus(scratch.path / "both", exact=False)
        target_rows, query_rows = np.sort(targets), np.sort(queries)
        for part in chain(stored.parts(target_rows), corpus.parts(query_rows)):
            both.append(part)
        order = np.concatenate(
            [np.searchsorted(target_rows, targets), len(targets) + np.searchsorted(query_rows, queries)]
        )
        found = match(both, order, len(targets), clustering, scratch, progress)
        matched = np.flatnonzero((found.canonical != KEPT) & (found.canonical < len(targets)))
        twins = take_rows(both.pages.select(TWIN), found.canonical[matched])
        twins = twins.append_column("row", [query_rows[matched - len(targets)]])
        twins = twins.append_column("how", [found.how[matched]])
        return Outside(pinned, twins.append_column("similarity", [found.similarity[matched]]))


def _is_absent(path: str) -> bool:
    return not storage.is_remote(path) and not os.path.exists(storage.native(path))


def _own_pages(
    stored: Corpus, origins: Origins, kept: NDArray[np.bool_], run: Corpus, workers: int, memory: int, scratch: Scratch
) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
    """The index's pages that are also in the run, and the run's pages that the index keeps."""
    sources = run.pages["source"].dictionary_encode().unify_dictionaries()
    names = sources.chunk(0).dictionary.to_pylist() if sources.num_chunks else []
    lasting = pa.array([lasting_path(name) for name in names], pa.string())
    run_paths = pa.chunked_array([lasting.take(chunk.indices) for chunk in sources.chunks], pa.string())
    with connect(memory, workers, scratch.path / "spill") as db:
        for name, corpus, paths in (("stored", stored, origins.paths), ("run", run, run_paths)):
            columns = {column: corpus.pages[column] for column in ("id", "source", "record")}
            with given(db, row=np.arange(len(corpus)), path=paths, **columns):
                db.execute(f"CREATE TABLE {name} AS SELECT * REPLACE (path::VARCHAR AS path) FROM given")
        absent = [path for (path,) in db.execute(NAMESAKES).fetchall() if _is_absent(path)]
        with given(db, path=pa.array(absent, pa.string())):
            same = db.execute(f"""
                SELECT stored, coalesce(first(run ORDER BY placed DESC, run DESC) FILTER (named), -1) AS run
                FROM ({SAME_PAGES}) GROUP BY stored
            """).fetchnumpy()
    in_run, pinned = np.zeros(len(stored), np.bool_), np.zeros(len(run), np.bool_)
    in_run[same["stored"]] = True
    pinned[same["run"][kept[same["stored"]] & (same["run"] >= 0)]] = True
    return in_run, pinned
