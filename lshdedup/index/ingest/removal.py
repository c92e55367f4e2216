"""Forgetting pages."""

import shutil
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa

from lshdedup.index.search.freshness import catch_up, writing
from lshdedup.index.store.database import JOURNALS, SPILL, Store
from lshdedup.index.store.evidence import rewrite_evidence, sweep_evidence
from lshdedup.index.store.kept import read_kept, withdraw
from lshdedup.index.store.meta import mark_rewritten, next_generation
from lshdedup.index.store.versions import load_versions, retire, serials_of
from lshdedup.results import Rows, schema_of
from lshdedup.settings import REGIONS
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sources.source import valid_text
from lshdedup.sql import Database, delete_among, fetch_array, run


@dataclass(frozen=True, slots=True)
class Removal:
    id: str
    removed: bool  # false if the index did not know the id
    versions: int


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
    """With all that only they refer to. Counts the versions of each id that was known, if only by a failed visit."""
    wanted = set(ids)
    versions = [version for version in load_versions(db, serials_of(db, ids)) if version.id in wanted]
    counts, serials = Counter(version.id for version in versions), [version.serial for version in versions]
    for table in ("failures", "outages"):
        query = f"DELETE FROM store.{table} WHERE id IN (FROM given) RETURNING id"
        counts.update({id: 0 for (id,) in run(db, query, id=pa.array(ids, pa.string()))})
    if not versions:
        return counts
    retire(db, [version.serial for version in versions if version.latest], next_generation(db))
    withdraw(db, read_kept(db, serials, "serial")["number"])
    for table in ("versions", "evidence"):
        delete_among(db, f"store.{table}", serial=serials)

    files = pa.array({each.path for each in versions if format_of(each.source) not in DUMPS}, pa.string())
    run(db, "UPDATE store.shards SET file = NULL WHERE file IN (FROM given)", file=files)  # as telling as an id
    keys = pa.array({version.details for version in versions}, pa.uint64())
    run(db, "DELETE FROM store.details WHERE key IN (FROM given ANTI JOIN store.versions ON details = key)", key=keys)
    used = f"SELECT unnest([{', '.join(REGIONS)}]) AS region FROM store.versions"
    regions = list({region for version in versions for region in version.regions})
    unused = fetch_array(db, f"FROM given ANTI JOIN ({used}) USING (region)", region=regions)
    for table in ("regions", "texts", "passages"):
        delete_among(db, f"store.{table}", region=unused)
    return counts
