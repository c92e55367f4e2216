"""Joining the visits on which a page was unreachable into outages, so that each outage is listed once."""

from lshdedup.index.store.outages import Outage
from lshdedup.index.store.versions import Version

# A refusal says as little about the page as a server's error does.
UNREACHABLE = frozenset({401, 403, 429, *range(500, 600)})


class Outages:
    """The recent outages of some pages. `touched` holds those that must be written, in order."""

    def __init__(self, stored: list[Outage]) -> None:
        self._pages: dict[str, list[Outage]] = {}
        for outage in stored:
            self._pages.setdefault(outage.id, []).append(outage)
        self.touched: dict[Outage, None] = {}

    def failed(self, visit: Version, status: int, history: list[Version]) -> bool:
        """Record a visit that did not reach its page. Returns False if the index knew no such page at that time."""
        at = visit.first_seen
        standing = next((version for version in reversed(history) if version.first_seen <= at), None)
        if standing is None or standing.kind is None:
            return False
        reached = (time for version in history for time in (version.first_seen, version.last_seen) if time > at)
        ended = min(reached, default=None)
        outages = self._pages.setdefault(visit.id, [])
        outage = next((each for each in outages if _belongs(each, at, ended)), None)
        if outage is None:
            outages.append(outage := Outage(visit.id, visit.site, standing.title, status, at, at, ended))
        outage.first_seen, outage.last_seen = min(at, outage.first_seen), max(at, outage.last_seen)
        self.touched[outage] = None
        return True

    def reached(self, visit: Version, timed: bool) -> None:
        """End the outage that this visit follows. One without a time of its own follows them all."""
        for outage in self._pages.get(visit.id, ()):
            at = visit.first_seen if timed else max(visit.first_seen, outage.last_seen)
            if outage.last_seen <= at and (outage.ended is None or (timed and at < outage.ended)):
                outage.ended = at
                self.touched[outage] = None


def _belongs(outage: Outage, at: int, next_reached: int | None) -> bool:
    """Whether no visit is known to have reached the page between an outage and a failure at this time."""
    if at < outage.first_seen:
        return next_reached is None or next_reached > outage.first_seen
    return at <= outage.last_seen or outage.ended is None or at < outage.ended
