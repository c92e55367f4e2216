"""Clustering an index's pages, by estimate and from the index alone."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.index.store import Store, read_meta
from lshdedup.index.tables import catch_up, writing
from lshdedup.index.versions import LIVE, given
from lshdedup.matching.corpus import BATCH_ROWS, PAGE_SCHEMA, Corpus
from lshdedup.matching.decisions import decide
from lshdedup.matching.rows import Decisions
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.settings import SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION


class Filled(NamedTuple):
    serials: NDArray[np.int32]  # (n) of the corpus's pages
    paths: pa.ChunkedArray  # (n) their sources' lasting paths, as dictionaries
    generation: int


def fill_corpus(store: Store, corpus: Corpus, progress: Progress = silent) -> Filled:
    """Append the live pages in their order of arrival."""
    serials, paths = [np.empty(0, np.int32)], []
    with store.read() as db:
        tables, meta = catch_up(store, db), read_meta(db)
        total = int(meta["next_serial"])
        for start in range(0, total, 2 * BATCH_ROWS):
            progress("Reading the index", start, total)
            table = db.sql(f"""
                SELECT id, source, record, url, site, first_seen AS "at", canonical_url, NULL::VARCHAR AS error, size,
                    sha256, guard, false AS revisit, serial, path, coalesce(main, {NO_REGION}) AS main
                FROM store.versions WHERE serial >= {start} AND serial < {start + 2 * BATCH_ROWS} AND {LIVE}
                ORDER BY serial
            """).to_arrow_table()
            for batch in table.to_batches(BATCH_ROWS):
                main = batch["main"].to_numpy()
                held = main != NO_REGION
                values = np.zeros((len(batch), SIGNATURE_LENGTH), np.uint16)
                sketches = np.zeros((len(batch), 2), np.uint64)
                values[held], sketches[held] = tables.signatures[main[held]], tables.sketches[main[held]]
                batch = batch.append_column("key", pa.array(sketches[:, 0]))
                batch = batch.append_column("words", pa.array(sketches[:, 1]))
                corpus.append(batch.select(PAGE_SCHEMA.names).cast(PAGE_SCHEMA), values)
                serials.append(batch["serial"].to_numpy().copy())
                paths.append(batch["path"].dictionary_encode())
    path_type = pa.dictionary(pa.int32(), pa.string())
    return Filled(np.concatenate(serials), pa.chunked_array(paths, path_type), int(meta["generation"]))


def cluster(store: Store, threshold: float, keep: str, prefer: Sequence[str], progress: Progress) -> Decisions:
    """Decide with the database closed, then store the result for the `duplicates` view if the index can be written."""
    with Scratch() as scratch:
        corpus = Corpus(scratch.path, exact=False)
        serials, _, generation = fill_corpus(store, corpus, progress)
        decisions = decide(
            corpus,
            threshold=threshold,
            keep=keep,
            prefer=prefer,
            workers=store.workers,
            memory=store.memory,
            estimate=True,
            progress=progress,
        )
    if store.writable:
        dropped = np.flatnonzero(decisions._canonical_rows >= 0)
        canonicals = serials[decisions._canonical_rows[dropped]]
        similarities = decisions.to_arrow()["similarity"].drop_null()
        with writing(store) as db:
            db.execute("DELETE FROM store.duplicates; DELETE FROM store.clustering")
            db.execute("INSERT INTO store.clustering VALUES (?, ?, ?)", [generation, threshold, keep])
            with given(db, serial=serials[dropped], canonical=canonicals, similarity=similarities):
                db.execute("INSERT INTO store.duplicates FROM given")
    return decisions
