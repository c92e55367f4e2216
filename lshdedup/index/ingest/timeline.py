"""Placing a capture in its page's history, and naming what changed."""

from bisect import bisect_right
from dataclasses import replace
from operator import attrgetter
from typing import TypeVar

from lshdedup.index.ingest.captures import Capture
from lshdedup.index.ingest.rows import Change
from lshdedup.index.store.history import NOTABLE
from lshdedup.index.store.summaries import Summary
from lshdedup.index.store.versions import UNSAVED, Version
from lshdedup.settings import MAIN

Content = TypeVar("Content", Version, Summary)

_metadata = attrgetter("title", "description", "robots", "canonical_url")
_answer = attrgetter("sha256", "headers", "location")  # equal for two visits that found the same
_first_seen = attrgetter("first_seen")


class Timelines:
    """The recent versions of some pages, and what must be written once captures have been placed among them."""

    def __init__(self, stored: list[Version]) -> None:
        self.pages: dict[str, list[Version]] = {}
        for version in stored:
            self.pages.setdefault(version.id, []).append(version)
        self.added: list[Version] = []
        self.seen: set[Version] = set()  # only `last_seen` moved
        self.moved: set[Version] = set()  # their place in the history, or their predecessor, changed
        self.before: dict[Version, Version] = {}  # the pairs whose similarities are to be measured

    def passed(self, capture: Version) -> Version | None:
        """The version in which the page had these bytes, if a record from elsewhere has replaced them since."""
        if capture.kind is None or not self.pages.get(capture.id):
            return None
        *earlier, last = self.pages[capture.id]
        replaced = last.sha256 != capture.sha256 and (last.path, last.record) != (capture.path, capture.record)
        return next((each for each in reversed(earlier) if replaced and each.sha256 == capture.sha256), None)

    def place(self, capture: Capture) -> Version | None:
        """The version that holds the capture: itself if it is a new one, or None for an unknown page that is not there.

        A capture without a time of its own always follows the others, whatever the clock says.
        """
        history = self.pages.setdefault(capture.id, [])
        last = history[-1] if history else capture
        reread = capture.sha256 == last.sha256 and capture.rules != last.rules and capture.first_seen >= last.first_seen
        if reread or not capture.timed:
            capture.first_seen = capture.last_seen = max(capture.first_seen, last.last_seen)
        at = capture.first_seen
        place = bisect_right(history, at, key=_first_seen)
        before = history[place - 1] if place else None
        after = history[place] if place < len(history) else None

        if before is None and capture.kind is None and not capture.watched:
            return None
        if before and _answer(before) == _answer(capture) and not reread:
            if at > before.last_seen:
                before.last_seen = at
                self.seen.add(before)
            return before
        if before and at < before.last_seen:
            # Other bytes in the middle of a version's span cut it in two. The stored row becomes the later part,
            # so a row that has left the searches never returns to them.
            earlier = replace(before, serial=UNSAVED, last_seen=before.first_seen, latest=False)
            if before in self.before:
                self.before[earlier] = self.before[before]
            before.first_seen, before.arrival = before.last_seen, None
            history.insert(place - 1, earlier)
            self.added.append(earlier)
            before, after = earlier, before
        elif after and _answer(after) == _answer(capture):
            after.first_seen = at
            self.moved.add(after)
            return after

        history.insert(place, capture)
        self.added.append(capture)
        self._classify(capture, before)
        if after:
            capture.latest = False
            was_notable = after.change in NOTABLE
            self._classify(after, capture)
            if after.change in NOTABLE and not was_notable:
                after.arrival = None  # cursors have passed it by, and must meet it again
        elif before:
            before.latest = False
            self.moved.add(before)
        for number, version in enumerate(history[place:], before.version + 1 if before else 1):
            version.version = number
            self.moved.add(version)
        return capture

    def _classify(self, version: Version, before: Version | None) -> None:
        version.changed, version.similarities = 0, None
        self.before.pop(version, None)
        if version.kind is None:
            version.change = "gone" if version.location is None else "moved"
            return
        if before is None or before.kind is None:
            version.change = "new"
            return
        if "file" in (before.kind, version.kind):
            version.change = "metadata" if (version.kind, version.sha256) == (before.kind, before.sha256) else "content"
            return
        self.before[version] = before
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
