"""Damaged pages are written as lexbor writes them or left to it, and no kernel leaves its buffers."""

import random

from lshdedup.html.one_pass import may_have_formula, write_directly
from tests.html.test_direct import SCRAPS, is_written
from tests.regions.pages import LAYOUTS, framed, post


def mutants(count, scraps):
    pick = random.Random(0)
    pages = [framed(post("a", 30), layout).encode() for layout in LAYOUTS]
    for _ in range(count):
        page = pick.choice(pages)
        for _ in range(pick.randrange(1, 4)):
            at = pick.randrange(len(page) + 1)
            page = page[:at] + pick.choice(scraps) + page[at + pick.choice([0, 0, 1, 9, len(page)]) :]
        yield page


def test_damaged_pages_are_written_as_by_lexbor():
    pages = mutants(3000, [scrap.encode() for scrap in SCRAPS])
    assert sum(is_written(page.decode(errors="replace")) for page in pages) > 500


def test_any_bytes_may_be_read():
    scraps = [bytes([byte]) for byte in range(256)] + [b"<noscript", b"<Math>", b"<p/>", b"<![", b"<a:"] * 20
    for page in mutants(3000, scraps):
        written = write_directly(page)
        assert written is None or written[0].startswith(b"<")
        assert may_have_formula(page) == (b"<math" in page.lower())


def test_markup_may_fill_its_buffer():
    pages = ["<p>" + "&" * 2000 + filler * count for filler in ("<", "<b></b>&&&&&&&&&") for count in range(300)]
    assert 0 < sum(map(is_written, pages)) < len(pages)
