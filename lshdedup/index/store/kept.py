"""Which versions were judged, by `dedup` or an offer, and which of those were kept.

A judged version counts as kept only while it has a row in `store.kept`, also after its page has changed or gone. The
versions that `add` stores are not judged, and count for as long as they are live.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.store.meta import mark_rewritten, next_generation, read_meta, write_meta
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import delete_among, fetch_array, fetch_table, run, shown

Numbers = Sequence[int] | NDArray[np.integer]
KEPT_SCHEMA = pa.schema(
    {
        "serial": pa.int32(),
        "id": pa.string(),
        "url": pa.string(),
        "source": pa.string(),
        "record": pa.int64(),
        "path": pa.string(),
        "content": pa.uint64(),
        "guard": pa.uint64(),
        "label": pa.uint64(),
    }
)


def mark_judged(db: Database, serials: Numbers) -> None:
    if len(fresh := np.setdiff1d(serials, judged_among(db, serials))):
        run(db, "INSERT INTO store.judged SELECT ?, serial FROM given", next_generation(db), serial=fresh)


def next_turn(db: Database) -> int:
    """Turns order the runs that keep pages. Of two equally similar kept pages, that of the earlier turn is named."""
    turn = int(read_meta(db).get("next_turn", 0))
    write_meta(db, next_turn=turn + 1)
    return turn


def keep(db: Database, turn: int, pages: pa.Table) -> None:
    """Record pages with the columns of KEPT_SCHEMA as kept. A version that has been removed is left out."""
    if not len(pages):
        return
    first = int(read_meta(db).get("next_kept", 0))
    query = "SELECT serial, main, guard AS doubt FROM store.versions SEMI JOIN given USING (serial)"
    with shown(db, "held", fetch_table(db, query, serial=pages["serial"])):
        query = f"""
            INSERT INTO store.kept BY NAME
            SELECT *, {turn:d} AS turn FROM given JOIN held USING (serial) WHERE main IS NOT NULL ORDER BY number
        """
        run(db, query, number=first + np.arange(len(pages)), **{name: pages[name] for name in KEPT_SCHEMA.names})
    write_meta(db, next_kept=first + len(pages))
    next_generation(db)


def kept_pages(pages: pa.Table, serials: Numbers, profiles: NDArray[np.void], paths: pa.Array | None) -> pa.Table:
    """For `keep`, from some rows of a corpus's pages and of its profiles, as no template has changed them."""
    columns = {name: pages[name] for name in ("id", "url", "source", "record")}
    columns |= {"serial": serials, "path": pa.nulls(len(pages)) if paths is None else paths}
    columns |= {name: profiles[name].copy() for name in ("content", "guard", "label")}
    return pa.table(columns, KEPT_SCHEMA)


def move_kept(db: Database, earlier: Numbers, serials: Numbers, profiles: NDArray[np.void]) -> None:
    """Let the kept pages among some versions be the same bytes as new rules read them, with those profiles."""
    query = """
        UPDATE store.kept k
        SET serial = v.serial, main = v.main, guard = given.guard, doubt = v.guard, label = given.label
        FROM given JOIN store.versions v USING (serial) WHERE k.serial = given.earlier AND v.main IS NOT NULL
    """
    run(db, query, earlier=earlier, serial=serials, guard=profiles["guard"].copy(), label=profiles["label"].copy())
    mark_rewritten(db)


def withdraw(db: Database, numbers: Numbers) -> None:
    if len(numbers):
        run(db, "INSERT INTO store.withdrawn SELECT ?, number FROM given", next_generation(db), number=numbers)
        delete_among(db, "store.kept", number=numbers)


def withdraw_versions(db: Database, serials: Numbers) -> None:
    withdraw(db, fetch_array(db, "SELECT number FROM store.kept SEMI JOIN given USING (serial)", serial=serials))


def read_kept(db: Database, numbers: Numbers) -> pa.Table:
    """Those of these kept pages that have not been withdrawn, by number."""
    query = "SELECT *, serial AS reading FROM store.kept SEMI JOIN given USING (number) ORDER BY number"
    return fetch_table(db, query, number=pa.array(numbers, pa.int32()))


def kept_names(db: Database, start: int, stop: int) -> dict[int, tuple[str, int]]:
    """The id and serial number of each kept page in this range of numbers."""
    query = f"SELECT number, id, serial FROM store.kept WHERE number >= {start:d} AND number < {stop:d}"
    return {row[0]: row[1:] for row in db.execute(query).fetchall()}


def kept_numbers(db: Database, start: int, stop: int) -> dict[int, int]:
    """The number under which each version in this range of serial numbers is kept, if it is."""
    query = f"SELECT serial, number FROM store.kept WHERE serial >= {start:d} AND serial < {stop:d}"
    return dict(db.execute(query).fetchall())


def kept_in_turn(db: Database, turn: int) -> pa.Table:
    query = f"SELECT number, id, source, record, content FROM store.kept WHERE turn = {turn:d} ORDER BY number"
    return db.sql(query).to_arrow_table()


def kept_rows(db: Database, start: int, stop: int) -> NDArray[np.int64]:
    """The main, turn, guard, label and content for these numbers, a row each. One that was withdrawn has no main."""
    query = "SELECT number, main, turn, guard, label, content FROM store.kept"
    numbers, *columns = db.sql(f"{query} WHERE number >= {start:d} AND number < {stop:d}").fetchnumpy().values()
    rows = np.full((stop - start, len(columns)), NO_REGION, np.int64)
    rows[numbers - start] = np.column_stack([np.asarray(column).astype(np.int64) for column in columns])
    return rows


def judged_among(db: Database, serials: Numbers) -> NDArray[np.int32]:
    query = "SELECT serial FROM store.judged SEMI JOIN given USING (serial)"
    return fetch_array(db, query, serial=pa.array(serials, pa.int32())) if len(serials) else np.empty(0, np.int32)
