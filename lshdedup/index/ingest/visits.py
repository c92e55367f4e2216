"""A batch of visits: gathered outside the database, then written in one transaction."""

import json
import time
from collections import deque
from operator import attrgetter

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.index.ingest.captures import Capture, without_retried
from lshdedup.index.ingest.outages import Outages
from lshdedup.index.ingest.resplit import judge_resplit
from lshdedup.index.ingest.rows import ADDITION_SCHEMA, answer
from lshdedup.index.ingest.timeline import Timelines
from lshdedup.index.store.details import NewDetails
from lshdedup.index.store.evidence import write_evidence
from lshdedup.index.store.history import next_arrival
from lshdedup.index.store.kept import judged_among, mark_judged
from lshdedup.index.store.meta import next_generation, read_meta, write_meta
from lshdedup.index.store.outages import Outage, load_outages, save_outages
from lshdedup.index.store.regions import NewRegions, read_sketches, signatures_of
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.versions import (
    CONTENT,
    PLACE_IN_HISTORY,
    UNSAVED,
    Version,
    headers_key,
    insert_versions,
    load_versions,
    recent_serials,
    retire,
    update_versions,
)
from lshdedup.index.store.visits import forget_failures, save_failures
from lshdedup.matching.similarity import estimate_pairs
from lshdedup.pages import Record, content_hash
from lshdedup.regions.rules import Rules
from lshdedup.results import Failure
from lshdedup.settings import MAIN, REGIONS
from lshdedup.sketches.batch import NO_REGION, Sketches
from lshdedup.sketches.evidence.packing import shorten_evidence
from lshdedup.sources import ReadOptions
from lshdedup.sources.formats import format_of
from lshdedup.sources.reading import DUMPS

MOVED = (301, 308)
REGION_NAMES = [[name for place, name in enumerate(REGIONS) if mask >> place & 1] for mask in range(2 ** len(REGIONS))]


def now() -> int:
    return time.time_ns() // 1000


def lasting_path(source: str) -> str | None:
    """The name by which a source opens from anywhere. Pages and standard input have none."""
    return None if source in ("", "-") else storage.resolve(source)


