"""A verdict for each site, which tells a crawler what to do."""

from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from lshdedup.changes.recent import stored_time
from lshdedup.changes.redesign import LEAST_ALIKE, LEAST_PAGES, WINDOW, Revisit, latest_redesign
from lshdedup.index.store.database import Store
from lshdedup.index.store.sites import find_revisits, judge_sites
from lshdedup.results import Rows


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
        rows = find_revisits(db, LEAST_ALIKE, LEAST_PAGES)
        redesigns = [
            {"site": site, **vars(redesign)}
            for site, visits in groupby(rows, lambda row: row[0])
            if (redesign := latest_redesign([Revisit(*row[1:]) for row in visits], start))
        ]
        return Rows(SiteVerdict, judge_sites(db, start, WINDOW, redesigns))
