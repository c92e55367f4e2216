"""Forgetting pages."""

import shutil
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.ingest.rows import Removal
from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import JOURNALS, SPILL, Store
from lshdedup.index.store.evidence import rewrite_evidence, sweep_evidence
from lshdedup.index.store.meta import mark_rewritten
from lshdedup.index.store.removing import delete_versions
from lshdedup.index.store.versions import load_versions, serials_of
from lshdedup.index.store.visits import delete_visits
from lshdedup.results import Rows, schema_of
from lshdedup.sources.source import valid_text


def remove(store: Store, ids: Iterable[str], purge: bool) -> Rows[Removal]:
    wanted = list(dict.fromkeys(map(valid_text, ids)))
    with store.locked():
        if purge:
            with store.write() as db:
                counts = _delete(db, wanted)
                rewrite_evidence(db)
                mark_rewritten(db)
            for folder in (JOURNALS, SPILL):
                shutil.rmtree(store.path / folder, ignore_errors=True)
            store.rewrite()
            with store.read() as db:
                sweep_evidence(db)
                catch_up(store, db)
        else:
            with writing(store) as db:
                counts = _delete(db, wanted)
    columns = [wanted, [id in counts for id in wanted], [counts[id] for id in wanted]]
    return Rows(Removal, pa.table(columns, schema_of(Removal)))


def _delete(db: Database, ids: list[str]) -> Counter[str]:
    """The number of versions of each id that the index knew, if only by a failed visit."""
    wanted = set(ids)
    versions = [version for version in load_versions(db, serials_of(db, ids)) if version.id in wanted]
    counts = Counter(version.id for version in versions)
    counts.update(dict.fromkeys(delete_visits(db, "failures", ids) + delete_visits(db, "outages", ids), 0))
    if versions:
        delete_versions(db, versions)
    return counts
