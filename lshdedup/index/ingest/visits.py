"""Visits to pages: gathered outside the database, then written in one transaction."""

import json
import time
from array import array
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter

import numpy as np
import pyarrow as pa

from lshdedup import storage
from lshdedup.index.ingest.resplit import judge_resplit
from lshdedup.index.ingest.timeline import Capture, Timelines
from lshdedup.index.search.band_lookup import Signatures
from lshdedup.index.store import versions
from lshdedup.index.store.evidence import write_evidence
from lshdedup.index.store.kept import judged_among, mark_judged
from lshdedup.index.store.meta import next_generation, take_numbers
from lshdedup.index.store.regions import NewRegions, read_sketches, signatures_of
from lshdedup.index.store.versions import REGION_NAMES, Change, Outage, Version, answer, headers_key
from lshdedup.pages import Record, content_hash
from lshdedup.regions.rules import Rules, rules_version
from lshdedup.results import Failure, schema_of
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.evidence.packing import shorten_evidence
from lshdedup.sources.formats import DUMPS, format_of
from lshdedup.sources.source import ReadOptions
from lshdedup.sql import Database

MOVED = (301, 308)
RETRY_MICROSECONDS = 120 * 10**6


@dataclass(frozen=True, slots=True)
class Addition:
    id: str
    change: Change
    regions: list[str]  # those whose text changed
    similarity: float | None  # of main, to the version before
    reason: str | None  # for an error, or a page that was unreachable
    location: str | None = None  # for a page that moved or redirects


ADDITION_SCHEMA = schema_of(Addition)


def now() -> int:
    return time.time_ns() // 1000


def lasting_path(source: str) -> str | None:
    """The name by which a source opens from anywhere. Pages and standard input have none."""
    return None if source in ("", "-") else storage.resolve(source)


