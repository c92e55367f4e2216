"""As much of a version as it takes to name the change that the next one makes."""

from collections.abc import Sequence
from typing import NamedTuple

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.evidence import is_complete
from lshdedup.matching.mains import text_key
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sql import rows_among, run


class Summary(NamedTuple):
    """The fields are those of a Version, but regions are named by their digests, since new ones have no numbers yet."""

    regions: Sequence[bytes | None]
    id: str
    first_seen: int
    sha256: bytes | None
    rules: str
    details: int | None
    title: str
    description: str
    robots: str
    canonical_url: str
    guard: int
    kept_as: int | None = None  # its number among the kept pages, unless reading it again would add to what is stored

    @property
    def text_key(self) -> int:
        return text_key(self.regions[MAIN] or b"", self.title or "", self.guard)


def read_summaries(db: Database, serials: range, with_text: bool) -> dict[int, Summary]:
    """Those of these versions that have content."""
    query = f"""
        SELECT serial, [{", ".join(REGIONS)}], id, epoch_us(first_seen), sha256, rules, details,
            title, description, robots, canonical_url, guard, if({is_complete(db, with_text)}, number, NULL)
        FROM store.versions SEMI JOIN given USING (serial)
        LEFT JOIN (SELECT serial, number FROM store.kept SEMI JOIN given USING (serial)) USING (serial)
        WHERE kind IS NOT NULL
    """
    rows = run(db, query, serial=serials)
    digests = dict(rows_among(db, "region, digest", "store.regions", "region", (n for row in rows for n in row[1])))
    return {serial: Summary(tuple(map(digests.get, regions)), *rest) for serial, regions, *rest in rows}
