"""Rewrite XHTML so that an HTML parser builds the tree that an XML parser would."""

import re
from xml.parsers import expat

import numpy as np
from numpy.typing import NDArray

from lshdedup.compiled import inlined, kernel
from lshdedup.html import vocabulary as v
from lshdedup.html.markup import BANG, COLON, GT, LT, SLASH, SPACE
from lshdedup.html.vocabulary import Bytes
from lshdedup.tokens.vectors import WIDTH, lowest_bit, matching_bytes

HEAD = 1024  # bytes in which a page must say that it is XHTML
NAMESPACE = b"http://www.w3.org/1999/xhtml"
PREFIX = re.compile(rb"""xmlns:(\w+)=["']http://www.w3.org/(?:1999/xhtml|1998/Math/MathML|2000/svg)["']""")
VOID = {tag.encode() for trait, tags in v.WORD_LISTS[v.TAG_SEED] if trait == v.VOID for tag in tags.split()}
_ATTRIBUTES = rb"""(?:\s++[^\s<>=/]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))?+)*+\s*+"""
PIECE = re.compile(
    rb"<(?:(?P<start>(?P<tag>[a-zA-Z][\w:.-]*+)" + _ATTRIBUTES + rb")/>"
    rb"|!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    rb"|!--.*?(?:-->|\Z)|(?P<raw>script|style)\b.*?(?:</(?P=raw)|\Z))",  # these stay as they are
    re.DOTALL,
)
_BRACKET, _STAR = b"[*"


def as_html(page: bytes, content_type: str | None) -> bytes:
    """The page itself, unless it is XML that HTML's rules would misread."""
    head, media_type = page[:HEAD], (content_type or "").partition(";")[0].lower()
    declared = "xml" in media_type or head.lstrip().startswith(b"<?xml")
    if not declared and (media_type or NAMESPACE not in head):
        return page
    if not _differs_from_html(np.frombuffer(page, np.uint8), v.MEANINGS):
        return page
    if not declared and not _is_well_formed(page):  # many pages name XHTML's namespace and are plain HTML
        return page
    if prefixes := set(PREFIX.findall(page)):
        page = re.sub(rb"(</?)(\w+):", lambda tag: tag[1] if tag[2] in prefixes else tag[0], page)
    return close_empty_elements(page)


def close_empty_elements(page: bytes) -> bytes:
    """Write `<script/>` as `<script></script>`, and CDATA as text."""
    return PIECE.sub(_rewritten, page)


def _rewritten(piece: re.Match[bytes]) -> bytes:
    if piece["text"] is not None:
        return piece["text"].replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    if piece["tag"] and piece["tag"].lower() not in VOID:
        return b"<%b></%b>" % (piece["start"], piece["tag"])
    return piece[0]


@kernel
def _after_comment_sign(page: Bytes, at: int) -> bool:
    at -= page[at - 1] == SPACE
    return bool(at >= 2 and page[at - 2] == SLASH and page[at - 1] in (SLASH, _STAR))


@inlined
def _next_sign(page: Bytes, at: int) -> int:
    """Skip what can be neither `<`, `:` nor `/>`."""
    while at + WIDTH < len(page):
        closing = matching_bytes(page, at, (SLASH,)) & matching_bytes(page, at + 1, (GT,))
        signs = matching_bytes(page, at, (LT, COLON)) | closing
        if signs:
            return at + lowest_bit(signs)
        at += WIDTH
    return at


@kernel
def _differs_from_html(page: Bytes, meanings: NDArray[np.int64]) -> bool:
    """Whether there may be CDATA, a tag with a prefix, or an element that closes itself and is not void."""
    tag_start, at = 0, _next_sign(page, 1)
    while at < len(page) - 2:
        if page[at] == LT:
            tag_start = at + 1
            if page[at + 1] == BANG and page[at + 2] == _BRACKET and not _after_comment_sign(page, at):
                return True  # after `//` or `/*`, it only wraps a script
        elif page[at] == COLON and 0 < at - tag_start <= 4 and page[tag_start] != SLASH:
            if GT not in page[tag_start:at]:
                return True
        elif page[at] == SLASH and page[at + 1] == GT and tag_start:
            tag = v.start_hash(v.TAG_SEED)
            while page[tag_start] > SPACE and page[tag_start] != SLASH:
                tag, tag_start = v.mix(tag, page[tag_start]), tag_start + 1
            if not v.meaning_of(meanings, tag) & v.VOID:
                return True
            tag_start = 0
        at = _next_sign(page, at + 1)
    return False


def _is_well_formed(page: bytes) -> bool:
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD()  # so that HTML's entities are no error; nothing is fetched
    try:
        parser.Parse(page, True)
    except expat.ExpatError:
        return False
    return True
