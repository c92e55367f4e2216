"""From a Markdown or HTML file to what the ledger stores of it, and to what a reader sees of it."""

import codecs
import os
import re
from html import unescape
from typing import Any, Literal, NamedTuple

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Page, Record, content_hash, raw_bytes
from lshdedup.regions.body import read_body
from lshdedup.regions.rules import Rules
from lshdedup.settings import Limits, Settings
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.workers import sketch_page
from lshdedup.sources.formats import format_of
from lshdedup.sources.source import load

FIELDS = ("title", "author", "date")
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


def read_post(file: str | os.PathLike[str] | Page) -> tuple[dict[str, Any], bool]:
    """The columns of an entry that come from its file, and whether that is HTML."""
    if isinstance(file, Page):
        content = file.html or file.text or ""
        record = Record(file.id, "", 1, "text", content, len(content))
        named = "other" if file.html is None else "html"
    elif isinstance(file, str | os.PathLike):
        record = Record(os.fspath(file), os.fspath(file), 1, "text")
        named = format_of(record.source)
    else:
        raise LshdedupError(f"A value of type {type(file).__name__} cannot be claimed; give a path or a Page.")
    try:
        body = read_body(_decode(load(record, Limits())))
    except PageError as error:
        raise LshdedupError(f"{record.id} cannot be claimed: {error}.") from error
    if "\0" in body.text:
        raise LshdedupError(f"{record.id} holds NUL bytes, so it is not text; save it as Markdown in UTF-8.")
    fields = {name.lower(): value for name, value in body.front_matter.items()}
    text, tags = raw_bytes(body.text).decode(), fields.get("tags")
    columns: dict[str, Any] = {name: ", ".join(_strings(fields.get(name))) or None for name in FIELDS}
    columns["tags"] = _strings(tags.split(",") if isinstance(tags, str) else tags)  # `tags: a, b` is common too
    columns |= {"body": text, "body_sha256": content_hash(text).hex(), "normalization": Settings().normalization}
    return columns, named == "html" or (named != "text" and looks_like_html(text))


def _decode(content: bytes | str) -> str:
    """Never by guessing: "£5" in windows-1252 may be guessed as "Ł5", and the same body would get another hash."""
    if isinstance(content, str):
        return content
    encoding = "utf-16" if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8"
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        cause = f"it is not text in {encoding.upper()} at byte {error.start + 1:,}"
        raise PageError(f"{cause}; save the file as UTF-8") from None


def _strings(value: object) -> list[str]:
    """A field's plain values, whether it is one value, a list of them, or mappings with a `name`."""
    items = value if isinstance(value, list) else [value]
    named = (item.get("name") if isinstance(item, dict) else item for item in items)
    return [raw_bytes(item.strip()).decode() for item in named if isinstance(item, str) and item.strip()]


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