class Visits:
    """Rows come out in the order in which visits were put. `at` is the user's time for those without their own.

    With `judged`, new versions do not count as kept until the caller records so.
    """

    def __init__(
        self, rules: Rules, options: ReadOptions, keep_text: bool = False, at: int | None = None, judged: bool = False
    ) -> None:
        self.at, self.judged = now() if at is None else at, judged
        self.serials = array("i")  # of the version that holds each sketched page once it is written, or UNSAVED
        self.failures: list[Failure] = []
        self.skipped = 0  # records that are no pages, and tell nothing of a known one
        self.written = 0
        self._rules, self._options, self._timed = rules, options, at is not None
        named = {name: getattr(options, name) for name in ("html_field", "text_field", "id_field", "base_url")}
        self._read_options = json.dumps(named)
        self._source, self._path, self._dated = "", lasting_path(""), True
        self._regions, self._evidence_size = NewRegions(keep_text), 0
        self._captures: list[Capture] = []
        self._expected: deque[Capture] = deque()
        self._sketched: list[Capture] = []
        self._places = array("i")  # in `_regions`, of each region of each of those

    @property
    def size(self) -> int:
        """Roughly the memory that writing will take."""
        return 2000 * len(self._captures) + 4 * self._regions.size + 2 * self._evidence_size

    def put_answer(self, record: Record) -> None:
        """Take a record that is no whole page. It is a file, or tells that a page is gone, moved or unreachable."""
        if record.kind == "skipped" and not record.status:
            self.skipped += 1
            return
        capture = self._capture(record)
        capture.watched = self._options.every_url or (record.cut and record.is_page)
        if record.kind == "file" and not record.status:
            capture.kind, capture.size, capture.sha256 = record.kind, record.size, content_hash(record.content or b"")
            capture.headers, capture.robots = headers_key(record), record.robots
            capture.canonical_url = record.canonical_url
        elif record.status in MOVED and record.location != record.url:
            capture.location = record.location or ""
        elif record.kind != "gone":
            capture.status, capture.location = record.status, record.location

    def put_known(self, record: Record, serial: int) -> None:
        self._capture(record).known = serial

    def expect(self, record: Record) -> None:
        """Hold a place for a page that `fill` will bring."""
        self._expected.append(self._capture(record))

    def fill(self, sketches: Sketches) -> None:
        self._places.extend(self._regions.gather(sketches).ravel().tolist())
        packed, guards = shorten_evidence(sketches.evidence, sketches.spans), sketches.guards.tolist()
        self._evidence_size += sum(map(len, packed)) + sum(map(len, sketches.pieces))
        for place, record in enumerate(sketches.records):
            self._sketched.append(capture := self._expected.popleft())
            if (error := sketches.errors[place]) is not None:
                capture.error = error
                self.failures.append(Failure(record.id, record.source, record.record, error))
                continue
            capture.kind, capture.size, capture.guard = record.kind, record.size, guards[place]
            capture.sha256, capture.headers = sketches.sha256[place], headers_key(record)
            capture.rules = rules_version(self._rules, record.kind, record.site)
            capture.title, capture.description = sketches.titles[place], sketches.descriptions[place]
            capture.robots, capture.canonical_url = sketches.robots[place], sketches.canonical_urls[place]
            capture.evidence, capture.shown = packed[place], b"" if sketches.markdown[place] else sketches.pieces[place]
            capture.details = self._regions.gather_details(sketches.details[place])

    def _capture(self, record: Record) -> Capture:
        if record.source != self._source:
            self._source, self._path = record.source, lasting_path(record.source)
            # A keep rule may go by a file's last change, but that is not when it was visited.
            self._dated = not self._options.by_time or self._path is None or format_of(record.source) in DUMPS
        at = self.at if record.at is None or not self._dated else record.at
        origin = record.url, record.site, record.source, self._path, record.record, self._read_options
        timed = self._timed or (record.at is not None and self._dated)
        self._captures.append(Capture(record.id, at, at, *origin, timed=timed))
        return self._captures[-1]

    def write(self, db: Database, stored_before: int = 0, began: int = 0) -> pa.Table:
        """Store the visits since the last call. Each gets a row, except the 404s and the like of unknown pages.

        The very first visits may have been `stored_before`, by a run over the same files that `began` at that time.
        """
        if not (captures := self._captures):
            return ADDITION_SCHEMA.empty_table()
        if self._sketched:
            numbers = np.append(self._regions.store(db), NO_REGION)  # one more, so that NO_REGION maps to itself
            columns = numbers[np.array(self._places)].reshape(-1, len(REGIONS)).T.tolist()
            for capture, regions in zip(self._sketched, zip(*columns, strict=True), strict=True):
                capture.regions = regions
        repeats = captures[: max(0, stored_before - self.written)]
        timelines = _store(db, captures, repeats, began)
        versions.save_failures(db, captures, {each: each.error for each in captures if each.error is not None}, self.at)
        self.serials.extend((each.holder or each).serial for each in self._sketched)
        write_evidence(db, {(each.holder or each).serial: each.evidence for each in self._sketched if each.evidence})
        # A dropped page that is read by other rules must not come back as an added one.
        heirs = {old.serial: new.serial for new, old in timelines.steps.items() if new.change == "rebased"}
        added = [version.serial for version in timelines.added]
        mark_judged(db, added if self.judged else [heirs[old] for old in judged_among(db, list(heirs)).tolist()])

        self.written += len(captures)
        self._captures, self._sketched, self._places = [], [], array("i")
        self._regions, self._evidence_size = NewRegions(self._regions.keep_text), 0
        rows = list(self._rows(captures))
        return pa.table([[row[column] for row in rows] for column in range(len(ADDITION_SCHEMA))], ADDITION_SCHEMA)

    def _rows(self, captures: list[Capture]) -> Iterator[tuple[object, ...]]:
        for each in captures:
            location = each.location or None
            if each.error is not None:
                yield each.id, "error", [], None, each.error, None
            elif each.status and each.change == "unreachable":
                yield each.id, each.change, [], None, f"it answered {answer(each.status)}", location
            elif each.holder is each:
                similarity = each.similarities[MAIN] if each.similarities else None
                yield each.id, each.change, REGION_NAMES[each.changed], similarity, None, location
            elif each.kind or each.known is not None:
                yield each.id, "unchanged", [], 1.0, None, None
            elif each.holder:
                yield each.id, each.holder.change, [], None, None, location
            elif each.status or each.location is not None:
                self.skipped += 1


