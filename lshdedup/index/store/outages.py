"""Outages as Python values, and their way into and out of `store.outages`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.sql import given


@dataclass(slots=True, eq=False)
class Outage:
    """An unbroken run of visits on which a page was unreachable. Times are microseconds."""

    id: str
    site: str
    title: str | None
    status: int  # of its first answer
    first_seen: int
    last_seen: int
    ended: int | None = None  # the first visit that reached the page again
    arrival: int | None = None  # until it is saved


_TIMES = ("first_seen", "last_seen", "ended")
_TYPES = (
    {field.name: pa.string() for field in fields(Outage)}
    | dict.fromkeys(_TIMES, pa.timestamp("us"))
    | dict.fromkeys(("status", "arrival"), pa.int64())
)


def load_outages(db: Database, ids: Sequence[str], since: int) -> list[Outage]:
    """Those of these pages that had not ended before a time, oldest first."""
    columns = ", ".join(f"epoch_us({name})" if name in _TIMES else name for name in _TYPES)
    query = f"""
        SELECT {columns} FROM store.outages SEMI JOIN given USING (id)
        WHERE ended IS NULL OR epoch_us(ended) >= {since:d} ORDER BY first_seen, arrival
    """
    with given(db, id=pa.array(ids, pa.large_string())):
        return [Outage(*row) for row in db.execute(query).fetchall()]


def save_outages(db: Database, outages: Collection[Outage]) -> None:
    """Write them in place of any with the same arrival."""
    if outages:
        columns = {name: pa.array([getattr(each, name) for each in outages], kind) for name, kind in _TYPES.items()}
        with given(db, **columns):
            db.execute("DELETE FROM store.outages WHERE arrival IN (SELECT arrival FROM given)")
            db.execute("INSERT INTO store.outages BY NAME FROM given")


def delete_outages(db: Database, ids: Sequence[str]) -> None:
    with given(db, id=pa.array(ids, pa.large_string())):
        db.execute("DELETE FROM store.outages WHERE id IN (SELECT id FROM given)")
