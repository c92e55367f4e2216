"""What visits leave, as Python values and as rows: versions, outages and failures."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, fields
from operator import attrgetter
from typing import Literal, TypeAlias, get_args

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.pages import Record, content_hash
from lshdedup.regions.rules import Rules, rules_version
from lshdedup.settings import REGIONS
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import Database, fetch_table, run

Numbers: TypeAlias = Sequence[int] | NDArray[np.integer] | pa.ChunkedArray
Change = Literal[
    "new",
    "unchanged",
    "cosmetic",
    "template",
    "metadata",
    "content",
    "gone",
    "moved",
    "unreachable",
    "rebased",
    "error",
]
UNSAVED = -1
NO_REGIONS = (NO_REGION,) * len(REGIONS)
PAGE_KINDS = ("html", "text")
LIVE = f"latest AND kind IN {PAGE_KINDS}"  # the versions that are searched and clustered
# The key of the headers lies in a column that older indexes filled with a longer hash, which nothing reads.
HEADERS_BYTES = 8
HEADERS = f"if(octet_length(body_sha256) = {HEADERS_BYTES}, body_sha256, NULL)"
HAS_TEXT = " AND ".join(f"({name} IS NULL OR {name} IN (SELECT region FROM store.texts))" for name in REGIONS)
# One column holds the page's title or, for a redirect, where it leads.
TITLE = "if(status // 100 = 3, NULL, title)"
LOCATION = "if(status // 100 = 3, title, NULL)"
CHANGES = get_args(Change)
EDITS = ("new", "gone", "moved", "content", "metadata")
NOTABLE = (*EDITS, "unreachable")
REGION_NAMES = [[name for place, name in enumerate(REGIONS) if mask >> place & 1] for mask in range(2 ** len(REGIONS))]


@dataclass(slots=True, eq=False)
class Version:
    """A row of `store.versions`. Times are microseconds."""

    id: str
    first_seen: int
    last_seen: int
    url: str | None
    site: str
    source: str
    path: str | None
    record: int
    read_options: str
    kind: str | None = None  # html, text or file; None if the page was gone, or had moved
    size: int | None = None
    sha256: bytes | None = None
    headers: bytes | None = None  # see `headers_key`
    rules: str | None = None  # None for a file
    guard: int | None = None
    title: str | None = None
    description: str | None = None
    robots: str | None = None
    canonical_url: str | None = None
    details: int | None = None  # their key; None if they were never read
    location: str | None = None  # for a page that moved, and empty if the server named none
    regions: Sequence[int] = NO_REGIONS
    serial: int = UNSAVED
    version: int = 1
    latest: bool = True
    change: str = "new"
    changed: int = 0
    similarities: Sequence[float | None] | None = None
    arrival: int | None = None  # its place in the order of cursors, given when it is saved


FIELDS = tuple(field.name for field in fields(Version))
CONTENT = FIELDS[FIELDS.index("kind") : FIELDS.index("serial")]
PLACE_IN_HISTORY = ("first_seen", "last_seen", "version", "latest", "change", "changed", "similarities", "arrival")

_TYPES = (
    dict.fromkeys(FIELDS, pa.string())
    | dict.fromkeys(("first_seen", "last_seen"), pa.timestamp("us"))
    | dict.fromkeys(("record", "size", "serial", "version", "changed", "arrival"), pa.int64())
    | dict.fromkeys(("sha256", "headers"), pa.binary())
    | {"guard": pa.uint64(), "details": pa.uint64(), "latest": pa.bool_()}
    | {"regions": pa.list_(pa.int32()), "similarities": pa.list_(pa.float64())}
)
_READ = {name: f"v.{name}" for name in FIELDS} | {
    "first_seen": "epoch_us(v.first_seen)",
    "last_seen": "epoch_us(v.last_seen)",
    "headers": HEADERS,
    "arrival": "coalesce(v.arrival, v.serial)",
    "regions": f"[{', '.join(f'coalesce(v.{name}, {NO_REGION})' for name in REGIONS)}]",
    "similarities": f"[{', '.join(f'v.{name}_similarity' for name in REGIONS)}]",
}
_WRITE = {name: {name: f"given.{name}"} for name in FIELDS} | {
    "headers": {"body_sha256": "given.headers"},
    "regions": {name: f"nullif(given.regions[{place}], {NO_REGION})" for place, name in enumerate(REGIONS, 1)},
    "similarities": {f"{name}_similarity": f"given.similarities[{place}]" for place, name in enumerate(REGIONS, 1)},
}


def headers_key(record: Record) -> bytes | None:
    """A hash of the HTTP headers that add to a page's metadata, since they can change while its bytes do not."""
    if not (record.robots or record.canonical_url):
        return None
    return content_hash(f"{record.robots}\n{record.canonical_url}")[:HEADERS_BYTES]


