"""The changes of all pages, most recent first."""

import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from lshdedup.errors import LshdedupError
from lshdedup.results import Rows
from lshdedup.sources.times import parse_time, to_datetime
from lshdedup.store.database import Store
from lshdedup.store.history import read_changes

UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}
AGO = re.compile(rf"(\d+(?:\.\d+)?) ?([{''.join(UNITS)}])")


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
    """A user's time as the store holds times: in UTC, without a zone. `90m`, `24h` and `7d` count back from now."""
    if isinstance(time, str) and (ago := AGO.fullmatch(time.strip().lower())):
        try:
            time = datetime.now(UTC) - float(ago[1]) * UNITS[ago[2]]
        except OverflowError:
            return datetime.min
    return None if time is None else to_datetime(parse_time(time)).replace(tzinfo=None)
