"""An index's recent changes and site verdicts, cut to what a page can show."""

from dataclasses import replace
from datetime import datetime

from lshdedup.changes import recent
from lshdedup.changes.sites import crawl_starts, site_verdicts
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import describe, read_names
from lshdedup.index.store.versions import CHANGES
from lshdedup.web.pairs import both_ends
from lshdedup.web.views import Changes, RecentChange, Verdict

URGENCY = ("down", "redesign", "content", "template", "quiet")
CHANGES_SHOWN = 200
SITES_SHOWN = 100
RECRAWL_SHOWN = 10
DIFF_CHARACTERS = 2_000  # at each end of a longer diff
MOST_SPANS, FEWEST_SPANS = 24, 4
SPAN_VERSIONS = 3_000_000  # each span reads all versions, so a large index gets fewer spans


def recent_changes(
    store: Store, since: datetime | str | None = None, all: bool = False, limit: int = CHANGES_SHOWN
) -> Changes:
    rows = recent.recent_changes(store, since, all, limit + 1, diff=True)
    urls = {id: url for id, url, _ in read_names(store, [row.id for row in rows])}
    cut = (replace(row, title=row.title or "", diff=both_ends(row.diff or "", DIFF_CHARACTERS)) for row in rows[:limit])
    changes = [RecentChange(**vars(row), url=urls.get(row.id)) for row in cut]
    sites = _verdicts(store, since)
    return Changes(changes, len(rows) > limit, sites[:SITES_SHOWN], len(sites))


def history_of(store: Store) -> dict[str, object]:
    """What a report holds of these, if any page was ever visited again.

    Its Since box is answered by `spans`: the verdicts from each crawl's `start` on, which hold from `after` on too.
    """
    changes, info = recent_changes(store), describe(store)
    again = any(site.counts.keys() - {"new", "error"} for site in changes.sites)
    several_times = len({change.at for change in changes.changes}) > 1
    if not (again or several_times or info.versions > info.pages):
        return {}
    starts = crawl_starts(store, max(FEWEST_SPANS, min(MOST_SPANS, SPAN_VERSIONS // (info.versions or 1))))
    spans = [
        {"start": start, "after": after, "sites": _verdicts(store, start)[:SITES_SHOWN]} for start, after in starts
    ]
    return {"changes": changes, "all_changes": replace(recent_changes(store, all=True), sites=[]), "spans": spans}


def _verdicts(store: Store, since: datetime | str | None) -> list[Verdict]:
    return [
        Verdict(
            site=site.site,
            verdict=site.verdict,
            counts={kind: count for kind in CHANGES if (count := getattr(site, kind))},
            recrawl=site.recrawl[:RECRAWL_SHOWN],
            recrawl_count=len(site.recrawl),
        )
        for site in sorted(site_verdicts(store, since), key=lambda site: URGENCY.index(site.verdict))
    ]
