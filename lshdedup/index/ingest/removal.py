"""Forgetting pages."""

import shutil
from collections import Counter
from collections.abc import Iterable

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.ingest.rows import Removal
from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import JOURNALS, SPILL, Store
from lshdedup.index.store.details import drop_unused_details
from lshdedup.index.store.evidence import delete_evidence, rewrite_evidence, sweep_evidence
from lshdedup.index.store.kept import withdraw_versions
from lshdedup.index.store.meta import mark_rewritten, next_generation
from lshdedup.index.store.regions import drop_unused_regions
from lshdedup.index.store.shards import forget_files
from lshdedup.index.store.versions import delete_versions, load_versions, retire, serials_of
from lshdedup.index.store.visits import delete_visits
from lshdedup.results import Rows, schema_of
from lshdedup.sources.formats import format_of
from lshdedup.sources.reading import DUMPS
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
        delete_evidence(db, [version.serial for version in versions])
        withdraw_versions(db, [version.serial for version in versions])
        forget_files(db, {version.path for version in versions if format_of(version.source) not in DUMPS})
        drop_unused_details(db, {version.details for version in versions})
        drop_unused_regions(db, {region for version in versions for region in version.regions})
        retire(db, [version.serial for version in versions if version.latest], next_generation(db))
    return counts
