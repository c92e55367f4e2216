"""Parse a page, and write it out again as regular markup."""

from codecs import BOM_UTF8

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, SelectolaxError
from w3lib.encoding import html_to_unicode

from lshdedup.regions.markup import MARK
from lshdedup.regions.rules import NO_SELECTORS, TARGETS, Rules, Selectors
from lshdedup.settings import MAIN


def parse_html(content: bytes | str, content_type: str | None, url: str | None, site: str, rules: Rules) -> bytes:
    """The page as regular markup."""
    return normalise(_readable(content, content_type, url), rules.selectors(site))


def normalise(html: str | bytes, selectors: Selectors = NO_SELECTORS) -> bytes:
    """The page (text, or valid UTF-8) as lexbor writes it, with a mark on each element that a selector matches."""
    try:
        tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)  # with events, <select> is quadratic
    except SelectolaxError as error:  # any bytes are HTML, so only an allocation can have failed
        raise MemoryError from error
    if selectors != NO_SELECTORS:
        # A later mark on an element replaces an earlier one, so `ignore` comes last and main just before it.
        order = sorted(range(len(TARGETS)), key=lambda target: (TARGETS[target] == "ignore", target == MAIN))
        matches = [(target, tree.css(selector)) for target in order for selector in selectors[target]]
        for target, nodes in matches:
            for node in nodes:
                node.attrs["lshdedup"] = f"{MARK:c}{target}"
    if (markup := tree.html) is None:
        raise MemoryError("lexbor could not write the page")
    return markup.encode()


def _readable(content: bytes | str, content_type: str | None, url: str | None) -> bytes | str:
    """The page without its BOM, as text or as valid UTF-8."""
    if isinstance(content, str):
        return content.removeprefix("\ufeff")
    codec, text = html_to_unicode(content_type, content, url=url or None)
    if codec == "utf-8" and "\ufffd" not in text and not text.startswith("\ufeff"):
        return content.removeprefix(BOM_UTF8)  # spares the parser from encoding it again
    return text.removeprefix("\ufeff")
