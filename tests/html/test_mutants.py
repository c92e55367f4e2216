"""The scanner gives a sound outline of any bytes. Under the sanitizers, this also shows that it stays in bounds."""

import random

import numpy as np
import pytest

from lshdedup.html.parsing import parse_html
from lshdedup.html.scanner import scan
from tests.html.soups import table_soup, tag_soup

# Each makes as many rows, or as much text, as its bytes can.
DENSE = [
    *[b"<", b"<>", b"a<>", b"<p>a", b"<xmp>a</xmp>", b'<input value="a">', b'<img src="a" alt="b">', b"&", b"\xf0"],
    *[b"<title>a", b'<p itemprop="price">', b'<p class="a b c">', b"<s>a</s>", b"<sub>1234</sub>", b"<sup>a+b</sup>"],
    *[b'<tr><td colspan="64">a</td><td>b</td></tr>', b'<noscript a="b"></i>\x1cimg src\x1da</noscript>'],
]


def mutant(pages, chance):
    page = bytearray(chance.choice(pages))
    for _ in range(chance.randint(1, 8)):
        at, other = chance.randrange(len(page) + 1), chance.choice(pages)
        start = chance.randrange(len(other))
        pieces = [b"", chance.randbytes(1), bytes([chance.choice(b'<>"=& /\0')]), other[start : start + 60]]
        page[at : at + chance.choice([0, 1, 20])] = chance.choice(pieces)
    return bytes(page[: chance.choice([None, chance.randrange(len(page) + 1)])])


def assert_spans(starts, stops, size):
    assert ((starts >= 0) & (starts <= stops) & (stops <= size)).all()


def assert_sound(markup):
    elements, blocks, names, text, notes, targets, styles, facts = scan(markup)
    assert (elements["parent"][1:] < np.arange(1, len(elements))).all()
    assert_spans(elements["names_start"], elements["names_stop"], len(names))
    assert [*blocks["start"], len(text)] == [1, *blocks["stop"]]
    assert not text[blocks["stop"] - 1].any()
    assert len(styles) == len(text)
    assert (blocks["element"] < len(elements)).all()
    assert ((targets["element"] < len(elements)) & (targets["block"] <= len(blocks))).all()
    for table in (notes, targets, facts):
        assert_spans(table["start"], table["stop"], len(markup))


def test_mutants_of_regular_markup():
    chance = random.Random(0)
    pages = [parse_html(soup(seed)) for seed in range(40) for soup in (tag_soup, table_soup)]
    for _ in range(3000):
        assert_sound(mutant(pages, chance))


@pytest.mark.parametrize("piece", DENSE)
def test_dense_markup_cut_at_any_byte(piece):
    for size in range(2 * len(piece) + 1):
        assert_sound((piece * 2)[:size])
    assert_sound(piece * 2000)


@pytest.mark.parametrize("piece", [b"<script><!--</script>", b"<tr><td>a</td><td>b<template>"])
def test_markup_that_invites_a_second_look_at_every_byte(piece):
    """In quadratic time, each of these would take many minutes."""
    outline = scan(b"<p>first</p>" + piece * 300_000)
    assert outline.text.tobytes().startswith(b"\0first\0")