def serials_of(db: Database, ids: Iterable[str]) -> pa.ChunkedArray:
    """The serial numbers of these pages' versions. Where ids' hashes collide, it holds a few others too."""
    query = "SELECT serial FROM store.versions WHERE lookup IN (SELECT md5_number_lower(id) FROM given)"
    return fetch_table(db, query, id=pa.array(ids, pa.large_string()))["serial"]


def recent_serials(db: Database, ids: Sequence[str], since: int) -> pa.ChunkedArray:
    """Of each page, the version that stood at `since` and all after it. A long history is then never read whole."""
    query = f"""
        SELECT serial FROM store.versions SEMI JOIN given USING (serial)
        QUALIFY coalesce(epoch_us(lead(first_seen) OVER (PARTITION BY id ORDER BY version)) > {since:d}, true)
    """
    serials = serials_of(db, ids)
    return fetch_table(db, query, serial=serials)["serial"] if len(serials) else serials


def load_versions(db: Database, serials: Numbers) -> list[Version]:
    """In each page's order of time."""
    query = f"SELECT {', '.join(_READ.values())} FROM store.versions v SEMI JOIN given USING (serial) ORDER BY version"
    return [Version(*row) for row in run(db, query, serial=serials)] if len(serials) else []


def insert_versions(db: Database, versions: Sequence[Version]) -> None:
    if versions:
        values = ", ".join(f'{value} AS "{column}"' for name in FIELDS for column, value in _WRITE[name].items())
        query = f"INSERT INTO store.versions BY NAME SELECT md5_number_lower(id) AS lookup, {values} FROM given"
        run(db, query, **_columns(versions, FIELDS))


def update_versions(db: Database, versions: Sequence[Version], names: Sequence[str]) -> None:
    if versions:
        values = ", ".join(f"{column} = {value}" for name in names for column, value in _WRITE[name].items())
        query = f"UPDATE store.versions v SET {values} FROM given WHERE v.serial = given.serial"
        run(db, query, **_columns(versions, ("serial", *names)))


def retire(db: Database, serials: Numbers, generation: int) -> None:
    """Take versions out of the searches."""
    if len(serials):
        run(db, "INSERT INTO store.retired SELECT ?, serial FROM given", generation, serial=serials)


def _columns(versions: Sequence[Version], names: Iterable[str]) -> dict[str, pa.Array]:
    return {name: pa.array(list(map(attrgetter(name), versions)), _TYPES[name]) for name in names}


def count_waiting(db: Database, rules: Rules) -> int:
    """The pages that were read by other rules than these."""
    query = f"SELECT kind, if(kind = 'html', site, ''), rules, count(*) FROM store.versions WHERE {LIVE} GROUP BY ALL"
    groups = db.execute(query).fetchall()
    return sum(count for kind, site, read_by, count in groups if read_by != rules_version(rules, kind, site))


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


def save_failures(db: Database, visits: Sequence[Version], reasons: dict[Version, str], at: int) -> None:
    """Forget the failures that these visits, of a run at that time, supersede, and record each page's last new one.

    A damaged record has no id but its place, so it is superseded when its file is read again. Earlier records with this
    run's time failed in an earlier round of it, and stay.
    """
    query = """DELETE FROM store.failures WHERE id IN (SELECT id FROM given) OR id IN (
        SELECT id FROM store.failures JOIN (SELECT source, min(record) AS first FROM given GROUP BY 1) USING (source)
        WHERE id IN (source, source || ':' || record) AND (record >= first OR epoch_us(seen) <> ?)
    )"""
    if run(db, "SELECT 1 FROM store.failures LIMIT 1"):
        run(db, query, at, **_columns(visits, ("id", "source", "record")))
    if failed := list({visit.id: visit for visit in reasons}.values()):
        query = "INSERT INTO store.failures BY NAME SELECT * RENAME (first_seen AS seen) FROM given"
        columns = _columns(failed, ("id", "site", "source", "record", "first_seen"))
        run(db, query, reason=[reasons[visit] for visit in failed], **columns)


def answer(status: int) -> str:
    """What an unreachable page answered. A status of success does not explain itself."""
    return f"{status}, but with no whole page" if status // 100 == 2 else str(status)
