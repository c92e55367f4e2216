"""What happened on each site, and a verdict that tells a crawler what to do."""

from bisect import bisect_left
from collections import OrderedDict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from typing import NamedTuple

import pyarrow as pa

from lshdedup.index.store.database import Store
from lshdedup.index.store.versions import CHANGES, EDITS, LIVE
from lshdedup.results import Rows
from lshdedup.sources.times import stored_time, to_datetime
from lshdedup.sql import fetch_table, run, shown

WINDOW = timedelta(hours=24)
LEAST_PAGES = 5
LEAST_ALIKE = 0.5  # a header or footer less like the one before counts as replaced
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


@dataclass(frozen=True)
class SiteVerdict:
    site: str
    verdict: str  # quiet, template, content, redesign or down
    new: int
    unchanged: int  # only the last such visit to each version is stored, and counted
    cosmetic: int
    template: int
    metadata: int
    content: int
    gone: int
    moved: int
    unreachable: int  # outages, however many visits each has had
    rebased: int
    error: int
    recrawl: list[str]
    latest: datetime  # the site's latest observation


def site_verdicts(store: Store, since: datetime | str | None = None) -> Rows[SiteVerdict]:
    start = stored_time(since)
    with store.read() as db:
        db.execute(REVISITS, {"alike": LEAST_ALIKE, "pages": LEAST_PAGES})
        db.execute(COUNTS, {"since": start, "window": WINDOW})
        changed = "revisits WHERE site IN (SELECT site FROM revisits WHERE replaced)"
        rows = run(db, f"SELECT site, seen, id, replaced, before FROM {changed} ORDER BY site, seen")
        redesigns = [
            {"site": site, **vars(redesign)}
            for site, visits in groupby(rows, lambda row: row[0])
            if (redesign := latest_redesign([Revisit(*row[1:]) for row in visits], start))
        ]
        with shown(db, "redesigns", pa.Table.from_pylist(redesigns, REDESIGN_SCHEMA)):
            return Rows(SiteVerdict, fetch_table(db, VERDICTS))


class Revisit(NamedTuple):
    at: datetime
    id: str
    replaced: bool  # it found a new header and a new footer
    before: datetime  # when the page was last known as it had been


@dataclass
class Redesign:
    began: datetime  # the first sight of the new frame
    found: datetime  # the visit that settled it
    recrawled: bool = False  # whether any page has caught up since


def latest_redesign(revisits: Sequence[Revisit], since: datetime | None) -> Redesign | None:
    """Replay the revisits in order of time, and judge the window that ends at each."""
    last_seen = sorted({visit.id: visit.at for visit in revisits}.values())
    last_replaced = sorted({visit.id: visit.at for visit in revisits if visit.replaced}.values())
    redesign = None
    window: list[Revisit] = []
    pages, replaced = OrderedDict[str, datetime](), OrderedDict[str, datetime]()  # the window's, by their last visit
    for at, visits in groupby(revisits, lambda visit: visit.at):
        for visit in visits:
            if redesign and visit.replaced and visit.before < redesign.began:
                redesign.recrawled = True  # the known redesign reaching one more page is no sign of another
                continue
            window.append(visit)
            for times in (pages, replaced) if visit.replaced else (pages,):
                times[visit.id] = at
                times.move_to_end(visit.id)
        start = since if since and since <= at else max(at, datetime.min + WINDOW) - WINDOW
        for times in (pages, replaced):
            while times and next(iter(times.values())) < start:
                times.popitem(last=False)
        # Only a version's last unchanged visit is stored, so an old window has lost most of its votes against.
        # Those pages were seen later still, and so the majority must also hold over everything since.
        votes_for, votes = (len(times) - bisect_left(times, start) for times in (last_replaced, last_seen))
        if 2 * votes_for > votes and len(pages) >= LEAST_PAGES and 2 * len(replaced) > len(pages):
            redesign = Redesign(next(visit.at for visit in window if visit.replaced and visit.at >= start), at)
            window, pages, replaced = [], OrderedDict(), OrderedDict()
    return redesign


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
