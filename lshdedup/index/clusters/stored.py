"""Clustering an index's pages from the index alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa

from lshdedup.index.search.files import Tables
from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import Store
from lshdedup.index.store.evidence import count_without_evidence, evidence_of, has_evidence
from lshdedup.index.store.versions import LIVE, Numbers
from lshdedup.matching.corpus import BATCH_ROWS, NO_EVIDENCE, PAGE_SCHEMA, Corpus, Part, contents_of
from lshdedup.matching.decisions import decide
from lshdedup.matching.mains import text_key
from lshdedup.matching.rows import Decisions, partner_rows
from lshdedup.matching.templates import with_second_opinion
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.settings import SIGNATURE_LENGTH, Clustering
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import Database, fetch_table, run

EVIDENCE_ROWS = 4096  # pages whose evidence is in memory at once
MAIN_TEXTS = """
    SELECT serial, digest, coalesce(title, ''), guard
    FROM store.versions SEMI JOIN given USING (serial) JOIN store.regions ON region = main
"""


def append_stored(db: Database, tables: Tables, pages: pa.Table, corpus: Corpus, texts: bool) -> None:
    """`pages` has the `reading`, main and guard of stored versions, and what else is known of them.

    With `texts`, pages that have evidence get the key by which they meet the index's pages that have none.
    """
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
        if texts or len(known) < held.sum():
            text_keys = {row[0]: text_key(*row[1:]) for row in run(db, MAIN_TEXTS, serial=serials)}
            columns["text"] = [text_keys.get(serial, 0) for serial in serials.tolist()]
        corpus.append(Part.of_columns(columns, values, np.concatenate(evidence), np.array(list(map(len, evidence)))))


@contextmanager
def stored_corpus(
    store: Store, progress: Progress = silent, words_only: bool = False
) -> Iterator[tuple[Corpus, Tables]]:
    """The live pages in their order of arrival. The database is open only while they are copied."""
    with Scratch() as scratch:
        corpus = Corpus(scratch.path, exact=True, words_only=words_only)
        with store.read() as db:
            tables, texts = catch_up(store, db), count_without_evidence(db) > 0
            # Equal bytes that several models have read all count as the newest reading.
            db.execute(f"""
                CREATE OR REPLACE TEMPORARY TABLE readings AS
                SELECT sha256, arg_max({{serial: serial, main: main, guard: guard}}, (whole, serial)) AS newest
                FROM (SELECT *, {has_evidence(db)} AS whole FROM store.versions WHERE {LIVE} AND main IS NOT NULL)
                GROUP BY sha256 HAVING count(DISTINCT (rules, whole)) > 1
            """)
            for start in range(0, len(live := np.flatnonzero(~tables.retired)), 2 * BATCH_ROWS):
                progress("Reading the index", start, len(live))
                append_stored(db, tables, live_pages(db, live[start : start + 2 * BATCH_ROWS], True), corpus, texts)
        corpus.revised = with_second_opinion(corpus.mains(), store.memory, scratch).revised
        yield corpus, tables


def cluster(store: Store, clustering: Clustering, progress: Progress) -> Decisions:
    """Decide, and store the result for the `duplicates` view if the index can be written."""
    with stored_corpus(store, progress, clustering.words_only) as (corpus, tables):
        decisions = decide(corpus, clustering, progress=progress)
    if store.writable:
        serials, canonicals = np.flatnonzero(~tables.retired), partner_rows(decisions)
        dropped = np.flatnonzero(decisions.to_arrow()["canonical"].is_valid())
        pairs = {"serial": serials[dropped], "canonical": serials[canonicals[dropped]]}
        similarity, generation = decisions.to_arrow()["similarity"].drop_null(), int(tables.manifest.meta["generation"])
        with writing(store) as db:
            db.execute("DELETE FROM store.duplicates; DELETE FROM store.clustering")
            run(db, "INSERT INTO store.clustering VALUES (?, ?, ?)", generation, clustering.threshold, clustering.keep)
            run(db, "INSERT INTO store.duplicates BY NAME FROM given", **pairs, similarity=similarity)
    return decisions


def live_pages(db: Database, serials: Numbers, chosen: bool = False) -> pa.Table:
    """What matching needs of those of these versions that are live. `reading` is the version whose evidence counts."""
    readings, newest = ("LEFT JOIN readings USING (sha256)", "newest") if chosen else ("", "v")
    query = f"""
        SELECT id, source, record, url, site, first_seen AS "at", canonical_url, robots, size, sha256, title, path,
            serial, coalesce({newest}.serial, serial) AS reading, coalesce({newest}.guard, guard) AS guard,
            coalesce({newest}.main, main, {NO_REGION}) AS main, false AS revisit, false AS cut
        FROM store.versions v SEMI JOIN given USING (serial) {readings} WHERE {LIVE} ORDER BY serial
    """
    return fetch_table(db, query, serial=pa.array(serials, pa.int32()))
