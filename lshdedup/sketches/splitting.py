"""From HTML pages to all that a plan asks of them."""

from collections.abc import Callable

from lshdedup.html.addresses import resolved
from lshdedup.html.parsing import parse_html, parse_without_tree
from lshdedup.html.selectors import NO_SELECTORS
from lshdedup.markdown import joined_markdown, markdown_pieces
from lshdedup.pages import Record
from lshdedup.regions.details import read_details
from lshdedup.regions.model import shipped_model
from lshdedup.regions.split import Split
from lshdedup.regions.splitter import split_markups
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.page_text import PageText, out_of_memory


class NeedsWorker(Exception):
    """A page may cost so much that only a worker's limits can contain it."""


def parse_small_page(content: bytes | str, record: Record, plan: Plan) -> PageText:
    """In linear time, since it builds no tree. Raises NeedsWorker."""
    if plan.rules.selectors(record.site) != NO_SELECTORS or len(content) > record.size:  # a file may have grown
        raise NeedsWorker
    if not (markup := parse_without_tree(content, record.content_type, record.url)):
        raise NeedsWorker
    return PageText(markup=markup)


def parse_page(content: bytes | str, record: Record, plan: Plan) -> PageText:
    return PageText(markup=parse_html(content, record.content_type, record.url, plan.rules.selectors(record.site)))


def split_pages(pages: list[PageText], records: list[Record], plan: Plan, starting: Callable[[int], None]) -> None:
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
            pages[place] = _finished(pages[place], split, records[place], plan) if split else out_of_memory(plan.limits)
        except MemoryError:
            pages[place] = out_of_memory(plan.limits)


def _finished(parsed: PageText, split: Split, record: Record, plan: Plan) -> PageText:
    details, markdown, pieces = "", "", split.layout.text
    if split.outline and plan.details:
        ignored = plan.rules.patterns(record.site)
        details = read_details(parsed.markup, split.outline, split.is_main, record.url, ignored)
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
