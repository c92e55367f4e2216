"""Which versions were judged, by `dedup` or an offer, and which of those were kept.

A judged version counts as kept only while it has a row in `store.kept`, also after its page has changed or gone. The
versions that `add` stores are not judged, and count for as long as they are live.
"""

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.meta import mark_rewritten, next_generation, take_numbers
from lshdedup.index.store.versions import Numbers
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import delete_among, fetch_array, fetch_table, run

PROFILED = ("guard", "label", "content")  # as in matching/mains.pxd, before any template has changed them


def mark_judged(db: Database, serials: Numbers) -> None:
    if len(fresh := np.setdiff1d(serials, judged_among(db, serials))):
        run(db, "INSERT INTO store.judged SELECT ?, serial FROM given", next_generation(db), serial=fresh)


def judged_among(db: Database, serials: Numbers) -> NDArray[np.int32]:
    query = "SELECT serial FROM store.judged SEMI JOIN given USING (serial)"
    return fetch_array(db, query, serial=pa.array(serials, pa.int32())) if len(serials) else np.empty(0, np.int32)


def keep(db: Database, turn: int, serials: Numbers, profiles: NDArray[np.void], **names: object) -> None:
    """Record versions as kept, under the id, url, source, record and path in `names`. Removed ones are left out.

    Turns order the runs that keep pages. Of two equally similar kept pages, that of the earlier turn is named.
    """
    held = "SELECT serial, main, guard AS doubt FROM store.versions SEMI JOIN given USING (serial)"
    rows = f"SELECT *, ? AS turn FROM given JOIN ({held}) USING (serial) WHERE main IS NOT NULL ORDER BY number"
    numbers = take_numbers(db, "kept", len(serials)) + np.arange(len(serials))
    names |= {name: profiles[name].copy() for name in PROFILED}
    run(db, f"INSERT INTO store.kept BY NAME {rows}", turn, number=numbers, serial=serials, **names)
    next_generation(db)


def move_kept(db: Database, earlier: Numbers, serials: Numbers, profiles: NDArray[np.void]) -> None:
    """Let the kept pages among some versions be the same bytes as new rules read them, with those profiles."""
    query = """
        UPDATE store.kept k
        SET serial = v.serial, main = v.main, guard = given.guard, doubt = v.guard, label = given.label
        FROM given JOIN store.versions v USING (serial) WHERE k.serial = given.earlier AND v.main IS NOT NULL
    """
    if run(db, query, earlier=earlier, serial=serials, **{name: profiles[name].copy() for name in PROFILED}) != [(0,)]:
        mark_rewritten(db)


def withdraw(db: Database, numbers: Numbers) -> None:
    if len(numbers):
        run(db, "INSERT INTO store.withdrawn SELECT ?, number FROM given", next_generation(db), number=numbers)
        delete_among(db, "store.kept", number=numbers)


def read_kept(db: Database, **among: object) -> pa.Table:
    """The kept pages that have one of the given values in the one named column, by number."""
    [key] = among
    query = f"SELECT *, serial AS reading FROM store.kept SEMI JOIN given USING ({key}) ORDER BY number"
    return fetch_table(db, query, **among)


def kept_rows(db: Database, start: int, stop: int) -> NDArray[np.int64]:
    """For these numbers, a row each with the columns of the search tables. One that was withdrawn has no main."""
    query = "SELECT number, main, turn, serial, guard, label, content FROM store.kept"
    numbers, *columns = db.sql(f"{query} WHERE number >= {start:d} AND number < {stop:d}").fetchnumpy().values()
    rows = np.full((stop - start, len(columns)), NO_REGION, np.int64)
    rows[numbers - start] = np.column_stack([np.asarray(column).astype(np.int64) for column in columns])
    return rows
