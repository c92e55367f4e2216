"""Joining the visits on which a page was unreachable into outages, so that each outage is listed once."""

from lshdedup.index.ingest.captures import Capture
from lshdedup.index.store.outages import Outage
from lshdedup.index.store.versions import PAGE_KINDS, Version


class Outages:
    """The recent outages of some pages. `touched` holds those that must be written, in order."""

    def __init__(self, stored: list[Outage]) -> None:
        self._pages: dict[str, list[Outage]] = {}
        for outage in stored:
            self._pages.setdefault(outage.id, []).append(outage)
        self.touched: dict[Outage, None] = {}

    def failed(self, visit: Capture, status: int, history: list[Version]) -> bool:
        """Record a visit that did not reach its page. Returns False if nobody was watching that URL at the time."""
        at = visit.first_seen
        standing = next((version for version in reversed(history) if version.first_seen <= at), None)
        if not (visit.watched or (standing and standing.kind in PAGE_KINDS)):
            return False
        reached = (time for version in history for time in (version.first_seen, version.last_seen) if time > at)
        ended = min(reached, default=None)
        outages = self._pages.setdefault(visit.id, [])
        nearest = [*(each for each in reversed(outages) if each.first_seen <= at), *outages]
        outage = next((each for each in nearest if _belongs(each, at, ended)), None)
        if outage and outage.last_seen <= at and _is_news(visit, outage):
            outage.ended = at
            self.touched[outage] = None
            outage = None
        if outage is None:
            title = standing.title if standing else None
            outages.append(outage := Outage(visit.id, visit.site, title, status, visit.location, at, at, ended))
        outage.first_seen, outage.last_seen = min(at, outage.first_seen), max(at, outage.last_seen)
        self.touched[outage] = None
        return True

    def reached(self, visit: Capture) -> None:
        """End the outage that this visit follows. One without a time of its own follows them all."""
        for outage in self._pages.get(visit.id, ()):
            at = visit.first_seen if visit.timed else max(visit.first_seen, outage.last_seen)
            if outage.last_seen <= at and (outage.ended is None or (visit.timed and at < outage.ended)):
                outage.ended = at
                self.touched[outage] = None


def _is_news(visit: Capture, outage: Outage) -> bool:
    """A redirect and an error are two outages. A login's address often differs each time, so by default it is one."""
    if visit.watched:
        return visit.location != outage.location
    return (visit.location is None) != (outage.location is None)


def _belongs(outage: Outage, at: int, next_reached: int | None) -> bool:
    """Whether no visit is known to have reached the page between an outage and a failure at this time."""
    if at < outage.first_seen:
        return next_reached is None or next_reached > outage.first_seen
    return at <= outage.last_seen or outage.ended is None or at < outage.ended
