"""Reading pages again from where they came, if they are still the same, to show, migrate or search for them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError, PageError
from lshdedup.index.search.files import Tables
from lshdedup.index.search.passages import PassageSearch
from lshdedup.index.search.queries import serial_of, stored_id
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import read_pages
from lshdedup.index.store.regions import read_hashes
from lshdedup.pages import Record, content_hash
from lshdedup.settings import MAIN, PASSAGE_WORDS, Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import read_again
from lshdedup.sources.source import Place, load


class Wanted(NamedTuple):
    """A page as it was first read. A file read alone lacks the name and the site that its folder gave it."""

    id: str
    url: str | None
    site: str
    source: str
    record: int
    sha256: bytes | None
    at: int | None = None


class Loss(NamedTuple):
    cause: Literal["missing", "changed", "unreadable"]
    error: str = ""  # for an unreadable page


class Rereading:
    """Yields the record of each page whose bytes are the same. `found` lists those in order, and `lost` the others."""

    def __init__(self, pages: Iterable[Wanted], read: Callable[[list[Place]], Iterator[Record]], limits: Limits):
        self.found: list[Wanted] = []
        self.lost: dict[Wanted, Loss] = {}
        self._pages, self._read, self._limits = pages, read, limits

    def __iter__(self) -> Iterator[Record]:
        places = defaultdict(list)  # a file that was rewritten and added again has held several pages at one place
        for page in self._pages:
            places[page.source, page.record].append(page)
        for record in self._read(list(places)):
            pages = places.pop((record.source, record.record), [])
            try:
                content = load(record, self._limits) if record.is_page else None
            except PageError as error:
                self.lost |= dict.fromkeys(pages, Loss("unreadable", str(error)))
                continue
            for page in pages:
                if content is None or content_hash(content) != page.sha256:
                    self.lost[page] = Loss("changed")
                else:
                    self.found.append(page)
                    yield replace(record, content=content, id=page.id, url=page.url, site=page.site, at=page.at)
        self.lost |= {page: Loss("missing") for pages in places.values() for page in pages}


def search_stored(search: PassageSearch, store: Store, tables: Tables, id: str, limits: Limits) -> None:
    """By the page's text if that was kept or its file still holds it, and otherwise by its hashes."""
    id = stored_id(store, tables, id)
    search.without = serial = serial_of(tables, id)
    page = read_pages(store, [id]).get(id)
    main = page.regions.get("main") if page else None
    if page is None or main is None or main.words < PASSAGE_WORDS:
        return search.refuse_short(id, main.words if main else 0)
    text = main.text
    if not text and page.source is not None and not storage.is_remote(page.source):  # a search starts no download
        wanted = Wanted(page.id, page.url, page.site, page.source, page.record, page.sha256)
        records = Rereading([wanted], partial(read_again, options=replace(page.options, limits=limits)), limits)
        plan = Plan(tables.rules, limits=limits, all_regions=False, digests=False, text=True)
        for batch in sketch_stream(records, plan, 1):
            text = batch.texts_of(0)["main"]
    if text:
        return search.by_text(id, text)
    with store.read() as db:
        hashes = read_hashes(db, np.array([tables.pages[serial, MAIN]]))["hashes"].to_pylist()
    if not hashes:
        raise LshdedupError(f"The index has neither the text nor the passages of {id!r}; add the page again.")
    return search.by_hashes(id, hashes[0])
