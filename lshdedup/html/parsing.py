"""Parse a page, and write it out again as regular markup."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError
from w3lib.encoding import html_to_unicode

from lshdedup.html import browser
from lshdedup.html.formulas import write_formulas_once
from lshdedup.html.one_pass import find_signs, write_directly
from lshdedup.html.selectors import NO_SELECTORS, TARGETS, Selectors
from lshdedup.html.vocabulary import IGNORED, MARK, WATCHED
from lshdedup.html.xhtml import as_html, may_be_xml
from lshdedup.settings import MAIN


def parse_html(content: bytes | str, content_type: str | None, url: str | None, selectors: Selectors) -> bytes:
    """The page as regular markup."""
    return normalise(_decoded(content, content_type, url), selectors, content_type)


def parse_without_tree(content: bytes | str, content_type: str | None, url: str | None) -> bytes | None:
    """The same for a page without selectors, in linear time, or None if it needs a tree."""
    return _without_tree(_decoded(content, content_type, url).encode("utf-8", "ignore"), content_type)


def normalise(html: str, selectors: Selectors = NO_SELECTORS, content_type: str | None = None) -> bytes:
    """The page as a browser builds it, with a mark on each element that a selector matches."""
    page = html.encode("utf-8", "ignore")
    if selectors == NO_SELECTORS and (written := _without_tree(page, content_type)):
        return written
    tree = build_tree(as_html(page, content_type))
    if selectors != NO_SELECTORS:
        # A later mark on an element replaces an earlier one, so `ignore` comes last and main just before it.
        order = sorted(enumerate(selectors[: len(TARGETS)]), key=lambda pair: (pair[0] == IGNORED, pair[0] == MAIN))
        matches = [(target, tree.css(selector)) for target, listed in order for selector in listed]
        for target, nodes in matches:
            for node in nodes:
                node.attrs["lshdedup-watch" if target == WATCHED else "lshdedup"] = f"{MARK:c}{target}"
    if (markup := tree.html) is None:
        raise MemoryError("lexbor could not write the page")
    return markup.encode()


def _without_tree(page: bytes, content_type: str | None) -> bytes | None:
    """The markup of a page whose tree nothing would change."""
    is_xml = may_be_xml(page, content_type)
    written = write_directly(page, is_xml) or (is_xml and write_directly(as_html(page, content_type)))
    if not written:
        return None
    markup, noscripts = written
    return None if any(browser.possible_content(each.decode()) for each in set(noscripts)) else markup


def build_tree(html: bytes) -> LexborHTMLParser:
    has_noscript, has_template, has_formula = find_signs(html)
    try:
        # With events, <select> is quadratic.
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
        if has_template:
            browser.attach_shadow_roots(tree)
            browser.place_streamed_parts(tree, html)
        if has_noscript:
            browser.reveal_noscript_content(tree)
        if has_formula:
            write_formulas_once(tree)
    except SelectolaxError as error:  # any bytes are HTML, so only an allocation can have failed
        raise MemoryError from error
    return tree


def _decoded(content: bytes | str, content_type: str | None, url: str | None) -> str:
    if isinstance(content, bytes):
        if content[-5:].lower() == b"<meta":  # frostwork 0.2.2 panics on this end; a browser drops an unfinished tag
            content = content[:-5] + b"<p"
        content = html_to_unicode(content_type, content, url=url or None)[1]
    return content.removeprefix("\ufeff")
