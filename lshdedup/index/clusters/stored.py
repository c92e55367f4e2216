"""Clustering an index's pages from the index alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.ingest.evidence import evidence_of
from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.scans import choose_readings, live_pages, main_texts, save_clustering
from lshdedup.matching.corpus import BATCH_ROWS, NO_EVIDENCE, PAGE_SCHEMA, Corpus, Part, contents_of
from lshdedup.matching.decisions import decide
from lshdedup.matching.mains import text_key
from lshdedup.matching.options import Clustering
from lshdedup.matching.rows import Decisions, canonical_rows
from lshdedup.matching.templates import with_second_opinion
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.settings import SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION

EVIDENCE_ROWS = 4096  # pages whose evidence is in memory at once


class Origins(NamedTuple):
    serials: NDArray[np.int32]  # (n) of the corpus's pages
    generation: int


def append_stored(db: Database, tables: Tables, pages: pa.Table, corpus: Corpus) -> None:
    """`pages` has the `reading`, main and guard of stored versions, and what else is known of them."""
    some_lack_evidence = len(pages) and count_without_evidence(db)
    for batch in filter(len, pages.combine_chunks().to_batches(EVIDENCE_ROWS)):
        main, serials = batch["main"].to_numpy(), batch["reading"].to_numpy()
        held = main != NO_REGION
        values = np.zeros((len(batch), SIGNATURE_LENGTH), np.uint16)
        keys, words = np.zeros((2, len(batch)), np.uint64)
        stored, regions = tables.signatures, main[held]
        values[held], keys[held], words[held] = stored.values[regions], stored.keys[regions], stored.words[regions]
        columns: dict[str, Any] = dict.fromkeys([*PAGE_SCHEMA.names, "robots"], pa.nulls(len(batch)))
        columns |= dict(zip(batch.column_names, batch.columns, strict=True), key=keys, words=words)
        columns.setdefault("content", contents_of(columns["sha256"]))
        known = evidence_of(db, serials)
        evidence = [known.get(serial, NO_EVIDENCE) for serial in serials.tolist()]
        if some_lack_evidence or not all(map(len, compress(evidence, held))):
            texts = {row[0]: text_key(*row[1:]) for row in main_texts(db, serials)}
            columns["text"] = [texts.get(serial, 0) for serial in serials.tolist()]
        corpus.append(Part.of_columns(columns, values, np.concatenate(evidence), np.array(list(map(len, evidence)))))


@contextmanager
def stored_corpus(
    store: Store, progress: Progress = silent, words_only: bool = False
) -> Iterator[tuple[Corpus, Origins]]:
    """The live pages in their order of arrival. The database is open only while they are copied."""
    with Scratch() as scratch:
        serials = [np.empty(0, np.int32)]
        with store.read() as db:
            tables, meta = catch_up(store, db), read_meta(db)
            corpus, total = Corpus(scratch.path, exact=True, words_only=words_only), int(meta["next_serial"])
            choose_readings(db)
            for start in range(0, total, 2 * BATCH_ROWS):
                progress("Reading the index", start, total)
                pages = live_pages(db, start, start + 2 * BATCH_ROWS)
                serials.append(pages["serial"].to_numpy().copy())
                append_stored(db, tables, pages, corpus)
        corpus.revised = with_second_opinion(corpus.mains(), store.memory, scratch).revised
        yield corpus, Origins(np.concatenate(serials), int(meta["generation"]))


def cluster(store: Store, clustering: Clustering, progress: Progress) -> Decisions:
    """Decide, and store the result for the `duplicates` view if the index can be written."""
    with stored_corpus(store, progress, clustering.words_only) as (corpus, (serials, generation)):
        decisions = decide(corpus, clustering, progress=progress)
    if store.writable:
        canonicals = canonical_rows(decisions)
        dropped = np.flatnonzero(canonicals >= 0)
        pairs = {"serial": serials[dropped], "canonical": serials[canonicals[dropped]]}
        similarity = decisions.to_arrow()["similarity"].drop_null()
        with writing(store) as db:
            save_clustering(db, generation, clustering.threshold, clustering.keep, **pairs, similarity=similarity)
    return decisions
