"""The changes of all pages, most recent first."""

import re
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.errors import LshdedupError
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import read_changes
from lshdedup.results import Rows
from lshdedup.sources.times import parse_time, to_datetime

DIFFS_AT_ONCE = 512  # so that only so many pages' texts are in memory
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
        from lshdedup.changes.edits import diff_texts

        parts = found.select(["id", "version"]).to_batches(DIFFS_AT_ONCE)
        texts = [pa.array(diff_texts(db, part.to_pylist()), pa.string()) for part in parts]
        table = table.append_column("diff", pa.chunked_array(texts, pa.string()))
    return Rows(Change, table)


def stored_time(time: datetime | str | None) -> datetime | None:
    """A user's time as the store holds times: in UTC, without a zone. `90m`, `24h` and `7d` count back from now."""
    if isinstance(time, str) and (ago := AGO.fullmatch(time.strip().lower())):
        try:
            time = datetime.now(UTC) - float(ago[1]) * UNITS[ago[2]]
        except OverflowError:
            return datetime.min
    try:
        return None if time is None else to_datetime(parse_time(time)).replace(tzinfo=None)
    except LshdedupError as error:
        raise LshdedupError(f"{error} For a time ago, write 90m, 24h or 7d.") from None
