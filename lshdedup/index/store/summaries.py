"""As much of a version as it takes to name the change that the next one makes."""

from collections.abc import Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import lacks_evidence
from lshdedup.index.store.versions import HAS_TEXT
from lshdedup.matching.mains import text_key
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sql import rows_among


class Summary(NamedTuple):
    """The fields are those of a Version, but regions are named by their digests, since new ones have no numbers yet."""

    first_seen: int
    sha256: bytes | None
    rules: str
    regions: Sequence[bytes | None]
    details: int | None
    title: str
    description: str
    robots: str
    canonical_url: str
    guard: int
    is_incomplete: bool = False  # it lacks its evidence, or text that the writer wants to keep

    @property
    def text_key(self) -> int:
        return text_key(self.regions[MAIN] or b"", self.title or "", self.guard)


def read_summaries(db: Database, start: int, stop: int, with_text: bool) -> dict[int, Summary]:
    """Those of the versions in this range of serial numbers that have content."""
    rows = db.execute(f"""
        SELECT serial, epoch_us(first_seen), sha256, rules, [{", ".join(REGIONS)}], details,
            title, description, robots, canonical_url, guard,
            {lacks_evidence(db)} OR NOT ({HAS_TEXT if with_text else "true"})
        FROM store.versions WHERE serial >= {start:d} AND serial < {stop:d} AND kind IS NOT NULL
    """).fetchall()
    regions = (region for row in rows for region in row[4])
    digests = dict(rows_among(db, "region, digest", "store.regions", "region", regions))
    return {row[0]: Summary._make((*row[1:4], tuple(map(digests.get, row[4])), *row[5:])) for row in rows}
