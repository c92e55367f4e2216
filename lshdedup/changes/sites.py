"""A verdict for each site, which tells a crawler what to do."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING

import pyarrow as pa

from lshdedup.changes.recent import NOTABLE, stored_time
from lshdedup.changes.redesign import LEAST_ALIKE, LEAST_PAGES, WINDOW, Revisit, latest_redesign
from lshdedup.index.store import Store
from lshdedup.results import Rows

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

CHANGES = ("new", "unchanged", "cosmetic", "template", "metadata", "content", "gone", "rebased", "error")


@dataclass(frozen=True)
class SiteVerdict:
    site: str
    verdict: str  # quiet, template, content or redesign
    new: int
    unchanged: int  # only the last such visit to each version is stored, and counted
    cosmetic: int
    template: int
    metadata: int
    content: int
    gone: int
    rebased: int
    error: int
    recrawl: list[str]
    latest: datetime  # the site's latest observation


TALLIES = ", ".join(f"count(*) FILTER (seen >= start AND change = '{change}') AS {change}" for change in CHANGES)
COUNTS = f"""
CREATE TEMP TABLE counts AS
WITH seen AS (
    SELECT site, first_seen AS seen, change FROM store.versions
    UNION ALL SELECT site, last_seen, 'unchanged' FROM store.versions WHERE last_seen > first_seen AND change <> 'gone'
    UNION ALL SELECT site, last_seen, NULL FROM store.versions WHERE change = 'gone'
    UNION ALL SELECT site, seen, 'error' FROM store.failures
), spans AS (
    SELECT site, max(seen) AS latest, coalesce($since::TIMESTAMP, max(seen) - $window) AS start FROM seen GROUP BY site
)
SELECT site, latest, start, {TALLIES}
FROM seen JOIN spans USING (site) GROUP BY site, latest, start
"""

# Header and nav count as one text. If sets of sizes a and b are j alike, their union has (a + b) / (1 + j) members.
# Frames that were cut by different rules say nothing about the site, and so count neither way.
REVISITS = """
CREATE TEMP TABLE revisits AS
WITH suspects AS (
    SELECT site FROM store.versions WHERE footer_similarity < $alike GROUP BY site HAVING 2 * count(*) > $pages
), sized AS (
    SELECT v.*, coalesce(h.words, 0) AS header_words, coalesce(n.words, 0) AS nav_words
    FROM store.versions v SEMI JOIN suspects USING (site)
    LEFT JOIN store.regions h ON h.region = v.header LEFT JOIN store.regions n ON n.region = v.nav
), steps AS (
    SELECT
        v.site, v.first_seen, v.id, v.change, old.last_seen AS before, v.footer, v.footer_similarity,
        (v.header_words + old.header_words) / (1 + v.header_similarity) AS headers,
        (v.nav_words + old.nav_words) / (1 + v.nav_similarity) AS navs,
        headers * v.header_similarity + navs * v.nav_similarity AS shared
    FROM sized v JOIN sized old ON old.id = v.id AND old.version = v.version - 1
    WHERE v.change NOT IN ('new', 'gone') AND (v.rules = old.rules OR v.change = 'rebased')
), frames AS (
    SELECT *, coalesce(footer_similarity < $alike AND shared < $alike * (headers + navs), false) AS replaced FROM steps
)
SELECT site, first_seen AS seen, id, replaced AND change <> 'rebased' AS replaced, before, footer FROM frames
UNION ALL SELECT site, last_seen, id, false, first_seen, footer
FROM sized WHERE last_seen > first_seen AND change <> 'gone'
"""

# A page that has the new footer was seen since the redesign, if too early or too alone to count towards it.
VERDICTS = f"""
WITH new_footers AS (
    SELECT site, footer FROM revisits JOIN redesigns USING (site) WHERE replaced AND seen BETWEEN began AND found
), waiting AS (
    SELECT site, list(id ORDER BY id) AS recrawl
    FROM store.versions JOIN redesigns USING (site) ANTI JOIN new_footers USING (site, footer)
    WHERE latest AND change <> 'gone' AND last_seen < began GROUP BY site
)
SELECT
    site,
    CASE
        WHEN recrawl IS NOT NULL OR (found >= start AND NOT recrawled) THEN 'redesign'
        WHEN {" + ".join(f'"{change}"' for change in NOTABLE)} > 0 THEN 'content'
        WHEN template > 0 THEN 'template'
        ELSE 'quiet'
    END AS verdict,
    counts.* EXCLUDE (site, latest, start), coalesce(recrawl, []) AS recrawl, latest::TIMESTAMPTZ AS latest
FROM counts LEFT JOIN redesigns USING (site) LEFT JOIN waiting USING (site) ORDER BY site
"""

REDESIGN_SCHEMA = pa.schema(
    {"site": pa.string(), "began": pa.timestamp("us"), "found": pa.timestamp("us"), "recrawled": pa.bool_()}
)


def site_verdicts(store: Store, since: datetime | str | None = None) -> Rows[SiteVerdict]:
    start = stored_time(since)
    with store.read() as db:
        db.execute(COUNTS, {"since": start, "window": WINDOW})
        db.execute(REVISITS, {"alike": LEAST_ALIKE, "pages": LEAST_PAGES})
        db.register("redesigns", _redesigns(db, start))
        return Rows(SiteVerdict, db.sql(VERDICTS).to_arrow_table())


def _redesigns(db: "Database", since: datetime | None) -> pa.Table:
    rows = db.execute(
        """SELECT site, seen, id, replaced, before FROM revisits
        WHERE site IN (SELECT site FROM revisits WHERE replaced) ORDER BY site, seen"""
    ).fetchall()
    found = [
        {"site": site, **vars(redesign)}
        for site, visits in groupby(rows, lambda row: row[0])
        if (redesign := latest_redesign([Revisit(*row[1:]) for row in visits], since))
    ]
    return pa.Table.from_pylist(found, REDESIGN_SCHEMA)
