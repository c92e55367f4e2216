"""The text of the pages on show: kept by the index, or read again from their source and checked against their hash."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.store.pages import StoredPage, StoredRegion
from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.settings import REGIONS, Limits
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches
from lshdedup.sketches.minhash import shorten
from lshdedup.sketches.signatures import fingerprint_of
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import ReadOptions, read_again
from lshdedup.sources.source import Place
from lshdedup.web.views import Side, Stretch

Key = TypeVar("Key")

NO_SOURCE = "it came from memory or standard input, and its text was not kept (--keep-text)."
LOSSES = {
    "missing": "its source is no longer there, and its text was not kept (--keep-text).",
    "changed": "its source has changed since it was read, and its text was not kept (--keep-text).",
    "unreadable": "{error}.",
}
GONE = "the page is gone, or has moved."


@dataclass(frozen=True)
class ShownPage:
    """A page with the text of each region or, failing that, whatever sketches an index holds."""

    side: Side
    texts: dict[str, str] | None = None
    stored: Mapping[str, StoredRegion] = field(default_factory=dict)
    blocks: bytes = b""  # all that it shows, if the plan asked for its pieces
    compared: list[Stretch] | None = None  # if a template made that another text than main


def unread(id: str, url: str | None, source: str, record: int, why: str) -> ShownPage:
    return ShownPage(Side(id, url, "", source, record, None, dict.fromkeys(REGIONS, 0), why))


def read_records(records: Iterable[Record], plan: Plan, workers: int) -> Iterator[ShownPage]:
    with closing(sketch_stream(records, replace(plan, text=True), workers)) as batches:
        for batch in batches:
            yield from (_shown(batch, place) for place in range(len(batch)))


def read_wanted(
    wanted: Mapping[Wanted, ShownPage],
    read: Callable[[list[Place]], Iterator[Record]],
    plan: Plan,
    workers: int,
) -> dict[Wanted, ShownPage]:
    """Give each page its text, or add to what is known of it the reason for having none."""
    records = Rereading(wanted, read, plan.limits)
    pages = list(read_records(records, plan, workers))
    found = dict(zip(records.found, pages, strict=True))
    for page, loss in records.lost.items():
        why = LOSSES[loss.cause].format(error=loss.error)
        found[page] = replace(wanted[page], side=replace(wanted[page].side, missing=why))
    return found


def read_stored(pages: Mapping[Key, StoredPage], rules: Rules, limits: Limits, workers: int) -> dict[Key, ShownPage]:
    """An index's pages. Only sources that the index recorded are opened."""
    shown, keys = {}, defaultdict(list)
    by_options: dict[ReadOptions, dict[Wanted, ShownPage]] = defaultdict(dict)
    for key, page in pages.items():
        known = shown[key] = _stored(page)
        if known.texts is None and page.source and not page.gone:
            wanted = Wanted(page.id, page.url, page.site, page.source, page.record, page.sha256)
            by_options[replace(page.options, limits=limits)][wanted] = known
            keys[wanted].append(key)
    for options, group in by_options.items():
        found = read_wanted(group, partial(read_again, options=options), Plan(rules, limits=limits), workers)
        shown |= {key: text for page, text in found.items() for key in keys[page]}
    return shown


def _stored(page: StoredPage) -> ShownPage:
    words = dict.fromkeys(REGIONS, 0) | {name: region.words for name, region in page.regions.items()}
    side = Side(page.id, page.url, page.title, page.source or "", page.record, page.fingerprint, words)
    kept = {name: region.text for name, region in page.regions.items() if region.text is not None}
    if page.gone or len(kept) < len(page.regions):
        return ShownPage(replace(side, missing=GONE if page.gone else NO_SOURCE), None, page.regions)
    return ShownPage(side, dict.fromkeys(REGIONS, "") | kept, page.regions)


def _shown(batch: Sketches, place: int) -> ShownPage:
    record = batch.records[place]
    if error := batch.errors[place]:
        return unread(record.id, record.url, record.source, record.record, f"{error}.")
    slots = batch.slots[place].tolist()
    parts = [None if at == NO_REGION else (batch.digests[at], shorten(batch.signatures[at])) for at in slots]
    name = record.id, record.url, batch.titles[place], record.source, record.record
    side = Side(*name, fingerprint_of(parts), batch.words_of(place))
    return ShownPage(side, batch.texts_of(place), blocks=batch.pieces[place])