class Visits:
    """Rows come out in the order in which visits were put. `at` is the time of those without one of their own.

    With `judged`, new versions do not count as kept until the caller records so. After `write`, `serials` names the
    version that holds each page of the sketches, or is UNSAVED.
    """

    def __init__(
        self,
        rules: Rules,
        options: ReadOptions,
        keep_text: bool = False,
        at: int | None = None,
        timed: bool = False,
        *,
        judged: bool = False,
    ) -> None:
        self.serials: list[int] = []
        self._evidence_size, self.judged = 0, judged
        self._filled: list[Capture] = []
        self.at = now() if at is None else at
        self.failures: list[Failure] = []
        self.skipped = 0  # records that are no pages, and tell nothing of a known one
        self._timed = timed  # `at` is the user's word, and not the clock's
        self._rules = rules
        named = {name: getattr(options, name) for name in ("html_field", "text_field", "id_field", "base_url")}
        self._options = json.dumps(named)
        self._regions = NewRegions(keep_text)
        self._details = NewDetails()
        self._captures: list[Capture] = []
        self._expected: deque[Capture] = deque()
        self._parsed: list[Capture] = []
        self._slots: list[NDArray[np.int32]] = []  # of the parsed, as places in `_regions`
        self._by_time, self._every_url = options.by_time, options.every_url
        self._source, self._path, self._dated = "", lasting_path(""), True

    def __len__(self) -> int:
        return len(self._captures)

    @property
    def size(self) -> int:
        """Roughly the memory that writing will take."""
        return 2000 * len(self._captures) + 4 * (self._regions.size + self._details.size) + 2 * self._evidence_size

    def put(self, sketches: Sketches) -> None:
        for record in sketches.records:
            self.expect(record)
        self.fill(sketches)

    def put_answer(self, record: Record) -> None:
        """Take a record that is no whole page. It is a file, or tells that a page is gone, moved or unreachable."""
        if record.kind == "skipped" and not record.status:
            self.skipped += 1
            return
        capture = self._capture(record)
        capture.watched = self._every_url or (record.cut and record.is_page)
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
        self._slots.append(self._regions.gather(sketches)[[error is None for error in sketches.errors]])
        guards, captures = sketches.guards.tolist(), [self._expected.popleft() for _ in sketches.records]
        self._filled += captures
        packed = shorten_evidence(sketches.evidence, sketches.spans)
        self._evidence_size += sum(map(len, packed)) + sum(map(len, sketches.pieces))
        for place, (record, capture) in enumerate(zip(sketches.records, captures, strict=True)):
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
            capture.details = self._details.gather(sketches.details[place])
            self._parsed.append(capture)

    def _capture(self, record: Record) -> Capture:
        if record.source != self._source:
            self._source, self._path = record.source, lasting_path(record.source)
            # A keep rule may go by a file's last change, but that is not when it was visited.
            self._dated = not self._by_time or record.source in ("", "-") or format_of(record.source) in DUMPS
        at = self.at if record.at is None or not self._dated else record.at
        capture = Capture(
            record.id, at, at, record.url, record.site, record.source, self._path, record.record, self._options
        )
        capture.timed = self._timed or (record.at is not None and self._dated)
        self._captures.append(capture)
        return capture

    def write(self, db: Database, repeats: int = 0, began: int = 0) -> pa.Table:
        """Store the visits, and return a row for each but the 404s and other such answers of unknown pages.

        The first `repeats` of them were stored before, by a run over the same files that `began` at that time.
        """
        if not self._captures:
            return ADDITION_SCHEMA.empty_table()
        if self._parsed:
            numbers = np.append(self._regions.store(db), np.int32(NO_REGION))
            columns = numbers[np.concatenate(self._slots)].T.tolist()
            for capture, regions in zip(self._parsed, zip(*columns, strict=True), strict=True):
                capture.regions = regions
            self._details.store(db)
        earliest = min(capture.first_seen for capture in self._captures)
        since = min(earliest, began) - 1 if repeats else earliest
        ids = [capture.id for capture in self._captures]
        stored = load_versions(db, recent_serials(db, ids, since))
        self._copy_known(db, stored)

        were_live = [version for version in stored if version.latest and version.kind]
        timelines, outages = Timelines(stored), Outages(load_outages(db, ids, since))
        for capture in self._captures[:repeats]:
            if holder := timelines.passed(capture):
                capture.holder, capture.settled = holder, True
        unreachable = set()
        for capture in sorted(without_retried(self._captures), key=attrgetter("first_seen")):
            if capture.status:
                if outages.failed(capture, capture.status, timelines.pages.get(capture.id, [])):
                    unreachable.add(capture)
            elif not capture.settled and capture.error is None:
                capture.holder = timelines.place(capture)
                outages.reached(capture)
        _measure_changes(db, list(timelines.before.items()))
        judge_resplit(db, timelines.before)
        _number_arrivals(db, timelines, outages)
        save_outages(db, outages.touched)
        _save(db, timelines, [version.serial for version in were_live if not version.latest])
        forget_failures(db, self._captures, self.at)
        save_failures(db, {capture: capture.error for capture in self._captures if capture.error is not None})
        self.serials = [(each.holder or each).serial for each in self._filled]
        write_evidence(db, {(each.holder or each).serial: each.evidence for each in self._filled if each.evidence})
        mark_judged(db, [version.serial for version in timelines.added] if self.judged else _heirs(db, timelines))
        return self._rows(unreachable)

    def _copy_known(self, db: Database, stored: list[Version]) -> None:
        known = [(capture, capture.known) for capture in self._captures if capture.known is not None]
        originals = {version.serial: version for version in stored}
        # Another writer may have been here since the bytes were recognised.
        missing = list({serial for _, serial in known} - originals.keys())
        originals |= {version.serial: version for version in load_versions(db, missing)}
        for capture, serial in known:
            if original := originals.get(serial):
                for name in CONTENT:
                    setattr(capture, name, getattr(original, name))
            else:
                capture.settled = True  # it was unchanged, and has since been removed

    def _rows(self, unreachable: set[Capture]) -> pa.Table:
        rows: list[tuple[str, str, list[str], float | None, str | None, str | None]] = []
        for capture in self._captures:
            location = capture.location or None
            if capture.error is not None:
                rows.append((capture.id, "error", [], None, capture.error, None))
            elif capture.status and capture in unreachable:
                rows.append((capture.id, "unreachable", [], None, f"it answered {answer(capture.status)}", location))
            elif capture.holder is capture:
                similarity = capture.similarities[MAIN] if capture.similarities else None
                rows.append((capture.id, capture.change, REGION_NAMES[capture.changed], similarity, None, location))
            elif capture.settled or capture.kind:
                rows.append((capture.id, "unchanged", [], 1.0, None, None))
            elif capture.holder:
                rows.append((capture.id, capture.holder.change, [], None, None, location))
            elif capture.status or capture.location is not None:
                self.skipped += 1
        return pa.table([[row[column] for row in rows] for column in range(len(ADDITION_SCHEMA))], ADDITION_SCHEMA)


