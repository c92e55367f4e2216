"""Parse a page, and write it out again as regular markup."""

from codecs import BOM_UTF8

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError
from w3lib.encoding import html_to_unicode

from lshdedup.html import browser
from lshdedup.html.formulas import write_formulas_once
from lshdedup.html.one_pass import may_have_formula, write_directly
from lshdedup.html.vocabulary import IGNORED, MARK, WATCHED
from lshdedup.settings import MAIN, NO_SELECTORS, TARGETS, Selectors


class NeedsTree(Exception):
    """The page may cost so much that only a worker's limits can contain it."""


def parse_html(
    content: bytes | str,
    content_type: str | None = None,
    url: str | None = None,
    selectors: Selectors = NO_SELECTORS,
    may_build_tree: bool = True,
) -> bytes:
    """The page as a browser builds it, as regular markup, with a mark on each element that a selector matches."""
    page = _in_utf8(content, content_type, url)
    if selectors == NO_SELECTORS and (written := _without_tree(page, content_type)):
        return written
    if not may_build_tree:
        raise NeedsTree
    tree = build_tree(browser.as_html(page, content_type))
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
    """In linear time, the markup of a page whose tree nothing would change."""
    is_xml = browser.may_be_xml(page, content_type)
    written = write_directly(page, is_xml) or (is_xml and write_directly(browser.as_html(page, content_type)))
    if not written:
        return None
    markup, noscripts = written
    return None if noscripts and any(browser.possible_content(each.decode()) for each in set(noscripts)) else markup


def build_tree(html: bytes) -> LexborHTMLParser:
    try:
        # With events, <select> is quadratic.
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS, scripting=True)
        browser.attach_shadow_roots(tree)
        browser.place_streamed_parts(tree, html)
        browser.reveal_noscript_content(tree)
        if may_have_formula(html):
            write_formulas_once(tree)
    except SelectolaxError as error:  # any bytes are HTML, so only an allocation can have failed
        raise MemoryError from error
    return tree


def _in_utf8(content: bytes | str, content_type: str | None, url: str | None) -> bytes:
    if isinstance(content, str):
        return content.encode("utf-8", "ignore").removeprefix(BOM_UTF8)
    if content[-5:].lower() == b"<meta":  # frostwork 0.2.2 panics on this end; a browser drops an unfinished tag
        content = content[:-5] + b"<p"
    encoding, text = html_to_unicode(content_type, content, url=url or None)
    is_unchanged = encoding == "utf-8" and "\ufffd" not in text  # then encoding it again would be a waste
    return (content.removeprefix(BOM_UTF8) if is_unchanged else text.encode()).removeprefix(BOM_UTF8)
