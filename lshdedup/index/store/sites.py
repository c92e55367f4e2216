"""What happened on each site: its changes counted, its revisits, and its verdict."""

from datetime import datetime, timedelta
from typing import Any

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.database import Store
from lshdedup.index.store.history import CHANGES, EDITS
from lshdedup.index.store.versions import LIVE
from lshdedup.sources.times import to_datetime
from lshdedup.sql import shown

PAUSE_MICROSECONDS = 600 * 10**6  # between two crawls
TALLIES = ", ".join(f"count(*) FILTER (seen >= start AND change = '{change}') AS {change}" for change in CHANGES)
COUNTS = f"""
CREATE TEMP TABLE counts AS
WITH seen AS (
    SELECT site, first_seen AS seen, change FROM store.versions
    UNION ALL SELECT site, last_seen, 'unchanged' FROM store.versions WHERE last_seen > first_seen AND kind IS NOT NULL
    UNION ALL SELECT site, last_seen, NULL FROM store.versions WHERE kind IS NULL
    UNION ALL SELECT site, last_seen, 'unreachable' FROM store.outages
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
    WHERE v.change NOT IN ('new', 'gone', 'moved') AND (v.rules = old.rules OR v.change = 'rebased')
), frames AS (
    SELECT *, coalesce(footer_similarity < $alike AND shared < $alike * (headers + navs), false) AS replaced FROM steps
)
SELECT site, first_seen AS seen, id, replaced AND change <> 'rebased' AS replaced, before, footer FROM frames
UNION ALL SELECT site, last_seen, id, false, first_seen, footer
FROM sized WHERE last_seen > first_seen AND kind IS NOT NULL
"""

# A page that has the new footer was seen since the redesign, if too early or too alone to count towards it.
# Only each page's last visit says whether a site is down, so that yesterday's good visit hides no outage.
VERDICTS = f"""
WITH new_footers AS (
    SELECT site, footer FROM revisits JOIN redesigns USING (site) WHERE replaced AND seen BETWEEN began AND found
), waiting AS (
    SELECT site, list(id ORDER BY id) AS recrawl
    FROM store.versions JOIN redesigns USING (site) ANTI JOIN new_footers USING (site, footer)
    WHERE {LIVE} AND last_seen < began GROUP BY site
), failing AS (
    SELECT site, id FROM store.outages JOIN counts USING (site) WHERE ended IS NULL AND last_seen >= start
), visited AS (
    SELECT site, id FROM store.versions v SEMI JOIN failing USING (site) JOIN counts USING (site)
    WHERE v.latest AND last_seen >= start
    UNION FROM failing
), down AS (
    SELECT site FROM visited LEFT JOIN failing USING (site, id) GROUP BY site HAVING 2 * count(failing.id) > count(*)
)
SELECT
    site,
    CASE
        WHEN site IN (FROM down) THEN 'down'
        WHEN recrawl IS NOT NULL OR (found >= start AND NOT recrawled) THEN 'redesign'
        WHEN {" + ".join(f'"{change}"' for change in EDITS)} > 0 THEN 'content'
        WHEN template > 0 THEN 'template'
        ELSE 'quiet'
    END AS verdict,
    counts.* EXCLUDE (site, latest, start), coalesce(recrawl, []) AS recrawl, latest::TIMESTAMPTZ AS latest
FROM counts LEFT JOIN redesigns USING (site) LEFT JOIN waiting USING (site) ORDER BY site
"""

REDESIGN_SCHEMA = pa.schema(
    {"site": pa.string(), "began": pa.timestamp("us"), "found": pa.timestamp("us"), "recrawled": pa.bool_()}
)


def find_revisits(db: Database, least_alike: float, least_pages: int) -> list[tuple[Any, ...]]:
    """The site, time, id, `replaced` and `before` of each revisit, on sites where any found a new frame."""
    db.execute(REVISITS, {"alike": least_alike, "pages": least_pages})
    return db.execute(
        """SELECT site, seen, id, replaced, before FROM revisits
        WHERE site IN (SELECT site FROM revisits WHERE replaced) ORDER BY site, seen"""
    ).fetchall()


def judge_sites(db: Database, since: datetime | None, window: timedelta, redesigns: list[dict[str, Any]]) -> pa.Table:
    """A row for each site. It follows `find_revisits`, whose table it reads."""
    db.execute(COUNTS, {"since": since, "window": window})
    with shown(db, "redesigns", pa.Table.from_pylist(redesigns, REDESIGN_SCHEMA)):
        return db.sql(VERDICTS).to_arrow_table()


def crawl_starts(store: Store, most: int) -> list[tuple[datetime, datetime | None]]:
    """Times of visits, rising, each with the one before it.

    They are the first, a moment after the last, and the latest of the others, those after a pause before any other.
    """
    query = """
        WITH visits AS (
            SELECT epoch_us(unnest([first_seen, last_seen])) AS seen FROM store.versions
            UNION SELECT epoch_us(last_seen) FROM store.outages UNION SELECT epoch_us(seen) FROM store.failures
        )
        SELECT seen, lag(seen) OVER (ORDER BY seen) AS before FROM (FROM visits UNION SELECT max(seen) + 1 FROM visits)
        WHERE seen IS NOT NULL
        ORDER BY before IS NULL DESC, seen = max(seen) OVER () DESC, seen - before > ? DESC, seen DESC LIMIT ?"""
    with store.read() as db:
        rows = sorted(db.execute(query, [PAUSE_MICROSECONDS, most]).fetchall())
    return [(to_datetime(seen), None if before is None else to_datetime(before)) for seen, before in rows]
