"""Listing each change once: a named cursor remembers how far it has read."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from filelock import FileLock

from lshdedup.changes.recent import Change, as_rows, check_limit, stored_time
from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import Position, next_arrival, read_changes, read_cursor, write_cursor
from lshdedup.index.store.lock import LOCK
from lshdedup.results import Rows
from lshdedup.sources.source import valid_text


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
