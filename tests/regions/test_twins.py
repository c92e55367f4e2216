"""The scanner and the features agree with their slow twins."""

import random
from html import unescape

import numpy as np
import pytest

from lshdedup.html import blocks as b
from lshdedup.html.blocks import scan
from lshdedup.html.markup import IGNORED
from lshdedup.html.parsing import normalise
from lshdedup.regions import feature_columns
from lshdedup.regions.cues import cues_of, first_scores
from lshdedup.regions.features import features_of
from lshdedup.regions.model import shipped_model
from lshdedup.regions.rules import TARGETS
from lshdedup.settings import MAIN
from tests.regions.slow_features import Features
from tests.regions.slow_scanner import Scan
from tests.regions.varied import varied_page

TAGS = "div div p span a b strong h1 h2 li td table pre main nav header article dialog del button video svg br img"
ATTRIBUTES = [
    *[""] * 9,
    *["hidden", "open", 'style="DISPLAY: none"', 'style="background: url(a.png)"', 'src="a?b&c"', 'title="a>b"'],
    *['class="site-footer mainNav"', 'class="has-sidebar x"', 'id="sidebar"', 'class="top-ad-slot"', 'role="Main x"'],
    *['aria-label="Related posts"', 'itemprop="comment"', f'class="{"w-4 " * 30}"', "class=own", "class=clock"],
]
PIECES = [
    *["word", "two words. ", " 3,50 € ", "\n\t", " ", "a&amp;b &lt;i&gt;", "&nbsp;", "\u2003", "soft\xadhyphen", "© |"],
    *["山川、のは。", "é😀", "long text " * 30, "<!-- <p>x</p> -->", "<hr>", "<embed src=e>", "<xmp><b>&amp; x</xmp>"],
    *["<script>if (a<b) '<p>'</script>", "<script><!-- <script> </script> --></script>", "<style>p>a{}</style>"],
    *["<template><p>x</p></template>", "<iframe src=f>x</iframe>", "<textarea> a <b></textarea>", "<title>T</title>"],
    *["<meta name=robots content=noindex>", "<link rel=canonical href=/c>"],
    *['<noscript><img src="n.png"></noscript>', "<ruby>山<rp>(<rt>やま</ruby>", "<a href=#x>¶</a>", "<s>9</s>"],
    *["<i><input value='a \"b\"'></i>", "<input type=hidden value=h>", "<select><option>a<option selected>b</select>"],
    *["10<sup>6</sup> ", "H<sub>2</sub>O", "1<sup>st</sup> ", "x<sup>n+1</sup>.", "a<sub>i</sub>b", "a<sup>[1]</sup>,"],
    *["<span>4.9</span>", "<a>By</a><span>7</span>", "<b>20</b><i>25</i>", "<code><u>int</u><u>32</u></code>"],
]


def tag_soup(seed):
    """Awkward text in tags that open and close at random."""
    pick, tags = random.Random(seed).choice, TAGS.split()
    kinds = [lambda: f"<{pick(tags)} {pick(ATTRIBUTES)}>", lambda: f"</{pick(tags)}>", lambda: pick(PIECES)]
    return "start " + "".join(pick(kinds)() for _ in range(80))


def table_soup(seed):
    pick = random.Random(seed).choice
    cells = [*["<td>"] * 4, "<th>", "<td colspan=2>", "<td rowspan=2>", *(f"<td {each}>" for each in ATTRIBUTES[::4])]
    contents = [*PIECES, *["", "word", "<br>a", "<p>b", "<del>c"] * 5, "<li>d", "<h1>e", "<img src=f>"]
    rows = ("".join(pick(cells) + pick(contents) + pick(contents) for _ in range(pick([1, 2, 3]))) for _ in range(6))
    return f"<table><tr>{'<tr>'.join(rows)}</table>"


def assert_same_scan(html, targets):
    selectors = tuple(tuple(css for css in targets if targets[css] == target) for target in range(len(TARGETS)))
    markup, slow = normalise(html, selectors), Scan(html, targets)
    elements, blocks, names, text, notes, *_ = scan(markup)
    rows = {None: 0} | {element: row for row, element in enumerate(slow.elements)}
    columns = [b.PARENT, b.TRAITS, b.SAYS, b.CHOSEN, b.IMAGES]
    assert [(*row[columns].tolist(), names[row[b.NAMES_START] : row[b.NAMES_STOP]].tolist()) for row in elements] == [
        (rows[e.parent], e.traits, e.says, e.chosen, e.images, e.names) for e in slow.elements
    ], html
    columns = [b.ELEMENT, b.WORDS, b.LINKED, b.STRONG, b.STOPS, b.COMMAS, b.DIGITS]
    assert [(text[row[b.START] : row[b.STOP]].tobytes().decode(), *row[columns].tolist()) for row in blocks] == [
        (f"{k.text}\0", rows[k.element], k.words, k.linked, k.strong, k.stops, k.commas, k.digits) for k in slow.blocks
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


def flatten(features):
    """Each feature's name, its column by that name, and its value."""
    for name, value in features.items():
        column = getattr(feature_columns, name)
        if isinstance(value, dict):
            yield from ((f"{name} + {part}", column + offset, each) for part, offset, each in flatten(value))
        else:
            yield name, column, value


def marked_page():
    """Blocks that end in the marks of several scripts, or in times, dates and numbers that are neither."""
    endings = [
        *".!?:@\u3002\u0964\u06d4\uff01\uff1a\uff11\u2019”」»…я",
        "...",
        "9:30",
        "5.03.2011",
        "2011-03-05",
        "3.14",
        "1:2",
        "a",
    ]
    items = [f"<p>{'word ' * (number % 5)}{ending}</p>" for number, ending in enumerate(endings * 2)]
    groups = (f"<div><div>{items[at]}{items[at + 1]}</div>{items[at + 2]}</div>" for at in range(0, len(items), 3))
    return f"<div><p>{'word ' * 400}</p><div>{''.join(groups)}</div></div>"


def test_the_features_agree_by_name_and_stand_in_the_order_of_training():
    weights, compared = shipped_model().cues, []
    for number, html in enumerate(
        [*map(varied_page, range(16)), *map(tag_soup, range(40)), "<p>...</p>", marked_page()]
    ):
        elements, blocks, names, text, *_ = scan(normalise(html))
        slow = Scan(html)
        # As in use, where the frame's blocks are set aside, some elements are left without a block.
        kept = [row for row in range(len(blocks)) if row % 7 != 6]
        blocks, twin = blocks[kept], Features(slow.elements, [slow.blocks[row] for row in kept], weights)
        cues = cues_of(elements, blocks, text)
        found = features_of(elements, blocks, cues, first_scores(elements, blocks, names, cues, weights))
        for row, block in zip(found, twin.blocks, strict=True):
            labels, columns, values = zip(*flatten(twin.of(block)), strict=True)
            assert columns == tuple(range(feature_columns.FEATURES))
            wrong = ~np.isclose(row, values, rtol=1e-4, atol=1e-4)
            assert not wrong.any(), (number, block.text, [labels[column] for column in wrong.nonzero()[0]])
        compared.append(found)
    # No two columns are alike on these pages, so swapping any two fails the comparison above.
    table = np.concatenate(compared).T
    assert all((np.abs(table - column).max(axis=1) < 0.01).sum() == 1 for column in table)
