"""Deleting versions, with all that only they refer to."""

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.kept import read_kept, withdraw
from lshdedup.index.store.meta import next_generation
from lshdedup.index.store.versions import Version, retire
from lshdedup.settings import REGIONS
from lshdedup.sources.formats import format_of
from lshdedup.sources.reading import DUMPS
from lshdedup.sql import delete_among, fetch_array, run


def delete_versions(db: Database, versions: list[Version]) -> None:
    serials = [version.serial for version in versions]
    retire(db, [version.serial for version in versions if version.latest], next_generation(db))
    withdraw(db, read_kept(db, serial=serials)["number"])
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
