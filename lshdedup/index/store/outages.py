"""Outages as Python values, and their way into and out of `store.outages`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.sql import run

# One column holds the page's title or, for a redirect, where it leads.
TITLE = "if(status // 100 = 3, NULL, title)"
LOCATION = "if(status // 100 = 3, title, NULL)"


@dataclass(slots=True, eq=False)
class Outage:
    """An unbroken run of visits on which a page was unreachable. Times are microseconds."""

    id: str
    site: str
    title: str | None
    status: int  # of its first answer
    location: str | None  # where that led
    first_seen: int
    last_seen: int
    ended: int | None = None  # the first visit that reached the page again, or began another outage
    arrival: int | None = None  # until it is saved


def load_outages(db: Database, ids: Sequence[str], since: int) -> list[Outage]:
    """Those of these pages that had not ended before a time, oldest first."""
    query = f"""
        SELECT
            id, site, {TITLE}, status, {LOCATION},
            epoch_us(first_seen), epoch_us(last_seen), epoch_us(ended), arrival
        FROM store.outages SEMI JOIN given USING (id)
        WHERE ended IS NULL OR epoch_us(ended) >= {since:d} ORDER BY first_seen, arrival
    """
    return [Outage(*row) for row in run(db, query, id=pa.array(ids, pa.large_string()))]


def save_outages(db: Database, outages: Collection[Outage]) -> None:
    """Write them in place of any with the same arrival."""
    query = """
        DELETE FROM store.outages WHERE arrival IN (SELECT arrival FROM given);
        INSERT INTO store.outages SELECT
            arrival, id, site, if(status // 100 = 3, location, title), status,
            make_timestamp(first_seen), make_timestamp(last_seen), make_timestamp(ended::BIGINT)
        FROM given
    """
    if outages:
        run(db, query, **{field.name: [getattr(each, field.name) for each in outages] for field in fields(Outage)})
