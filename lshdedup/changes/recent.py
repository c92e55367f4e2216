"""The changes of all pages: the most recent, or each once, by a named cursor that remembers how far it has read."""

import hashlib
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

import pyarrow as pa
from filelock import FileLock

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import LOCK, Store
from lshdedup.index.store.meta import read_meta
from lshdedup.index.store.versions import LOCATION, NOTABLE, TITLE
from lshdedup.results import Rows
from lshdedup.settings import REGIONS
from lshdedup.sources.source import valid_text
from lshdedup.sources.times import stored_time
from lshdedup.sql import Database, fetch_table, run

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
    start, limit = stored_time(since), _check_limit(limit)
    with store.read() as db:
        return _as_rows(db, _find(db, start, all, limit), diff)


@contextmanager
def unlisted_changes(
    store: Store, cursor: str, since: datetime | str | None, all: bool, limit: int | None, diff: bool
) -> Iterator[Rows[Change]]:
    """The changes that this cursor has not listed, oldest arrival first. It moves only if the block ends normally.

    It passes over changes before `since` for good, and leaves those past `limit` for the next call.
    """
    if not cursor.strip() or cursor != valid_text(cursor):
        raise LshdedupError(f"A cursor's name must be some text in valid Unicode, not {cursor!r}.")
    start, limit = stored_time(since), _check_limit(limit)
    with store.locked():
        if not store.writable:
            raise LshdedupError(f"The index at {store.name} is read-only, so it cannot keep a cursor; use --since.")
    # Calls with one name take turns. The index itself stays free, however slowly the caller's output is read.
    with FileLock(store.path / f"{LOCK}.{hashlib.sha256(cursor.encode()).hexdigest()[:16]}"):
        with store.read() as db:
            # The first arrival that it has not passed: of the notable changes, and of those that only `all` lists.
            [before] = run(db, "SELECT notable, minor FROM store.cursors WHERE name = ?", cursor) or [(0, 0)]
            found, meta = _find(db, start, all, limit, before), read_meta(db)
            end = int(meta.get("next_arrival", meta["next_serial"]))  # in format 1, versions arrived by serial number
            if len(found) == limit:
                end = found["arrival"][-1].as_py() + 1 if limit else 0
            rows = _as_rows(db, found, diff)
        yield rows
        if (after := (max(before[0], end), max(before[1], end if all else 0))) != before:
            with store.write() as db:
                run(db, "DELETE FROM store.cursors WHERE name = ?", cursor)
                run(db, "INSERT INTO store.cursors VALUES (?, ?, ?)", cursor, *after)


def _check_limit(limit: int | None) -> int | None:
    if limit is not None and limit < 0:
        raise LshdedupError(f"The limit must be 0 or more, not {limit}.")
    return limit and min(limit, sys.maxsize)


def _find(db: Database, start: datetime | None, all: bool, limit: int | None, after: tuple[int, ...] = ()) -> pa.Table:
    """The notable changes or all: most recent first, or from a cursor's position on in their order of arrival."""
    query = f"""
        SELECT id, first_seen::TIMESTAMPTZ AS "at", * EXCLUDE (id, first_seen) FROM ({_EVENTS})
        WHERE first_seen >= coalesce(?::TIMESTAMP, first_seen)
            AND if(change IN {NOTABLE}, arrival >= ?, arrival >= ? AND ?)
        ORDER BY {"arrival" if after else "first_seen DESC, id, version DESC NULLS FIRST"} LIMIT ?
    """
    return fetch_table(db, query, start, *(after or (0, 0)), all, limit)


def _as_rows(db: Database, found: pa.Table, diff: bool) -> Rows[Change]:
    table = found.drop_columns(["version", "arrival"])
    if diff:
        from lshdedup.changes.history import diff_texts

        parts = found.select(["id", "version"]).to_batches(DIFFS_AT_ONCE)
        texts = [pa.array(diff_texts(db, part), pa.string()) for part in parts]
        table = table.append_column("diff", pa.chunked_array(texts, pa.string()))
    return Rows(Change, table)
