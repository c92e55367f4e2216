"""From an HTML page to all that a plan asks of it. A run on plain text never loads this."""

from lshdedup.html.addresses import resolved
from lshdedup.html.parsing import parse_html, parse_without_tree
from lshdedup.html.selectors import NO_SELECTORS
from lshdedup.markdown import joined_markdown, markdown_pieces
from lshdedup.pages import Record, content_hash
from lshdedup.regions.details import read_details
from lshdedup.regions.html import split_markup
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.page_text import PageText

SMALL_BYTES = 2**18


def read_small_page(record: Record, plan: Plan) -> PageText | None:
    """None unless the page is small and needs no tree. It then takes milliseconds, and no worker need contain it."""
    if record.content is None or record.size > SMALL_BYTES or plan.rules.selectors(record.site) != NO_SELECTORS:
        return None
    markup = parse_without_tree(record.content, record.content_type, record.url)
    digest = content_hash(record.content) if plan.digests else None
    return split_page(PageText(sha256=digest, markup=markup), record, plan) if markup else None


def parse_page(content: bytes | str, record: Record, plan: Plan) -> PageText:
    return PageText(markup=parse_html(content, record.content_type, record.url, plan.rules.selectors(record.site)))


def split_page(parsed: PageText, record: Record, plan: Plan) -> PageText:
    markup, ignored = parsed.markup, plan.rules.patterns(record.site)
    split = split_markup(markup, ignored=ignored)
    details = read_details(markup, split.outline, split.is_main, record.url, ignored) if plan.details else ""
    pieces = markdown_pieces(markup, split.outline) if plan.markdown else split.layout.text
    return PageText(
        split.texts,
        sha256=parsed.sha256,
        title=split.title,
        description=split.description,
        robots=split.robots,
        canonical_url=resolved(split.canonical_url, record.url),
        details=details,
        markdown=joined_markdown(pieces, split.is_main) if plan.markdown else "",
        pieces=pieces if plan.pieces else b"",
        is_html=True,
        guess=split.guess,
        layout=split.layout,
    )
