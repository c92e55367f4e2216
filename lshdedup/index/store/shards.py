"""The runs of `dedup --index` whose output was completed."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.meta import read_meta
from lshdedup.sql import given


class Horizon(NamedTuple):
    """How much an index held when a run searched it."""

    turns: int
    serials: int
    judged: int


@dataclass(frozen=True)
class Shard:
    """A row of `store.shards`; format-2.sql explains the columns."""

    turn: int
    digest: bytes
    names: bytes
    rules: bytes
    out: str | None
    file: str | None = None
    modified: int | None = None
    seen: Horizon | None = None


def find_shards(db: Database, digest: bytes, out: str | None) -> list[Shard]:
    """Those with these pages or this output."""
    rows = db.execute("SELECT * FROM store.shards WHERE digest = ? OR out = ? ORDER BY turn", [digest, out]).fetchall()
    return [replace(Shard(*row[:-3]), seen=None if row[-1] is None else Horizon(*row[-3:])) for row in rows]


def save_shard(db: Database, shard: Shard) -> None:
    """It takes the place of any with its turn, and the output is now its own."""
    db.execute("DELETE FROM store.shards WHERE turn = ?", [shard.turn])
    db.execute("UPDATE store.shards SET out = NULL WHERE out = ?", [shard.out])
    values = [*astuple(shard)[:-1], *(shard.seen or (None, None, None))]
    db.execute(f"INSERT INTO store.shards VALUES ({', '.join('?' * len(values))})", values)


def is_relied_on(db: Database, turn: int) -> bool:
    """Whether a later shard or offer may have dropped pages for those of this turn."""
    if int(read_meta(db).get("offered_turns", 0)) > turn:
        return True
    return bool(db.execute("SELECT 1 FROM store.shards WHERE seen_turns > ? LIMIT 1", [turn]).fetchall())


def count_shards_from(db: Database, turn: int) -> int:
    return int(db.execute("SELECT count(*) FROM store.shards WHERE turn >= ?", [turn]).fetchall()[0][0])


def forget_files(db: Database, paths: Iterable[str | None]) -> None:
    """The path of a page file is as telling as its id."""
    with given(db, file=pa.array(paths, pa.string())):
        db.execute("UPDATE store.shards SET file = NULL WHERE file IN (SELECT file FROM given)")