def _store(db: Database, captures: list[Capture], repeats: list[Capture], began: int) -> Timelines:
    """Load the pages' recent histories, place the captures in them, and save them."""
    ids, earliest = [capture.id for capture in captures], min(capture.first_seen for capture in captures)
    since = min(earliest, began) - 1 if repeats else earliest
    stored = versions.load_versions(db, versions.recent_serials(db, ids, since))
    were_live = [version for version in stored if version.latest and version.kind]
    timelines = Timelines(stored, versions.load_outages(db, ids, since))
    removed = _copy_known(db, captures, stored)
    for capture in repeats:
        capture.holder = timelines.passed(capture)
    for capture in sorted(_without_retried(captures), key=attrgetter("first_seen")):
        if capture.status:
            timelines.place_failure(capture, capture.status)
        elif capture.holder is None and capture.error is None and capture.known not in removed:
            timelines.place(capture)
    timelines.settle()
    _measure_changes(db, timelines.steps)
    judge_resplit(db, timelines.steps)

    moved = sorted((version for version in stored if version.id in timelines.altered), key=attrgetter("serial"))
    changes: list[Version | Outage] = [*timelines.added, *moved, *timelines.outages]
    if unlisted := sorted((each for each in changes if each.arrival is None), key=attrgetter("first_seen")):
        for arrival, change in enumerate(unlisted, take_numbers(db, "arrival", len(unlisted))):
            change.arrival = arrival
    versions.save_outages(db, timelines.outages)
    versions.update_versions(db, moved, versions.PLACE_IN_HISTORY)
    versions.update_versions(db, [each for each in stored if each.id not in timelines.altered], ("last_seen",))
    if timelines.altered:
        versions.retire(db, [version.serial for version in were_live if not version.latest], next_generation(db))
        for serial, version in enumerate(timelines.added, take_numbers(db, "serial", len(timelines.added))):
            version.serial = serial
        versions.insert_versions(db, timelines.added)
    return timelines


def _copy_known(db: Database, captures: list[Capture], stored: list[Version]) -> set[int]:
    """Give unparsed captures the content of their `known` versions. Returns those that another writer has removed."""
    originals: dict[int | None, Version] = {version.serial: version for version in stored}
    others = {capture.known for capture in captures if capture.known is not None and capture.known not in originals}
    originals |= {version.serial: version for version in versions.load_versions(db, list(others))}
    for capture in captures:
        if original := originals.get(capture.known):
            for name in versions.CONTENT:
                setattr(capture, name, getattr(original, name))
    return others.difference(originals)


def _without_retried(captures: list[Capture]) -> list[Capture]:
    """Leave out each failure or redirect that the same crawl got past at once, by a retry or by taking a cookie."""
    reached: dict[tuple[str, str], int] = {}
    kept = []
    for capture in reversed(captures):
        place = capture.source, capture.id
        if capture.kind:
            reached[place] = capture.first_seen
        is_detour = not capture.kind and (capture.status or capture.location)
        if not (is_detour and place in reached and 0 <= reached[place] - capture.first_seen <= RETRY_MICROSECONDS):
            kept.append(capture)
    return kept[::-1]


def _measure_changes(db: Database, steps: dict[Version, Version]) -> None:
    """Set the similarity of each region of each version to the one before it. An equal or empty one needs no sketch."""
    new, old = (np.array([version.regions for version in side], np.int32) for side in (steps, steps.values()))
    similarities = (new == old).astype(np.float64)
    differing = (new != old) & (new != NO_REGION) & (old != NO_REGION)
    if differing.any():
        table = read_sketches(db, np.union1d(new[differing], old[differing]))
        numbers, keys, words, unsigned = (table[name].to_numpy() for name in ("region", "key", "words", "unsigned"))
        a, b = np.searchsorted(numbers, new[differing]), np.searchsorted(numbers, old[differing])
        signatures = Signatures(signatures_of(table["signature"].combine_chunks()), keys.astype(np.uint64), words)
        estimates = signatures.estimates(a, signatures, b)
        similarities[differing] = np.where(unsigned[a] | unsigned[b], np.nan, estimates)
    for version, row in zip(steps, similarities.tolist(), strict=True):
        version.similarities = [None if value != value else value for value in row]
