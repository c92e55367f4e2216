"""The changes of all pages, most recent first."""

import sys
from dataclasses import dataclass
from datetime import datetime

from lshdedup.errors import LshdedupError
from lshdedup.results import Rows
from lshdedup.sources.times import parse_time, to_datetime
from lshdedup.store.database import Store
from lshdedup.store.history import read_changes


@dataclass(frozen=True)
class Change:
    id: str
    at: datetime
    change: str
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    site: str
    title: str | None


def recent_changes(
    store: Store, since: datetime | str | None = None, all: bool = False, limit: int | None = None
) -> Rows[Change]:
    if limit is not None and limit < 0:
        raise LshdedupError(f"The limit must be 0 or more, not {limit}.")
    start = stored_time(since)
    with store.read() as db:
        return Rows(Change, read_changes(db, start, all, limit and min(limit, sys.maxsize)))


def stored_time(time: datetime | str | None) -> datetime | None:
    """A user's time as the store holds times: in UTC, without a zone."""
    return None if time is None else to_datetime(parse_time(time)).replace(tzinfo=None)
