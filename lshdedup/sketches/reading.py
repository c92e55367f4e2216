"""From a batch of records to the text of each page's regions, and its metadata."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from lshdedup.errors import PageError
from lshdedup.pages import Record, content_hash
from lshdedup.regions.addresses import resolved
from lshdedup.regions.body import read_body
from lshdedup.regions.patterns import without_matches
from lshdedup.regions.roles import Layout, lay_out_document
from lshdedup.settings import REGIONS, format_size
from lshdedup.sketches.batch import Plan
from lshdedup.sources import load

HELD_MARKUP = 4 * 2**20  # a small page may parse to far more, which must not count against the next page's memory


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


def read_batch(records: list[Record], plan: Plan, starting: Callable[[int], None]) -> list[PageText]:
    """Parse many pages and then split them all, which is faster as each step's code stays in the processor's caches."""
    pages: list[PageText] = []
    held = first = 0
    for place, record in enumerate(records):
        starting(place)
        pages.append(_read(record, plan))
        held += len(pages[-1].markup)
        if held > HELD_MARKUP or (held and len(pages) == len(records)):
            for waiting in range(first, len(pages)):
                if pages[waiting].markup:
                    starting(waiting)
                    pages[waiting] = _split(pages[waiting], records[waiting], plan)
            held, first = 0, len(pages)
    starting(len(records))
    return pages


def _read(record: Record, plan: Plan) -> PageText:
    if record.kind == "error":
        return PageText(error=record.error)
    try:
        content = load(record, plan.limits)
        page = _parse(content, record, plan) if record.kind == "html" else _read_text(content, record, plan)
    except PageError as error:
        return PageText(error=str(error))
    except MemoryError:
        return _out_of_memory(plan)
    if plan.digests:
        page.sha256 = content_hash(content)
    return page


def _out_of_memory(plan: Plan) -> PageText:
    return PageText(error=f"parsing needs more than {format_size(plan.limits.page_memory)} of memory (--page-memory)")


def _parse(content: bytes | str, record: Record, plan: Plan) -> PageText:
    from lshdedup.regions.html import parse_html

    return PageText(markup=parse_html(content, record.content_type, record.url, record.site, plan.rules))


def _split(parsed: PageText, record: Record, plan: Plan) -> PageText:
    from lshdedup.regions.details import read_details
    from lshdedup.regions.html import split_markup
    from lshdedup.regions.markdown import joined_markdown, markdown_pieces

    markup, ignored = parsed.markup, plan.rules.patterns(record.site)
    try:
        split = split_markup(markup, ignored=ignored)
        details = read_details(markup, split.outline, split.is_main, record.url, ignored) if plan.details else ""
        pieces = markdown_pieces(markup, split.outline) if plan.markdown else split.layout.text
        markdown = joined_markdown(pieces, split.is_main) if plan.markdown else ""
    except MemoryError:
        return _out_of_memory(plan)
    return PageText(
        split.texts,
        sha256=parsed.sha256,
        title=split.title,
        description=split.description,
        robots=split.robots,
        canonical_url=resolved(split.canonical_url, record.url),
        details=details,
        markdown=markdown,
        pieces=pieces if plan.pieces else b"",
        is_html=True,
        guess=split.guess,
        layout=split.layout,
    )


def _read_text(content: bytes | str, record: Record, plan: Plan) -> PageText:
    body = read_body(content, record.content_type)
    ignored = plan.rules.patterns(record.site)
    text = without_matches(body.text, ignored)
    data = text.encode("utf-8", "replace")
    page = PageText((b"", b"", b"" if text.isspace() else data, b"", b""))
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
