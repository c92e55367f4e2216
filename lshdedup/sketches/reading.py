"""From a batch of records to the text of each page's regions, and its metadata."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lshdedup.errors import PageError
from lshdedup.html.addresses import resolved
from lshdedup.html.parsing import NeedsTree, parse_html
from lshdedup.markdown.joining import joined_markdown
from lshdedup.markdown.pieces import markdown_pieces
from lshdedup.pages import Record, content_hash
from lshdedup.regions.body import plain_body, read_body
from lshdedup.regions.details import read_details
from lshdedup.regions.layout import Layout, Split, lay_out_document
from lshdedup.regions.model import shipped_model
from lshdedup.regions.patterns import without_matches
from lshdedup.regions.splitter import split_markups
from lshdedup.settings import MAIN, REGIONS, Limits, format_size
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.evidence.page import GUESS, HTML, LANGUAGE_SHIFT, SCRIPTED
from lshdedup.sources.source import load
from lshdedup.tokens.forms import normalised

HELD_MARKUP = 4 * 2**20  # a small page may parse to far more, which must not count against the next page's memory


@dataclass(slots=True)
class PageText:
    record: Record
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
    flags: int = 0  # of its evidence
    layout: Layout | None = None  # of HTML, and of a text with front matter


def read_batch(
    records: list[Record], plan: Plan, starting: Callable[[int], None], in_worker: bool = True
) -> list[PageText]:
    """Parse many pages and then split them all, which is faster as each step's code stays in the processor's caches.

    `starting` is told a page's place before any work on it. Outside a worker, a page may raise NeedsTree.
    """
    pages: list[PageText] = []
    parsed: dict[int, bytes] = {}  # by their places, those that are not yet split
    held = 0
    for place, record in enumerate(records):
        starting(place)
        pages.append(page := PageText(record))
        if markup := _read(page, plan, in_worker):
            parsed[place], held = markup, held + len(markup)
        if held > HELD_MARKUP or (held and len(pages) == len(records)):
            _split_pages(pages, parsed, plan, starting)
            parsed, held = {}, 0
    return pages


def _read(page: PageText, plan: Plan, in_worker: bool) -> bytes:
    """Returns the markup of HTML. Any other page is then complete."""
    record, markup = page.record, b""
    try:
        content = load(record, plan.limits)
        if record.kind != "html":
            _read_text(page, content, plan)
            page.markdown = shown_text(page.texts[MAIN], False) if plan.markdown else ""  # it may be Markdown already
        elif in_worker or len(content) <= record.size:
            markup = parse_html(content, record.content_type, record.url, plan.rules.selectors(record.site), in_worker)
        else:  # the file has grown
            raise NeedsTree
        page.sha256 = content_hash(content) if plan.digests else None
        return markup
    except PageError as error:
        page.error = str(error)
    except MemoryError:
        page.error = _no_memory(plan.limits)
    return b""


def _split_pages(pages: list[PageText], parsed: dict[int, bytes], plan: Plan, starting: Callable[[int], None]) -> None:
    places = list(parsed)
    splits = split_markups(
        list(parsed.values()),
        [plan.rules.patterns(pages[place].record.site) for place in places],
        shipped_model(),
        plan.details or plan.markdown,
        lambda number: starting(places[number]),
        plan.all_regions,
    )
    for place, split in zip(places, splits, strict=True):
        starting(place)
        try:
            if split is None:
                raise MemoryError
            _finish(pages[place], parsed[place], split, plan)
        except MemoryError:
            pages[place] = PageText(pages[place].record, error=_no_memory(plan.limits))


def _finish(page: PageText, markup: bytes, split: Split, plan: Plan) -> None:
    record, pieces = page.record, split.layout.text
    page.texts, page.title, page.description, robots, canonical_url, guess, page.layout, *_ = split
    page.is_html = True
    page.flags = HTML | GUESS * guess | SCRIPTED * split.layout.scripted | split.layout.language << LANGUAGE_SHIFT
    page.robots = f"{robots}, {record.robots}".strip(", ") if record.robots else robots
    page.canonical_url = resolved(canonical_url, record.url) or record.canonical_url
    if split.outline and plan.details:
        ignored = plan.rules.patterns(record.site)
        page.details = read_details(markup, split.outline, split.main_targets, record.url, ignored)
    if split.outline and plan.markdown:
        pieces = markdown_pieces(markup, split.outline)
        page.markdown = joined_markdown(pieces, split.is_main)
    page.pieces = pieces if plan.pieces else b""


def shown_text(text: bytes, is_html: bool) -> str:
    lines = text.replace(b"\0", b"\n") if is_html else text.strip(b"\n")
    return normalised("NFC", lines)


def _no_memory(limits: Limits) -> str:
    return f"parsing needs more than {format_size(limits.page_memory)} of memory (--page-memory)"


def _read_text(page: PageText, content: bytes | str, plan: Plan) -> None:
    record = page.record
    ignored = plan.rules.patterns(record.site)
    page.robots, page.canonical_url = record.robots, record.canonical_url
    if not ignored and (data := plain_body(content, record.content_type)):
        page.texts = (b"", b"", data, b"", b"")
        page.body_sha256 = hashlib.sha256(data).digest() if plan.digests else None
        return
    body = read_body(content, record.content_type)
    text = without_matches(body.text, ignored)
    data = text.encode("utf-8", "replace")
    if plan.digests:
        page.body_sha256 = hashlib.sha256(body.text.encode("utf-8", "replace") if ignored else data).digest()
    if body.front_matter:
        page.title, page.description = (without_matches(body.field(key), ignored) for key in ("title", "description"))
        page.layout = lay_out_document((without_matches(each, ignored) for each in _values(body.front_matter)), data)
    page.texts = (b"", b"", b"" if text.isspace() else data, b"", b"")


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