def _heirs(db: Database, timelines: Timelines) -> list[int]:
    """The versions that are a judged one, read by other rules. A dropped page must not come back as an added one."""
    heirs = {old.serial: new.serial for new, old in timelines.before.items() if new.change == "rebased"}
    return [heirs[serial] for serial in judged_among(db, list(heirs)).tolist()]


def _measure_changes(db: Database, pairs: list[tuple[Version, Version]]) -> None:
    """Set the similarity of each region of each version to the one before it. An equal or empty one needs no sketch."""
    if not pairs:
        return
    new, old = (np.array([pair[side].regions for pair in pairs], np.int32) for side in (0, 1))
    similarities = (new == old).astype(np.float64)
    differing = (new != old) & (new != NO_REGION) & (old != NO_REGION)
    if differing.any():
        table = read_sketches(db, np.union1d(new[differing], old[differing]))
        numbers, keys, words, unsigned = (table[name].to_numpy() for name in ("region", "key", "words", "unsigned"))
        a, b = np.searchsorted(numbers, new[differing]), np.searchsorted(numbers, old[differing])
        values = signatures_of(table["signature"].combine_chunks()).copy()
        estimates = estimate_pairs(values, keys.astype(np.uint64), words.astype(np.uint64), a, b)
        similarities[differing] = np.where(unsigned[a] | unsigned[b], np.nan, estimates)
    for (version, _), row in zip(pairs, similarities.tolist(), strict=True):
        version.similarities = [None if value != value else value for value in row]


def _number_arrivals(db: Database, timelines: Timelines, outages: Outages) -> None:
    """Put the changes that no cursor has met at the end of the cursors' order."""
    judged_again = sorted((each for each in timelines.moved if each.serial != UNSAVED), key=attrgetter("serial"))
    changes: list[Version | Outage] = [*timelines.added, *judged_again, *outages.touched]
    if fresh := sorted((each for each in changes if each.arrival is None), key=attrgetter("first_seen")):
        first = next_arrival(db)
        for arrival, change in enumerate(fresh, first):
            change.arrival = arrival
        write_meta(db, next_arrival=first + len(fresh))


def _save(db: Database, timelines: Timelines, replaced: list[int]) -> None:
    moved = [version for version in timelines.moved if version.serial != UNSAVED]
    seen = [version for version in timelines.seen - timelines.moved if version.serial != UNSAVED]
    update_versions(db, moved, PLACE_IN_HISTORY)
    update_versions(db, seen, ("last_seen",))
    if timelines.added or moved:
        retire(db, replaced, next_generation(db))
        first = int(read_meta(db)["next_serial"])
        for serial, version in enumerate(timelines.added, first):
            version.serial = serial
        insert_versions(db, timelines.added)
        write_meta(db, next_serial=first + len(timelines.added))
