"""The changes of all pages: the most recent, or each once, by a named cursor that remembers how far it has read."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa
from filelock import FileLock

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import LOCK, Store
from lshdedup.index.store.meta import next_arrival
from lshdedup.index.store.versions import LOCATION, NOTABLE, TITLE
from lshdedup.results import Rows
from lshdedup.settings import REGIONS
from lshdedup.sources.source import valid_text
from lshdedup.sources.times import stored_time
from lshdedup.sql import Database

_CHANGED = ", ".join(f"changed & {1 << place} > 0" for place in range(len(REGIONS)))
_EVENTS = f"""
    SELECT
        id, first_seen, change, list_where({list(REGIONS)}, [{_CHANGED}]) AS regions, main_similarity AS similarity,
        site, title, nullif(location, '') AS location, NULL::INTEGER AS status,
        version, coalesce(arrival, serial) AS arrival
    FROM store.versions
    UNION ALL
    SELECT id, first_seen, 'unreachable', [], NULL, site, {TITLE}, {LOCATION}, status, NULL, arrival FROM store.outages
"""
DIFFS_AT_ONCE = 512  # so that only so many pages' texts are in memory


class Position(NamedTuple):
    """The first arrival that a cursor has not passed."""

    notable: int = 0
    minor: int = 0  # among the changes that only `all` lists


def read_changes(
    db: Database, since: datetime | None, all: bool, limit: int | None, after: Position | None = None
) -> pa.Table:
    """The notable changes or all: most recent first, or from a cursor's position on in their order of arrival.

    The last two columns are `version`, which an outage lacks, and `arrival`.
    """
    order = "first_seen DESC, id, version DESC NULLS FIRST" if after is None else "arrival"
    return db.sql(
        f"""SELECT id, first_seen::TIMESTAMPTZ AS "at", * EXCLUDE (id, first_seen) FROM ({_EVENTS})
        WHERE first_seen >= coalesce($since::TIMESTAMP, first_seen)
            AND if(change IN {NOTABLE}, arrival >= $notable, $all AND arrival >= $minor)
        ORDER BY {order} LIMIT $limit""",
        params={"since": since, "all": all, "limit": limit, **(after or Position())._asdict()},
    ).to_arrow_table()


def read_cursor(db: Database, name: str) -> Position:
    found = db.execute("SELECT notable, minor FROM store.cursors WHERE name = ?", [name]).fetchall()
    return Position(*found[0]) if found else Position()


def write_cursor(db: Database, name: str, position: Position) -> None:
    db.execute("DELETE FROM store.cursors WHERE name = ?", [name])
    db.execute("INSERT INTO store.cursors VALUES (?, ?, ?)", [name, *position])


@dataclass(frozen=True)
class Change:
    id: str
    at: datetime
    change: str
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    site: str
    title: str | None
    location: str | None = None  # for a page that moved or redirects
    status: int | None = None  # what an unreachable page first answered
    diff: str | None = None  # if it was asked for: a line for each region, field of metadata or detail that changed


def recent_changes(
    store: Store, since: datetime | str | None = None, all: bool = False, limit: int | None = None, diff: bool = False
) -> Rows[Change]:
    start, limit = stored_time(since), check_limit(limit)
    with store.read() as db:
        return as_rows(db, read_changes(db, start, all, limit), diff)


def check_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise LshdedupError(f"The limit must be 0 or more, not {limit}.")
    return limit and min(limit, sys.maxsize)


def as_rows(db: Database, found: pa.Table, diff: bool) -> Rows[Change]:
    """From what `read_changes` returns."""
    table = found.drop_columns(["version", "arrival"])
    if diff:
        from lshdedup.changes.history import diff_texts

        parts = found.select(["id", "version"]).to_batches(DIFFS_AT_ONCE)
        texts = [pa.array(diff_texts(db, part.to_pylist()), pa.string()) for part in parts]
        table = table.append_column("diff", pa.chunked_array(texts, pa.string()))
    return Rows(Change, table)


@contextmanager
def unlisted_changes(
    store: Store, cursor: str, since: datetime | str | None, all: bool, limit: int | None, diff: bool
) -> Iterator[Rows[Change]]:
    """The changes that this cursor has not listed, oldest arrival first. It moves only if the block ends normally.

    It passes over changes before `since` for good, and leaves those past `limit` for the next call.
    """
    if not cursor.strip() or cursor != valid_text(cursor):
        raise LshdedupError(f"A cursor's name must be some text in valid Unicode, not {cursor!r}.")
    start, limit = stored_time(since), check_limit(limit)
    with store.locked():
        if not store.writable:
            raise LshdedupError(f"The index at {store.name} is read-only, so it cannot keep a cursor; use --since.")
    # Calls with one name take turns. The index itself stays free, however slowly the caller's output is read.
    with FileLock(store.path / f"{LOCK}.{hashlib.sha256(cursor.encode()).hexdigest()[:16]}"):
        with store.read() as db:
            before = read_cursor(db, cursor)
            found = read_changes(db, start, all, limit, before)
            end = next_arrival(db)
            if len(found) == limit:
                end = found["arrival"][-1].as_py() + 1 if limit else 0
            rows = as_rows(db, found, diff)
        yield rows
        after = Position(max(before.notable, end), max(before.minor, end if all else 0))
        if after != before:
            with store.write() as db:
                write_cursor(db, cursor, after)
