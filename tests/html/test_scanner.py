"""The scanner agrees with its slow twin."""

from html import unescape

import pytest

from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.html.vocabulary import IGNORED
from lshdedup.settings import MAIN, TARGETS
from tests.html.slow_scanner import Scan
from tests.html.soups import table_soup, tag_soup
from tests.regions.varied import varied_page


def assert_same_scan(html, targets):
    selectors = tuple(tuple(css for css in targets if targets[css] == target) for target in range(len(TARGETS)))
    markup, slow = parse_html(html, selectors=selectors), Scan(html, targets)
    elements, blocks, names, text, notes, *_ = scan(markup)
    rows = {None: 0} | {element: row for row, element in enumerate(slow.elements)}
    fields = elements[["parent", "traits", "says", "chosen", "names_start", "names_stop"]].tolist()
    assert [(*row, names[start:stop].tolist()) for *row, start, stop in fields] == [
        (rows[e.parent], e.traits, e.says, e.chosen, e.names) for e in slow.elements
    ], html
    fields = blocks[["start", "stop", "element", "words", "linked", "strong", "stops", "digits"]].tolist()
    assert [(text[start:stop].tobytes().decode(), *row) for start, stop, *row in fields] == [
        (f"{k.text}\0", rows[k.element], k.words, k.linked, k.strong, k.stops, k.digits) for k in slow.blocks
    ], html
    assert [(kind, unescape(markup[start:stop].decode())) for kind, start, stop in notes] == slow.notes, html


def test_the_scanner_agrees_on_ordinary_pages():
    for seed in range(25):
        assert_same_scan(varied_page(seed), {})


@pytest.mark.parametrize("targets", [{}, {".own": MAIN, ".clock": IGNORED}], ids=["alone", "with selectors"])
def test_the_scanner_agrees_on_tag_soup(targets):
    for seed in range(200):
        assert_same_scan(tag_soup(seed), targets)
        assert_same_scan(table_soup(seed), targets)
