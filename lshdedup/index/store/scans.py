"""Reading the whole index, a range of numbers at a time, for the search tables and for clustering."""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.evidence import has_evidence
from lshdedup.index.store.versions import LIVE, Numbers
from lshdedup.settings import REGIONS
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import fetch_array, fetch_table, run


def live_regions(db: Database, start: int, stop: int) -> pa.Table:
    """The serial, lookup, id, sha256 and five regions of the live versions with these serial numbers."""
    regions = ", ".join(f"coalesce({name}, {NO_REGION}) AS {name}" for name in REGIONS)
    query = f"SELECT serial, lookup, id, sha256, {regions} FROM store.versions"
    return db.sql(f"{query} WHERE serial >= {start} AND serial < {stop} AND {LIVE} ORDER BY serial").to_arrow_table()


def choose_readings(db: Database) -> None:
    """For `live_pages` with `chosen`. Equal bytes that several models have read all count as the newest reading."""
    db.execute(f"""
        CREATE OR REPLACE TEMPORARY TABLE readings AS
        SELECT sha256, arg_max({{serial: serial, main: main, guard: guard}}, (whole, serial)) AS newest
        FROM (SELECT *, {has_evidence(db)} AS whole FROM store.versions WHERE {LIVE} AND main IS NOT NULL)
        GROUP BY sha256 HAVING count(DISTINCT (rules, whole)) > 1
    """)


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


def main_texts(db: Database, serials: NDArray[np.int32]) -> list[tuple[int, bytes, str, int]]:
    """The serial, the digest of main, the title and the guard of these versions."""
    versions = "store.versions SEMI JOIN given USING (serial) JOIN store.regions ON region = main"
    return run(db, f"SELECT serial, digest, coalesce(title, ''), guard FROM {versions}", serial=serials)


def logged_since(db: Database, log: str, generation: int) -> NDArray[np.int32]:
    """The numbers that have entered the table `retired`, `judged` or `withdrawn` after a generation."""
    return fetch_array(db, f"SELECT * EXCLUDE (generation) FROM store.{log} WHERE generation > {generation:d}")


def save_clustering(db: Database, generation: int, threshold: float, keep: str, **duplicates: object) -> None:
    """Replace what the `duplicates` view shows, by the columns serial, canonical and similarity."""
    db.execute("DELETE FROM store.duplicates; DELETE FROM store.clustering")
    db.execute("INSERT INTO store.clustering VALUES (?, ?, ?)", [generation, threshold, keep])
    run(db, "INSERT INTO store.duplicates BY NAME FROM given", **duplicates)
