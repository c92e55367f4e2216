"""Searching for the passages of a page that the index holds."""

from dataclasses import replace
from functools import partial

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.index.ingest.rereading import Rereading, Wanted
from lshdedup.index.search.files import Tables
from lshdedup.index.search.names import serial_of, stored_id
from lshdedup.index.search.passages import PassageSearch
from lshdedup.index.store.database import Store
from lshdedup.index.store.pages import StoredPage, read_pages
from lshdedup.index.store.passages import read_hashes
from lshdedup.index.store.rules import stored_rules
from lshdedup.settings import MAIN, PASSAGE_WORDS, Limits
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import read_again


def search_stored(search: PassageSearch, store: Store, tables: Tables, id: str, limits: Limits) -> None:
    """By the page's text if that was kept or its file still holds it, and otherwise by its hashes."""
    id = stored_id(store, tables, id)
    serial = serial_of(tables, id)
    page = read_pages(store, [id]).get(id)
    main = page.regions.get("main") if page else None
    if page is None or main is None or main.words < PASSAGE_WORDS:
        return search.refuse_short(id, main.words if main else 0)
    if text := main.text or _read_again(page, Plan(stored_rules(tables.manifest.meta["rules"]), limits=limits)):
        return search.by_text(id, text, without=serial)
    with store.read() as db:
        hashes = read_hashes(db, np.array([tables.pages[serial, MAIN]]))["hashes"].to_pylist()
    if not hashes:
        raise LshdedupError(f"The index has neither the text nor the passages of {id!r}; add the page again.")
    return search.by_hashes(id, hashes[0], serial)


def _read_again(page: StoredPage, plan: Plan) -> str | None:
    """The main text, from a source on this machine. A search should not start a download."""
    if page.source is None or storage.is_remote(page.source):
        return None
    wanted = Wanted(page.id, page.url, page.site, page.source, page.record, page.sha256)
    records = Rereading([wanted], partial(read_again, options=replace(page.options, limits=plan.limits)), plan.limits)
    batches = list(sketch_stream(records, replace(plan, all_regions=False, digests=False, text=True), 1))
    return batches[0].texts_of(0)["main"] if batches else None
