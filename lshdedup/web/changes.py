"""An index's recent changes and site verdicts, cut to what a page can show."""

from datetime import datetime

from lshdedup.changes import recent
from lshdedup.changes.sites import site_verdicts
from lshdedup.index.store.database import Store
from lshdedup.index.store.history import CHANGES
from lshdedup.index.store.pages import read_names
from lshdedup.web.views import Changes, RecentChange, Verdict

URGENCY = ("down", "redesign", "content", "template", "quiet")
CHANGES_SHOWN = 200
SITES_SHOWN = 100
RECRAWL_SHOWN = 10


def recent_changes(
    store: Store, since: datetime | str | None = None, all: bool = False, limit: int = CHANGES_SHOWN
) -> Changes:
    changes = recent.recent_changes(store, since, all, limit + 1)
    sites = sorted(site_verdicts(store, since), key=lambda site: URGENCY.index(site.verdict))
    urls = {id: url for id, url, _ in read_names(store, [row.id for row in changes])}
    return Changes(
        changes=[
            RecentChange(
                id=row.id,
                url=urls.get(row.id),
                title=row.title or "",
                at=row.at,
                change=row.change,
                regions=row.regions,
                similarity=row.similarity,
                location=row.location,
                status=row.status,
            )
            for row in changes[:limit]
        ],
        more=len(changes) > limit,
        sites=[
            Verdict(
                site=site.site,
                verdict=site.verdict,
                counts={kind: count for kind in CHANGES if (count := getattr(site, kind))},
                recrawl=site.recrawl[:RECRAWL_SHOWN],
                recrawl_count=len(site.recrawl),
            )
            for site in sites[:SITES_SHOWN]
        ],
        site_count=len(sites),
    )
