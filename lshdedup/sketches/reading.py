"""From a batch of records to the text of each page's regions, and its metadata."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lshdedup.errors import PageError
from lshdedup.html.addresses import resolved
from lshdedup.html.parsing import parse_html, parse_without_tree
from lshdedup.html.selectors import NO_SELECTORS
from lshdedup.markdown import joined_markdown, markdown_pieces
from lshdedup.pages import Record, content_hash
from lshdedup.regions.body import read_body
from lshdedup.regions.details import read_details
from lshdedup.regions.layout import Layout, lay_out_document
from lshdedup.regions.model import shipped_model
from lshdedup.regions.patterns import without_matches
from lshdedup.regions.split import Split
from lshdedup.regions.splitter import split_markups
from lshdedup.settings import REGIONS, Limits, format_size
from lshdedup.sketches.batch import Plan
from lshdedup.sources import load

HELD_MARKUP = 4 * 2**20  # a small page may parse to far more, which must not count against the next page's memory


class NeedsWorker(Exception):
    """A page may cost so much that only a worker's limits can contain it."""


@dataclass(slots=True)
class PageText:
    texts: Sequence[bytes] = (b"",) * len(REGIONS)
    error: str | None = None
    sha256: bytes | None = None
    body_sha256: bytes | None = None
    title: str = ""
    description: str = ""
    robots: str = ""
    canonical_url: str = ""
    details: str = ""
    markdown: str = ""
    pieces: bytes = b""
    is_html: bool = False
    guess: bool = False  # main is only a guess
    layout: Layout | None = None  # of HTML, and of a text with front matter
    markup: bytes = b""  # of a page that is parsed and not yet split


def read_batch(records: list[Record], plan: Plan, starting: Callable[[int], None], in_worker: bool) -> list[PageText]:
    """Parse many pages and then split them all, which is faster as each step's code stays in the processor's caches."""
    pages: list[PageText] = []
    held = 0
    for place, record in enumerate(records):
        starting(place)
        pages.append(_read(record, plan, in_worker))
        held += len(pages[-1].markup)
        if held > HELD_MARKUP or (held and len(pages) == len(records)):
            _split_pages(pages, records, plan, starting)
            held = 0
    starting(len(records))
    return pages


def _read(record: Record, plan: Plan, in_worker: bool) -> PageText:
    if record.kind == "error":
        return PageText(error=record.error)
    try:
        content = load(record, plan.limits)
        page = _parse(content, record, plan, in_worker) if record.kind == "html" else _read_text(content, record, plan)
    except PageError as error:
        return PageText(error=str(error))
    except MemoryError:
        return _no_memory(plan.limits)
    if plan.digests:
        page.sha256 = content_hash(content)
    return page


def _parse(content: bytes | str, record: Record, plan: Plan, in_worker: bool) -> PageText:
    """Outside a worker it takes linear time, since it builds no tree."""
    selectors = plan.rules.selectors(record.site)
    if in_worker:
        return PageText(markup=parse_html(content, record.content_type, record.url, selectors))
    is_small = selectors == NO_SELECTORS and len(content) <= record.size  # a file may have grown
    if not is_small or not (markup := parse_without_tree(content, record.content_type, record.url)):
        raise NeedsWorker
    return PageText(markup=markup)


def _split_pages(pages: list[PageText], records: list[Record], plan: Plan, starting: Callable[[int], None]) -> None:
    """Replace each page that is parsed and not yet split. `starting` is told a page's place before any work on it."""
    places = [place for place, page in enumerate(pages) if page.markup]
    splits = split_markups(
        [pages[place].markup for place in places],
        [plan.rules.patterns(records[place].site) for place in places],
        shipped_model(),
        plan.details or plan.markdown,
        lambda number: starting(places[number]),
    )
    for place, split in zip(places, splits, strict=True):
        starting(place)
        try:
            pages[place] = _finished(pages[place], split, records[place], plan) if split else _no_memory(plan.limits)
        except MemoryError:
            pages[place] = _no_memory(plan.limits)


def _finished(parsed: PageText, split: Split, record: Record, plan: Plan) -> PageText:
    details, markdown, pieces = "", "", split.layout.text
    if split.outline and plan.details:
        ignored = plan.rules.patterns(record.site)
        details = read_details(parsed.markup, split.outline, split.main_targets, record.url, ignored)
    if split.outline and plan.markdown:
        pieces = markdown_pieces(parsed.markup, split.outline)
        markdown = joined_markdown(pieces, split.is_main)
    return PageText(
        split.texts,
        sha256=parsed.sha256,
        title=split.title,
        description=split.description,
        robots=f"{split.robots}, {record.robots}".strip(", ") if record.robots else split.robots,
        canonical_url=resolved(split.canonical_url, record.url) or record.canonical_url,
        details=details,
        markdown=markdown,
        pieces=pieces if plan.pieces else b"",
        is_html=True,
        guess=split.guess,
        layout=split.layout,
    )


def _no_memory(limits: Limits) -> PageText:
    return PageText(error=f"parsing needs more than {format_size(limits.page_memory)} of memory (--page-memory)")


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
