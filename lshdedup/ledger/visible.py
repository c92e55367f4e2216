"""What a reader sees of a body, so that a post is recognised whether it comes as Markdown or as HTML."""

import re
from collections.abc import Iterator, Sequence
from html import unescape
from typing import NamedTuple

from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.pages import evidence_of_text
from lshdedup.sketches.workers import sketch_stream

TAG = r"</?[a-z][a-z0-9-]*+(?:\s[^<>]*+)?/?>"
HTML_START = re.compile(rf"\s*(?:(?P<document><!doctype\s+html|<html[\s>])|<!--|<\?xml|{TAG})", re.IGNORECASE)
# Only the syntax that holds words matters, since similarity goes by words.
UNSEEN_MARKDOWN = re.compile(
    "|".join(
        [
            r"!\[[^\[\]]*+\](?=[(\[])",  # an image's alt text
            r"(?<=\])\((?:[^()\n]|\([^()\n]*+\))*+\)",  # the target of a link or an image
            r"(?<=\])\[[^\[\]\n]*+\]",  # the name of a target
            r"^ {0,3}\[[^\[\]\n^]++\]:.*",  # its definition
            r"^[ \t>]*+\d++[.)][ \t]",  # the number of a list item
            r"^[ \t]*+(?:```|~~~).*",  # a fence, with its language
            TAG,
        ]
    ),
    re.MULTILINE | re.IGNORECASE,
)


class Visible(NamedTuple):
    html: bool
    text: str
    evidence: Evidence
    title: str = ""  # of HTML
    error: str | None = None  # why HTML could not be read


def looks_like_html(body: str) -> bool:
    """Markdown may begin with a tag too, but then it goes on as text."""
    start = HTML_START.match(body)
    return bool(start and (start["document"] or body.rstrip().endswith(">")))


def visible_texts(bodies: Sequence[tuple[str, bool]], rules: Rules) -> list[Visible]:
    """For each body and whether it is HTML: the main text of HTML, or Markdown without its link targets and tags."""
    pages = iter(list(_main_texts([body for body, html in bodies if html], rules)))
    return [next(pages) if html else _without_markdown(body) for body, html in bodies]


def _without_markdown(body: str) -> Visible:
    text = unescape(UNSEEN_MARKDOWN.sub("", body))
    return Visible(False, text, evidence_of_text(text))


def _main_texts(pages: list[str], rules: Rules) -> Iterator[Visible]:
    records = (Record("", "", number, "html", page, len(page)) for number, page in enumerate(pages, 1))
    for batch in sketch_stream(records, Plan(rules, all_regions=False, digests=False, text=True, evidence=True), 1):
        for place in range(len(batch)):
            evidence = batch.evidence[slice(*batch.spans[place])]
            yield Visible(True, batch.texts_of(place)["main"], evidence, batch.titles[place], batch.errors[place])
