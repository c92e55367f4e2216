"""What is read from one page, before it is sketched."""

from collections.abc import Sequence
from dataclasses import dataclass

from lshdedup.regions.layout import Layout
from lshdedup.settings import REGIONS, Limits, format_size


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


def out_of_memory(limits: Limits) -> PageText:
    return PageText(error=f"parsing needs more than {format_size(limits.page_memory)} of memory (--page-memory)")
