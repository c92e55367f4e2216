"""Recognising pages by the SHA-256 of their raw bytes, so that unchanged ones are never parsed."""

from collections.abc import Iterable, Iterator

from lshdedup.batching import batched
from lshdedup.errors import PageError
from lshdedup.index.store.database import Store
from lshdedup.index.store.rules import rules_version
from lshdedup.index.store.versions import PAGE_KINDS, headers_key
from lshdedup.index.store.visits import StoredBytes, recent_bytes
from lshdedup.pages import Record, content_hash
from lshdedup.sketches.batch import Plan
from lshdedup.sources import load

LOOKUP_PAGES = 2**17  # each look-up scans a column of the whole index, so they should be few
LOOKUP_BYTES = 24 * 2**20
LOOKUP_SECONDS = 4.0  # so that pages from a slow disk or bucket reach a commit too


def find_unchanged(
    records: Iterable[Record], store: Store, plan: Plan, began: int
) -> Iterator[tuple[Record, int | None]]:
    """Each record, with the serial number of a stored version that reading it would only repeat.

    If the plan keeps text, a version whose text was not kept does not count, so that it is read once more.
    """
    for chunk in batched(records, _held_bytes, LOOKUP_BYTES, min(LOOKUP_PAGES, store.memory >> 13), LOOKUP_SECONDS):
        known = {}
        if pages := [record for record in chunk if record.kind in PAGE_KINDS]:
            since = min(began if page.at is None else page.at for page in pages) - 1
            with store.read() as db:
                known = recent_bytes(db, [page.id for page in pages], since, plan.text)
        for record in chunk:
            versions = known.get(record.id) if record.kind in PAGE_KINDS else None
            yield record, _same_bytes(record, versions, plan) if versions else None


def _held_bytes(record: Record) -> int:
    return 0 if record.content is None else record.size


def _same_bytes(record: Record, versions: list[StoredBytes], plan: Plan) -> int | None:
    if record.content is None and all(version.size != record.size for version in versions):
        return None  # without opening the file
    try:
        sha256 = content_hash(load(record, plan.limits))
    except PageError:
        return None  # the worker meets the same error, and reports it
    own = sha256, headers_key(record), rules_version(plan.rules, record.kind, record.site)
    return next((each.serial for each in versions if (each.sha256, each.headers, each.rules) == own), None)
