"""Clustering an index's pages, by estimate and from the index alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.matching.corpus import BATCH_ROWS, Corpus, Part
from lshdedup.matching.decisions import decide
from lshdedup.matching.options import Clustering
from lshdedup.matching.rows import Decisions, canonical_rows
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.search.freshness import catch_up, writing
from lshdedup.settings import SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION
from lshdedup.store.database import Store
from lshdedup.store.meta import read_meta
from lshdedup.store.scans import live_pages, save_clustering


class Origins(NamedTuple):
    serials: NDArray[np.int32]  # (n) of the corpus's pages
    paths: pa.ChunkedArray  # (n) their sources' lasting paths, as dictionaries
    generation: int


def fill_corpus(store: Store, corpus: Corpus, progress: Progress = silent) -> Origins:
    """Append the live pages in their order of arrival."""
    serials, paths = [np.empty(0, np.int32)], []
    with store.read() as db:
        tables, meta = catch_up(store, db), read_meta(db)
        total = int(meta["next_serial"])
        for start in range(0, total, 2 * BATCH_ROWS):
            progress("Reading the index", start, total)
            for batch in live_pages(db, start, start + 2 * BATCH_ROWS).to_batches(BATCH_ROWS):
                main = batch["main"].to_numpy()
                held = main != NO_REGION
                values = np.zeros((len(batch), SIGNATURE_LENGTH), np.uint16)
                sketches = np.zeros((len(batch), 2), np.uint64)
                values[held], sketches[held] = tables.signatures[main[held]], tables.sketches[main[held]]
                columns = dict(zip(batch.column_names, batch.columns, strict=True))
                columns |= {"key": sketches[:, 0].copy(), "words": sketches[:, 1].copy()}
                columns |= dict.fromkeys(("rank", "excluded_by"), pa.nulls(len(batch)))
                corpus.append(Part.of_columns(columns, values))
                serials.append(batch["serial"].to_numpy().copy())
                paths.append(batch["path"].dictionary_encode())
    path_type = pa.dictionary(pa.int32(), pa.string())
    return Origins(np.concatenate(serials), pa.chunked_array(paths, path_type), int(meta["generation"]))


@contextmanager
def stored_corpus(store: Store, progress: Progress = silent) -> Iterator[tuple[Corpus, Origins]]:
    """The live pages. The database is open only while they are copied."""
    with Scratch() as scratch:
        corpus = Corpus(scratch.path, exact=False)
        yield corpus, fill_corpus(store, corpus, progress)


def cluster(store: Store, clustering: Clustering, progress: Progress) -> Decisions:
    """Decide, and store the result for the `duplicates` view if the index can be written."""
    with stored_corpus(store, progress) as (corpus, (serials, _, generation)):
        decisions = decide(corpus, clustering, progress=progress)
    if store.writable:
        canonicals = canonical_rows(decisions)
        dropped = np.flatnonzero(canonicals >= 0)
        pairs = {"serial": serials[dropped], "canonical": serials[canonicals[dropped]]}
        similarity = decisions.to_arrow()["similarity"].drop_null()
        with writing(store) as db:
            save_clustering(db, generation, clustering.threshold, clustering.keep, **pairs, similarity=similarity)
    return decisions
