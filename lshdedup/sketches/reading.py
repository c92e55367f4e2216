"""From a batch of records to the text of each page's regions, and its metadata."""

import hashlib
from collections.abc import Callable, Iterator
from typing import Any

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.regions.body import read_body
from lshdedup.regions.layout import lay_out_document
from lshdedup.regions.patterns import without_matches
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.page_text import PageText, out_of_memory
from lshdedup.sketches.splitting import split_pages
from lshdedup.sources import load

HELD_MARKUP = 4 * 2**20  # a small page may parse to far more, which must not count against the next page's memory

Reader = Callable[[bytes | str, Record, Plan], PageText]


def read_batch(records: list[Record], plan: Plan, parse: Reader, starting: Callable[[int], None]) -> list[PageText]:
    """Parse many pages and then split them all, which is faster as each step's code stays in the processor's caches."""
    pages: list[PageText] = []
    held = 0
    for place, record in enumerate(records):
        starting(place)
        pages.append(_read(record, plan, parse if record.kind == "html" else _read_text))
        held += len(pages[-1].markup)
        if held > HELD_MARKUP or (held and len(pages) == len(records)):
            split_pages(pages, records, plan, starting)
            held = 0
    starting(len(records))
    return pages


def _read(record: Record, plan: Plan, read: Reader) -> PageText:
    if record.kind == "error":
        return PageText(error=record.error)
    try:
        content = load(record, plan.limits)
        page = read(content, record, plan)
    except PageError as error:
        return PageText(error=str(error))
    except MemoryError:
        return out_of_memory(plan.limits)
    if plan.digests:
        page.sha256 = content_hash(content)
    return page


def _read_text(content: bytes | str, record: Record, plan: Plan) -> PageText:
    body = read_body(content, record.content_type)
    ignored = plan.rules.patterns(record.site)
    text = without_matches(body.text, ignored)
    data = text.encode("utf-8", "replace")
    page = PageText((b"", b"", b"" if text.isspace() else data, b"", b""))
    page.robots, page.canonical_url = record.robots, record.canonical_url
    if plan.digests:
        page.body_sha256 = hashlib.sha256(body.text.encode("utf-8", "replace") if ignored else data).digest()
    if body.front_matter:
        page.title, page.description = (without_matches(body.field(key), ignored) for key in ("title", "description"))
        page.layout = lay_out_document((without_matches(each, ignored) for each in _values(body.front_matter)), data)
    return page


def _values(front_matter: dict[str, Any]) -> Iterator[str]:
    """Every string in it. YAML may refer to one list any number of times, or to itself, so each is read once."""
    waiting: list[Any] = [front_matter]
    seen = set()
    while waiting:
        if id(value := waiting.pop()) not in seen:
            seen.add(id(value))
            if isinstance(value, str):
                yield value
            else:
                waiting += value.values() if isinstance(value, dict) else value
