"""Any markup gives sound pieces. Under the sanitizers, this also shows that the writer stays in bounds."""

import marshal
import random

import pytest

from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from lshdedup.markdown.pieces import markdown_pieces
from tests.html.soups import table_soup, tag_soup
from tests.html.test_mutants import mutant


def pieces_of(markup):
    outline = scan(markup)
    places, pieces, holders, _ = marshal.loads(markdown_pieces(markup, outline))
    assert len(places) == len(pieces) == len(outline.blocks)
    assert all(holder < len(holders) for holder, _, _ in places)
    assert all(outer < row for row, (outer, _, _) in enumerate(holders) if row)
    return pieces


def test_mutants_of_regular_markup():
    chance = random.Random(0)
    marked = "<ol start=3><li>katex $a<b$ \\(c\\)<blockquote><b>山<code>`d|</code></b>_e_ &amp;f; <i>[x]: 1. ~g~</i>"
    pages = [parse_html(marked * 3 + soup(seed)) for seed in range(20) for soup in (tag_soup, table_soup)]
    for _ in range(2000):
        pieces_of(mutant(pages, chance))


@pytest.mark.parametrize(
    ("markup", "piece"),
    [
        (b"<code>" + b"`" * 900 + b"</code>", b"`" * 901 + b" " + b"`" * 900 + b" " + b"`" * 901),
        (b"<b><i><code>`</code></i></b>." * 300, b"***`` ` ``***." * 300),
        (b"*" * 900, b"\\*" * 900),
    ],
    ids=["backticks", "styles", "escapes"],
)
def test_the_texts_that_grow_most_fit(markup, piece):
    assert pieces_of(b"<p>" + markup + b"</p>") == [piece]
