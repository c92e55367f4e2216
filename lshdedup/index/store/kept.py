"""Which versions were judged, by `dedup` or an offer, which of those were kept, and by which shards.

A judged version counts as kept only while it has a row in `store.kept`, also after its page has changed or gone. The
versions that `add` stores are not judged, and count for as long as they are live.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.index.store.meta import mark_rewritten, next_generation, read_meta, take_numbers
from lshdedup.index.store.versions import Numbers
from lshdedup.sql import Database, delete_among, fetch_array, fetch_table, run

PROFILED = ("guard", "label", "content")  # as in matching/mains.pxd, before any template has changed them
# For each shard, the contents of the kept pages that it dropped its own for, and one row with a null. Earlier releases
# did not write this table, so a shard without a row may rely on any page that it saw.
RELIED = "store.relied (turn INTEGER NOT NULL, content UBIGINT)"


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


def read_kept(db: Database, values: Numbers, column: str = "number") -> pa.Table:
    """The kept pages that have one of these values in a column, by number."""
    query = f"SELECT *, serial AS reading FROM store.kept SEMI JOIN given ON {column} = wanted ORDER BY number"
    return fetch_table(db, query, wanted=values)


class Horizon(NamedTuple):
    """How much an index held when a run searched it."""

    turns: int
    serials: int
    judged: int


class Shard(NamedTuple):
    """A row of `store.shards`; format-2.sql explains the columns."""

    turn: int
    digest: bytes
    names: bytes
    rules: bytes
    out: str | None
    file: str | None = None
    modified: int | None = None
    seen: Horizon | None = None


def read_shards(db: Database) -> list[Shard]:
    rows = run(db, "FROM store.shards ORDER BY turn")
    return [Shard._make((*row[:-3], None if row[-1] is None else Horizon(*row[-3:]))) for row in rows]


def find_writer(shards: list[Shard], out: str | None, digest: bytes | None) -> Shard | None:
    """The shard that wrote a folder: by the digest that the folder bears, and then by its path."""
    alike = (shard for shard in shards if shard.digest == digest or (out and shard.out == out))
    return max(alike, key=lambda shard: (shard.digest == digest, shard.out == out), default=None)


def save_shard(db: Database, shard: Shard) -> None:
    """It takes the place of any with its turn, and the output is now its own."""
    db.execute("DELETE FROM store.shards WHERE turn = ?", [shard.turn])
    db.execute("UPDATE store.shards SET out = NULL WHERE out = ?", [shard.out])
    values = [*shard[:-1], *(shard.seen or (None, None, None))]
    db.execute(f"INSERT INTO store.shards VALUES ({', '.join('?' * len(values))})", values)


def save_reliance(db: Database, turn: int, twins: pa.Table) -> None:
    """`twins` has the number, id and record of each page that the shard dropped one for. Some may be added pages."""
    db.execute(f"CREATE TABLE IF NOT EXISTS {RELIED}; DELETE FROM store.relied WHERE turn = {turn:d}")
    contents = "SELECT content FROM store.kept SEMI JOIN given USING (number, id, record) UNION SELECT NULL"
    query = f"INSERT INTO store.relied SELECT {turn:d}, content FROM ({contents})"
    run(db, query, number=twins["number"], id=twins["id"], record=twins["record"])


def find_reliance(db: Database, turn: int) -> dict[str, NDArray[np.uint64]]:
    """The contents of the pages of this turn that others dropped theirs for, by a name for each of those others."""
    recorded = db.execute("FROM duckdb_tables() WHERE schema_name = 'store' AND table_name = 'relied'").fetchall()
    relied = "FROM store.relied" if recorded else "SELECT turn, content FROM store.kept LIMIT 0"
    offered = int(read_meta(db).get("offered_turns", 0)) > turn  # offers do not record their twins
    rows = db.execute(f"""
        WITH own AS (SELECT content FROM store.kept WHERE turn = {turn:d}), relied AS ({relied}), pairs AS (
            FROM relied SEMI JOIN own USING (content)
            UNION ALL
            SELECT turn, content FROM (FROM store.shards ANTI JOIN relied USING (turn)), own WHERE seen_turns > {turn:d}
        )
        SELECT 'the shard ' || coalesce('in ' || out, 'from ' || file, 'of a program') AS name, list(content)
        FROM store.shards JOIN pairs USING (turn) WHERE turn <> {turn:d} GROUP BY name
        UNION ALL SELECT 'offers', list(content) FROM own WHERE {offered} HAVING count(*) > 0
    """).fetchall()
    return {name: np.array(contents, np.uint64) for name, contents in sorted(rows)}
