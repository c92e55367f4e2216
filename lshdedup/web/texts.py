"""The text of the pages on show: kept by the index, or read again from their source and checked against their hash."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from typing import TypeVar

import numpy as np

from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import StoredPage
from lshdedup.index.store.regions import NO_DETAILS, StoredRegion, read_details
from lshdedup.matching.comparing.grounds import Showing
from lshdedup.matching.mains import Mains
from lshdedup.matching.similarity import CORRECTED
from lshdedup.pages import Record
from lshdedup.regions.layout import joined_text
from lshdedup.regions.roles import END
from lshdedup.settings import REGIONS
from lshdedup.sketches.batch import NO_REGION, Plan, Sketches, fingerprint_of
from lshdedup.sketches.evidence.page import OWN, TEMPLATE, roles_of
from lshdedup.sketches.minhash import shorten
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import read_again
from lshdedup.sources.source import ReadOptions
from lshdedup.web.views import Excerpt, Place, Side

Key = TypeVar("Key")
Read = Callable[[list[tuple[str, int]]], Iterator[Record]]  # by file and record

NO_SOURCE = "it came from memory or standard input, and its text was not kept (--keep-text)."
LOSSES = {
    "missing": "its source is no longer there, and its text was not kept (--keep-text).",
    "changed": "its source has changed since it was read, and its text was not kept (--keep-text).",
    "unreadable": "{error}.",
}
GONE = "the page is gone, or has moved."


@dataclass(frozen=True)
class ShownPage:
    """A page with the text of each region, if that can be had."""

    side: Side
    texts: dict[str, str] | None = None
    sketches: Mapping[str, StoredRegion] = field(default_factory=dict)  # of the regions that have text
    details: str = ""  # its links and pictures
    showing: Showing | None = None  # what a rule may rest on, if it was read from its source
    blocks: bytes = b""  # all that it shows, if it was read from its source
    compared: list[Excerpt] | None = None  # if a template made that another text than main


def unread(page: Place | Record, why: str) -> ShownPage:
    return ShownPage(Side(page.id, page.url, "", page.source, page.record, None, dict.fromkeys(REGIONS, 0), why))


def read_records(records: Iterable[Record], plan: Plan, workers: int) -> list[ShownPage]:
    plan = replace(plan, text=True, evidence=True, pieces=True, details=True)
    with closing(sketch_stream(records, plan, workers)) as batches:
        return [_shown(batch, place) for batch in batches for place in range(len(batch))]


def read_into(shown: dict[Key, ShownPage], wanted: dict[Key, Wanted], read: Read, plan: Plan, workers: int) -> None:
    """Give each wanted page its text, or add to what is known of it the reason for having none."""
    records = Rereading(dict.fromkeys(wanted.values()), read, plan.limits)
    pages = read_records(records, plan, workers)
    found = dict(zip(records.found, pages, strict=True))
    why = {page: LOSSES[loss.cause].format(error=loss.error) for page, loss in records.lost.items()}
    for key, page in wanted.items():
        shown[key] = found.get(page) or replace(shown[key], side=replace(shown[key].side, missing=why[page]))


def read_stored(store: Store, pages: Mapping[Key, StoredPage], plan: Plan, workers: int) -> dict[Key, ShownPage]:
    """An index's pages. Only sources that the index recorded are opened."""
    with store.read() as db:
        details = read_details(db, (page.details for page in pages.values() if page.details is not None))
    shown = {key: _stored(page, details.get(page.details or NO_DETAILS, "")) for key, page in pages.items()}
    by_options: dict[ReadOptions, dict[Key, Wanted]] = defaultdict(dict)
    for key, page in pages.items():
        if shown[key].texts is None and page.source and not page.gone:
            by_options[page.options][key] = Wanted(page.id, page.url, page.site, page.source, page.record, page.sha256)
    for options, wanted in by_options.items():
        read_into(shown, wanted, partial(read_again, options=replace(options, limits=plan.limits)), plan, workers)
    return shown


def _stored(page: StoredPage, details: str) -> ShownPage:
    words = dict.fromkeys(REGIONS, 0) | {name: region.words for name, region in page.regions.items()}
    side = Side(page.id, page.url, page.title, page.source or "", page.record, page.fingerprint, words)
    kept = {name: region.text for name, region in page.regions.items() if region.text is not None}
    if page.gone or len(kept) < len(page.regions):
        return ShownPage(replace(side, missing=GONE if page.gone else NO_SOURCE), None, page.regions)
    return ShownPage(side, dict.fromkeys(REGIONS, "") | kept, page.regions, details)


def _shown(batch: Sketches, place: int) -> ShownPage:
    record = batch.records[place]
    if error := batch.errors[place]:
        return unread(record, f"{error}.")
    words, slots = batch.words_of(place), dict(zip(REGIONS, batch.slots[place].tolist(), strict=True))
    sketches = {
        name: StoredRegion(words[name], batch.digests[at], None, shorten(batch.signatures[at]), int(batch.keys[at]))
        for name, at in slots.items()
        if at != NO_REGION
    }
    parts = [None if at == NO_REGION else (batch.digests[at], shorten(batch.signatures[at])) for at in slots.values()]
    side = Side(record.id, record.url, batch.titles[place], record.source, record.record, fingerprint_of(parts), words)
    showing = Showing.of(batch, place)
    return ShownPage(side, batch.texts_of(place), sketches, batch.details[place], showing, batch.pieces[place])


def with_own_text(page: ShownPage, mains: Mains, row: int) -> ShownPage:
    """The page of this row of a corpus, with main as the run compared it: in stretches of own text and template."""
    if not page.blocks or not mains.profiles["how"][row] & CORRECTED:
        return page
    roles = roles_of(mains.evidence[mains.offsets[row] : mains.offsets[row + 1]])
    own, template = roles & OWN != 0, roles & (OWN | TEMPLATE) == TEMPLATE
    blocks, stretches = page.blocks.split(END), []
    for is_own, places in groupby(np.flatnonzero(own | template).tolist(), own.__getitem__):
        run = [blocks[place] for place in places]
        text = joined_text(END.join(run), np.ones(len(run), np.bool_))
        stretches.append(Excerpt("plain" if is_own else "template", text.strip()))
    return replace(page, compared=stretches)
