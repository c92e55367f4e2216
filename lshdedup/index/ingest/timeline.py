"""Placing captures in their pages' histories, in whatever order they come, and naming what changed."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import pairwise
from operator import attrgetter
from typing import TypeVar

from lshdedup.index.store.pages import Summary
from lshdedup.index.store.versions import NOTABLE, PAGE_KINDS, UNSAVED, Change, Outage, Version
from lshdedup.settings import MAIN

Content = TypeVar("Content", Version, Summary)

_metadata = attrgetter("title", "description", "robots", "canonical_url")
_answer = attrgetter("sha256", "headers", "location")  # equal for two visits that found the same
_first_seen = attrgetter("first_seen")


@dataclass(slots=True, eq=False)
class Capture(Version):
    """A visit to one URL, on its way to becoming a version, an outage or nothing."""

    timed: bool = False  # its time is its own or the user's word, and not the clock's
    watched: bool = False  # it counts even if the index knows no such page
    status: int | None = None  # of an answer that left the page unreachable
    error: str | None = None  # why it could not be read
    known: int | None = None  # the serial number of a stored version with the same bytes
    evidence: bytes = b""  # as it is stored
    shown: bytes = b""  # the text of all its blocks, if the index has pages that other rules have split
    holder: Version | None = None  # once it is placed, the version that holds it: itself, if it is a new one


class Timelines:
    """The recent versions and outages of some pages. Place each capture, and then `settle` once."""

    def __init__(self, versions: list[Version], outages: list[Outage]) -> None:
        self.added: list[Version] = []
        self.altered: dict[str, list[Version]] = {}  # the histories that gained a version, or an earlier sight of one
        self.steps: dict[Version, Version] = {}  # each page that was compared, with the version before it
        self.outages = outages  # new ones are appended
        self._versions: dict[str, list[Version]] = defaultdict(list)
        self._outages: dict[str, list[Outage]] = defaultdict(list)
        for version in versions:
            self._versions[version.id].append(version)
        for outage in outages:
            self._outages[outage.id].append(outage)

    def passed(self, capture: Capture) -> Version | None:
        """The version in which the page had these bytes, if a record from elsewhere has replaced them since."""
        if capture.kind is None or not self._versions[capture.id]:
            return None
        *earlier, last = self._versions[capture.id]
        replaced = last.sha256 != capture.sha256 and (last.path, last.record) != (capture.path, capture.record)
        return next((each for each in reversed(earlier) if replaced and each.sha256 == capture.sha256), None)

    def place(self, capture: Capture) -> None:
        """A visit that reached its URL ends the outage before it. One without a time of its own follows all others."""
        capture.holder = self._holder(capture, self._versions[capture.id])
        for outage in self._outages.get(capture.id, ()):
            at = capture.first_seen if capture.timed else max(capture.first_seen, outage.last_seen)
            if outage.last_seen <= at and (outage.ended is None or (capture.timed and at < outage.ended)):
                outage.ended = at

    def _holder(self, capture: Capture, history: list[Version]) -> Version | None:
        last = history[-1] if history else capture
        reread = capture.sha256 == last.sha256 and capture.rules != last.rules and capture.first_seen >= last.first_seen
        if reread or not capture.timed:
            capture.first_seen = capture.last_seen = max(capture.first_seen, last.last_seen)
        at = capture.first_seen
        place = bisect_right(history, at, key=_first_seen)
        before = history[place - 1] if place else None
        if before is None and capture.kind is None and not capture.watched:
            return None
        if before and _answer(before) == _answer(capture) and not reread:
            before.last_seen = max(at, before.last_seen)
            return before
        self.altered[capture.id] = history
        if before and at < before.last_seen:
            # Other bytes in the middle of a version's span cut it in two. The stored row becomes the later part,
            # so a row that has left the searches never returns to them.
            history.insert(place - 1, replace(before, serial=UNSAVED, last_seen=before.first_seen))
            self.added.append(history[place - 1])
            before.first_seen, before.arrival = before.last_seen, None
        elif place < len(history) and _answer(history[place]) == _answer(capture):
            history[place].first_seen = at
            return history[place]
        history.insert(place, capture)
        self.added.append(capture)
        return capture

    def place_failure(self, visit: Capture, status: int) -> None:
        """Failures in a row make one outage, so that it is listed once. That of a URL which nobody watches is none."""
        at, history, outages = visit.first_seen, self._versions[visit.id], self._outages[visit.id]
        standing = next((version for version in reversed(history) if version.first_seen <= at), None)
        if not (visit.watched or (standing and standing.kind in PAGE_KINDS)):
            return
        visit.change = "unreachable"
        reached = (time for version in history for time in (version.first_seen, version.last_seen) if time > at)
        ended = min(reached, default=None)
        nearest = [*(each for each in reversed(outages) if each.first_seen <= at), *outages]
        outage = next((each for each in nearest if _belongs(each, at, ended)), None)
        if outage and outage.last_seen <= at and _is_news(visit, outage):
            outage.ended, outage = at, None
        if outage is None:
            title = standing.title if standing else None
            outages.append(outage := Outage(visit.id, visit.site, title, status, visit.location, at, at, ended))
            self.outages.append(outage)
        outage.first_seen, outage.last_seen = min(at, outage.first_seen), max(at, outage.last_seen)

    def settle(self) -> None:
        """Number the versions of each altered page, and name the change on either side of each capture."""
        for history in self.altered.values():
            if isinstance(history[0], Capture):
                self._classify(history[0], None)
            for before, version in pairwise(history):
                before.latest, version.version = False, before.version + 1
                if isinstance(before, Capture) or isinstance(version, Capture):
                    was_notable = version.change in NOTABLE
                    self._classify(version, before)
                    if version.change in NOTABLE and not was_notable:
                        version.arrival = None  # cursors have passed it by, and must meet it again

    def _classify(self, version: Version, before: Version | None) -> None:
        version.changed, version.similarities = 0, None
        if version.kind is None:
            version.change = "gone" if version.location is None else "moved"
        elif before is None or before.kind is None:
            version.change = "new"
        elif "file" in (before.kind, version.kind):
            version.change = "metadata" if (version.kind, version.sha256) == (before.kind, before.sha256) else "content"
        else:
            self.steps[version] = before
            pairs = enumerate(zip(before.regions, version.regions, strict=True))
            version.changed = sum(1 << place for place, (old, new) in pairs if old != new)
            version.change = name_change(before, version)


def name_change(before: Content, after: Content) -> Change:
    """For two successive versions of a page that both have content."""
    if after.sha256 == before.sha256 and after.rules != before.rules:
        return "rebased"
    # Details that were never read, or were read by other rules, say nothing of what the site did.
    comparable = after.rules == before.rules and None not in (after.details, before.details)
    if after.regions[MAIN] != before.regions[MAIN] or (comparable and after.details != before.details):
        return "content"
    return name_minor_change(before, after, tuple(after.regions) != tuple(before.regions))


def name_minor_change(before: Content, after: Content, frame_changed: bool) -> Change:
    """For versions whose mains are equal."""
    if _metadata(after) != _metadata(before):
        return "metadata"
    return "template" if frame_changed else "cosmetic"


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
