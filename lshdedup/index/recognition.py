"""Recognising pages by the SHA-256 of their raw bytes, so that unchanged ones are never parsed."""

import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lshdedup.errors import PageError
from lshdedup.index.feed import Feed
from lshdedup.index.rules import rules_version
from lshdedup.index.versions import given, recent_serials
from lshdedup.pages import Record, content_hash
from lshdedup.settings import REGIONS, Limits
from lshdedup.sources import load

LOOKUP_PAGES = 2**17  # each look-up scans a column of the whole index, so they should be few
LOOKUP_BYTES = 24 * 2**20
LOOKUP_SECONDS = 4.0  # so that the pages of a slow crawl reach a commit too


class Known(NamedTuple):
    serial: int
    size: int
    sha256: bytes
    rules: str


def recognise(
    records: Iterable[Record], feed: Feed, limits: Limits, keep_text: bool
) -> Iterator[tuple[Record, int | None]]:
    """Each record, with the serial number of a stored version that reading it would only repeat."""
    for chunk in _chunks(records, min(LOOKUP_PAGES, feed.store.memory >> 13)):
        pages = [record for record in chunk if record.kind in ("html", "text")]
        known = _candidates(feed, pages, keep_text) if pages else {}
        for record in chunk:
            versions = known.get(record.id)
            yield record, _same_bytes(record, versions, feed, limits) if versions else None


def _chunks(records: Iterable[Record], most: int) -> Iterator[list[Record]]:
    chunk: list[Record] = []
    size, deadline = 0, time.monotonic() + LOOKUP_SECONDS
    for record in records:
        chunk.append(record)
        size += 0 if record.content is None else record.size
        if size >= LOOKUP_BYTES or len(chunk) == most or time.monotonic() >= deadline:
            yield chunk
            chunk, size, deadline = [], 0, time.monotonic() + LOOKUP_SECONDS
    yield chunk


def _candidates(feed: Feed, pages: list[Record], keep_text: bool) -> dict[str, list[Known]]:
    """With `keep_text`, a version whose text was not kept is left out, so that it is read once more."""
    since = min(feed.began if page.at is None else page.at for page in pages) - 1
    has_text = [f"AND ({name} IS NULL OR {name} IN (SELECT region FROM store.texts))" for name in REGIONS]
    query = f"""
        SELECT id, serial, size, sha256, rules FROM store.versions SEMI JOIN given USING (serial)
        WHERE kind IS NOT NULL {" ".join(has_text) if keep_text else ""} ORDER BY version DESC
    """
    known: dict[str, list[Known]] = {}
    with feed.store.read() as db:
        if len(serials := recent_serials(db, [page.id for page in pages], since)):
            with given(db, serial=serials):
                for row in db.execute(query).fetchall():
                    known.setdefault(row[0], []).append(Known._make(row[1:]))
    return known


def _same_bytes(record: Record, versions: list[Known], feed: Feed, limits: Limits) -> int | None:
    if record.kind not in ("html", "text"):
        return None
    if record.content is None and all(version.size != record.size for version in versions):
        return None  # without opening the file
    try:
        sha256 = content_hash(load(record, limits))
    except PageError:
        return None  # the worker meets the same error, and reports it
    rules = rules_version(feed.rules, record.kind, record.site)
    return next((each.serial for each in versions if each.sha256 == sha256 and each.rules == rules), None)
