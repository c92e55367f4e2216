"""An index's recent changes and site verdicts, cut to what a page can show."""

from datetime import datetime
from typing import TYPE_CHECKING

from lshdedup.web.views import Changes, RecentChange, Verdict

if TYPE_CHECKING:
    from lshdedup.index import Index

KINDS = ("new", "content", "metadata", "template", "cosmetic", "gone", "rebased", "unchanged", "error")
URGENCY = ("redesign", "content", "template", "quiet")
CHANGES_SHOWN = 200
SITES_SHOWN = 100
RECRAWL_SHOWN = 10


def recent_changes(
    index: "Index", since: datetime | None = None, all: bool = False, limit: int = CHANGES_SHOWN
) -> Changes:
    changes = index.changes(since=since, all=all, limit=limit + 1)
    sites = sorted(index.sites(since=since), key=lambda site: URGENCY.index(site.verdict))
    return Changes(
        changes=[RecentChange(row.id, row.at, row.change, row.regions, row.similarity) for row in changes[:limit]],
        more=len(changes) > limit,
        sites=[
            Verdict(
                site=site.site,
                verdict=site.verdict,
                counts={kind: count for kind in KINDS if (count := getattr(site, kind))},
                recrawl=site.recrawl[:RECRAWL_SHOWN],
                recrawl_count=len(site.recrawl),
            )
            for site in sites[:SITES_SHOWN]
        ],
        site_count=len(sites),
    )
