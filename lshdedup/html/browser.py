"""Read a page as a browser would: XHTML as XML, shadow roots, parts that React streams, and <noscript>."""

import re
from collections import defaultdict
from xml.parsers import expat

from selectolax.lexbor import LexborHTMLParser, LexborNode

from lshdedup.html.one_pass import is_void
from lshdedup.html.vocabulary import LONG_HIDDEN

# React names a boundary's placeholder B:n, a segment's P:n, and the hidden element with their content S:n.
PLACEHOLDER = re.compile(r"(.*)[BP](:[0-9a-f]+)")
COMPLETION = re.compile(rb"""\$R[CRS]\(["']([^"']{1,99})["'], ?["']([^"']{1,99})["']""")
SHADOW_HOST = re.compile(r".*-.*|article|aside|blockquote|body|div|footer|h[1-6]|header|main|nav|p|section|span")
NOT_TEXT = re.compile(r"<(script|style|noscript|template)\b.*?(?:</\1|\Z)>?|<[^<>]*>|\s+", re.DOTALL | re.IGNORECASE)
MARKS_CONTENT = re.compile(r"""<(?:main|article)\b|role=["']?main""", re.IGNORECASE)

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


def attach_shadow_roots(tree: LexborHTMLParser) -> None:
    """Give each host the content of its <template shadowrootmode>, with its own children in their slots."""
    waiting, hosts = tree.tags("template")[::-1], set()
    while waiting:
        template = waiting.pop()
        mode = template.attrs.sget("shadowrootmode") or template.attrs.sget("shadowroot")
        if mode.lower() not in ("open", "closed") or (host := template.parent) is None or host.mem_id in hosts:
            continue
        if not SHADOW_HOST.fullmatch(host.tag or ""):
            continue
        hosts.add(host.mem_id)
        shadow = template.template_fragments()[0]
        template.decompose(recursive=False)
        waiting += shadow.css("template")[::-1]
        assigned = defaultdict(list)
        for child in list(host.iter(include_text=True)):
            if child.is_element_node or child.is_text_node:
                assigned[child.attrs.sget("slot") if child.is_element_node else ""].append(child)
            child.decompose(recursive=False)
        for slot in shadow.css("slot"):
            if children := assigned.pop(slot.attrs.sget("name"), None):
                for fallback in list(slot.iter(include_text=True)):
                    fallback.decompose(recursive=False)
                for child in children:
                    slot.insert_child(child, move=True)
        for child in list(shadow.iter(include_text=True)):
            host.insert_child(child, move=True)


def place_streamed_parts(tree: LexborHTMLParser, html: bytes) -> None:
    """Move what React sent after the page to its placeholder, as the page's scripts would."""
    placeholders = [(node, found) for node in tree.tags("template") if (found := PLACEHOLDER.fullmatch(node.id or ""))]
    if not placeholders:
        return
    parts = {node.id: node for node in tree.css('[id*="S:"]')}
    calls = [(one.decode(), other.decode()) for one, other in COMPLETION.findall(html)]
    paired = dict(calls) | {other: one for one, other in calls}
    for placeholder, found in placeholders:
        part = parts.pop(paired.get(found[0], f"{found[1]}S{found[2]}"), None)
        if part is None or placeholder.parent is None or _holds(part, placeholder):
            continue
        for node in _fallback_after(placeholder) if found[0].endswith("B" + found[2]) else ():
            node.decompose(recursive=False)
        for child in list(part.iter(include_text=True)):
            placeholder.insert_before(child, move=True)
        part.decompose(recursive=False)


def reveal_noscript_content(tree: LexborHTMLParser) -> None:
    """Parse a <noscript> that holds the page's content, as forums that are built by scripts serve it to crawlers."""
    shown, has_landmark = -1, False
    for noscript in tree.tags("noscript"):
        content = noscript.text()
        if not (text := possible_content(content)):
            continue
        if shown < 0:
            landmark = tree.css_first("main, [role=main]") or tree.css_first("article")
            around = landmark or tree.body
            shown, has_landmark = len(NOT_TEXT.sub("", (around and around.html) or "")), landmark is not None
        if len(text) > shown or (_is_long(text) and not _is_notice(text, content) and not has_landmark):
            holder = tree.create_node("span")
            holder.inner_html = close_empty_elements(content.encode()).decode()
            noscript.replace_with(holder, move=True)


def possible_content(noscript: str) -> str:
    """The text of a <noscript>'s markup without white space, or "" if it is only a short call for JavaScript."""
    text = NOT_TEXT.sub("", noscript)
    return "" if _is_notice(text, noscript) and not _is_long(text) else text


def _is_long(text: str) -> bool:
    return len(text.encode()) >= LONG_HIDDEN


def _is_notice(text: str, markup: str) -> bool:
    return "javascript" in text.lower() and not MARKS_CONTENT.search(markup)


def _holds(outer: LexborNode, node: LexborNode | None) -> bool:
    while node is not None and node.mem_id != outer.mem_id:
        node = node.parent
    return node is not None


def _fallback_after(placeholder: LexborNode) -> list[LexborNode]:
    """What stands between a boundary's placeholder and the comment that ends the boundary."""
    nodes: list[LexborNode] = []
    depth, node = 0, placeholder.next
    while node is not None:
        comment = node.comment_content if node.is_comment_node else None
        if comment == "/$" and not depth:
            return nodes
        depth += (comment in ("$", "$?", "$!", "$~")) - (comment == "/$")
        nodes.append(node)
        node = node.next
    return []


def may_be_xml(page: bytes, content_type: str | None) -> bool:
    return _declares_xml(page, content_type) or (not content_type and NAMESPACE in page[:HEAD])


def as_html(page: bytes, content_type: str | None) -> bytes:
    """XML is rewritten to give an HTML parser the same tree. Many pages name XHTML's namespace and are plain HTML."""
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
