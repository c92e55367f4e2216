"""Rewrite XHTML so that an HTML parser builds the tree that an XML parser would."""

import re
from xml.parsers import expat

from lshdedup.html.one_pass import is_void

HEAD = 1024  # bytes in which a page must say that it is XHTML
NAMESPACE = b"http://www.w3.org/1999/xhtml"
PREFIX = re.compile(rb"""xmlns:(\w+)=["']http://www.w3.org/(?:1999/xhtml|1998/Math/MathML|2000/svg)["']""")
_ATTRIBUTES = rb"""(?:\s++[^\s<>=/]++(?:\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'))?+)*+\s*+"""
PIECE = re.compile(
    rb"<(?:(?P<start>(?P<tag>[a-zA-Z][\w:.-]*+)" + _ATTRIBUTES + rb")/>"
    rb"|!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    rb"|!--.*?(?:-->|\Z)|(?P<raw>script|style)\b.*?(?:</(?P=raw)|\Z))",  # these stay as they are
    re.DOTALL,
)


def may_be_xml(page: bytes, content_type: str | None) -> bool:
    return _declares_xml(page, content_type) or (not content_type and NAMESPACE in page[:HEAD])


def as_html(page: bytes, content_type: str | None) -> bytes:
    """The page itself, unless it is XML. Many pages name XHTML's namespace and are plain HTML."""
    if not (_declares_xml(page, content_type) or (may_be_xml(page, content_type) and _is_well_formed(page))):
        return page
    if prefixes := set(PREFIX.findall(page)):
        page = re.sub(rb"(</?)(\w+):", lambda tag: tag[1] if tag[2] in prefixes else tag[0], page)
    return close_empty_elements(page)


def close_empty_elements(page: bytes) -> bytes:
    """Write `<script/>` as `<script></script>`, and CDATA as text."""
    return PIECE.sub(_rewritten, page)


def _declares_xml(page: bytes, content_type: str | None) -> bool:
    return "xml" in (content_type or "").partition(";")[0].lower() or page[:HEAD].lstrip().startswith(b"<?xml")


def _rewritten(piece: re.Match[bytes]) -> bytes:
    if piece["text"] is not None:
        return piece["text"].replace(b"&", b"&amp;").replace(b"<", b"&lt;")
    if piece["tag"] and not is_void(piece["tag"]):
        return b"<%b></%b>" % (piece["start"], piece["tag"])
    return piece[0]


def _is_well_formed(page: bytes) -> bool:
    parser = expat.ParserCreate("utf-8")
    parser.UseForeignDTD()  # so that HTML's entities are no error; nothing is fetched
    try:
        parser.Parse(page, True)
    except expat.ExpatError:
        return False
    return True
