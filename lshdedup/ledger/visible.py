"""What a reader sees of a body, so that a post is recognised whether it comes as Markdown or as HTML."""

import re
from html import unescape
from typing import Literal, NamedTuple

from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_page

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


class Forms(NamedTuple):
    """Two Markdown posts are compared as they were written. If either is HTML, both count as a reader sees them."""

    written: Sketches | None  # None for HTML
    seen: Sketches  # the main text of HTML, or Markdown without its link targets and tags


def looks_like_html(body: str) -> bool:
    """Markdown may begin with a tag too, but then it goes on as text."""
    start = HTML_START.match(body)
    return bool(start and (start["document"] or body.rstrip().endswith(">")))


def forms_of(body: str, html: bool, rules: Rules) -> Forms:
    if html:
        return Forms(None, _read("html", body, rules))
    return Forms(_read("text", body, Rules()), _read("text", unescape(UNSEEN_MARKDOWN.sub("", body)), Rules()))


def _read(kind: Literal["html", "text"], content: str, rules: Rules) -> Sketches:
    plan = Plan(rules, all_regions=False, digests=False, text=True, evidence=True)
    return sketch_page(Record("", "", 1, kind, content, len(content)), plan)
