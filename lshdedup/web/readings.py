"""The text of the pages on show: kept by the index, or read again from their source and checked against their hash."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS, Limits
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.signatures import fingerprint_of, shorten
from lshdedup.sources import ReadOptions, read_again
from lshdedup.sources.source import Place
from lshdedup.web.views import Side
from lshdedup.workers import sketch_stream

if TYPE_CHECKING:
    from lshdedup.index.pages import StoredPage, StoredRegion

NO_SOURCE = "it came from memory or standard input, and its text was not kept (--keep-text)."
NOT_FOUND = "its source is no longer there, and its text was not kept (--keep-text)."
CHANGED = "its source has changed since it was read, and its text was not kept (--keep-text)."
GONE = "the page is gone."


@dataclass(frozen=True)
class Reading:
    """A page with the text of each region or, failing that, whatever sketches an index holds."""

    side: Side
    texts: dict[str, str] | None = None
    stored: "Mapping[str, StoredRegion]" = field(default_factory=dict)


def unread(id: str, url: str | None, source: str, record: int, why: str) -> Reading:
    return Reading(Side(id, url, "", source, record, None, dict.fromkeys(REGIONS, 0), why))


def read_records(
    records: Iterable[Record], rules: Rules, limits: Limits, workers: int
) -> Iterator[tuple[Reading, bytes | None]]:
    """Each page with the hash of its bytes."""
    pages = (record for record in records if record.is_page)
    with closing(sketch_stream(pages, Plan(rules, limits=limits, text=True), workers)) as batches:
        for batch in batches:
            for place in range(len(batch)):
                yield _reading(batch, place), batch.sha256[place]


def read_checked(
    wanted: Mapping[Place, tuple[Reading, bytes | None]],
    records: Iterable[Record],
    rules: Rules,
    limits: Limits,
    workers: int,
) -> dict[Place, Reading]:
    """Give each wanted page, known by its place and hash, the text of its record or the reason for having none."""
    found = {place: _without_text(known, NOT_FOUND) for place, (known, _) in wanted.items()}
    for reading, sha256 in read_records(records, rules, limits, workers):
        place = reading.side.source, reading.side.record
        known, expected = wanted[place]
        found[place] = reading if sha256 == expected else _without_text(known, reading.side.missing or CHANGED)
    return found


def read_stored(pages: "Iterable[StoredPage]", rules: Rules, limits: Limits, workers: int) -> dict[str, Reading]:
    """The readings of an index's pages, by id. Only sources that the index recorded are opened."""
    readings = {}
    by_options: dict[ReadOptions, dict[Place, list[StoredPage]]] = defaultdict(lambda: defaultdict(list))
    for page in pages:
        reading = readings[page.id] = _stored(page)
        if reading.texts is None and page.source and not page.gone:
            by_options[replace(page.options, limits=limits)][page.source, page.record].append(page)
    for options, sharers in by_options.items():
        while sharers:  # a file that was rewritten and added again has held several pages at one place
            turn = {place: waiting.pop() for place, waiting in sharers.items()}
            sharers = {place: waiting for place, waiting in sharers.items() if waiting}
            wanted = {place: (readings[page.id], page.sha256) for place, page in turn.items()}
            records = (_as_stored(record, turn[record.source, record.record]) for record in read_again(turn, options))
            for place, reading in read_checked(wanted, records, rules, limits, workers).items():
                readings[turn[place].id] = reading
    return readings


def _as_stored(record: Record, page: "StoredPage") -> Record:
    """A file read alone has lost the name and site that its folder gave it, and selectors depend on the site."""
    return replace(record, id=page.id, url=page.url, site=page.site)


def _stored(page: "StoredPage") -> Reading:
    words = dict.fromkeys(REGIONS, 0) | {name: region.words for name, region in page.regions.items()}
    side = Side(page.id, page.url, page.title, page.source or "", page.record, page.fingerprint, words)
    kept = {name: region.text for name, region in page.regions.items() if region.text is not None}
    if page.gone or len(kept) < len(page.regions):
        return Reading(replace(side, missing=GONE if page.gone else NO_SOURCE), None, page.regions)
    return Reading(side, dict.fromkeys(REGIONS, "") | kept, page.regions)


def _without_text(reading: Reading, why: str) -> Reading:
    return replace(reading, side=replace(reading.side, missing=why))


def _reading(batch: Sketches, place: int) -> Reading:
    record = batch.records[place]
    if error := batch.errors[place]:
        return unread(record.id, record.url, record.source, record.record, f"{error}.")
    slots = dict(zip(REGIONS, batch.slots[place].tolist(), strict=True))
    parts = [None if at == NO_REGION else (batch.digests[at], shorten(batch.signatures[at])) for at in slots.values()]
    words = {name: 0 if at == NO_REGION else int(batch.words[at]) for name, at in slots.items()}
    side = Side(record.id, record.url, batch.titles[place], record.source, record.record, fingerprint_of(parts), words)
    return Reading(side, {name: "" if at == NO_REGION else batch.texts[at] for name, at in slots.items()})
