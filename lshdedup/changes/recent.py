"""The changes of all pages, most recent first."""

import sys
from dataclasses import dataclass
from datetime import datetime

from lshdedup.errors import LshdedupError
from lshdedup.index.store import Store
from lshdedup.results import Rows
from lshdedup.times import parse_time, to_datetime

NOTABLE = ("new", "gone", "content", "metadata")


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
    parameters = [stored_time(since), all, list(NOTABLE), limit and min(limit, sys.maxsize)]
    with store.read() as db:
        found = db.sql(
            """SELECT id, first_seen::TIMESTAMPTZ AS "at", change, regions, similarity, site, title FROM versions
            WHERE first_seen >= coalesce(?::TIMESTAMP, first_seen) AND (? OR list_contains(?, change))
            ORDER BY first_seen DESC, id, version DESC LIMIT ?""",
            params=parameters,
        )
        return Rows(Change, found.to_arrow_table())


def stored_time(time: datetime | str | None) -> datetime | None:
    """A user's time as the store holds times: in UTC, without a zone."""
    return None if time is None else to_datetime(parse_time(time)).replace(tzinfo=None)
