"""A new model or new selectors must not wake the watchers, nor hide an edit from them."""

import shutil

import pytest

from lshdedup import Index, dedup
from lshdedup.index.ingest.resplit import Block, _same_main
from lshdedup.sketches.evidence.page import OWN
from tests.changes.site import PARTS, day, page
from tests.changes.upgrade import ARCHIVE, EXTRAS, STORED, pages

ALL = set(EXTRAS)
# What is replaced in each page, by what, and the pages that must then be listed.
VISITS = {
    "comment": ("</body>", "<!-- again --></body>", set()),
    "footer": ("2025", "2026", set()),
    "word": ("tomorrow", "today", ALL),
    "paragraph": ("</article>", "<p>The bridge over the river is closed for the winter.</p></article>", ALL),
    "heading": ("<h1>Notes from the town</h1>", "", ALL),
    "code": ("<br>2</pre>", "</pre>", {"listing"}),
    "figures": ("<p>1 2 3 4</p>", "", {"figures"}),
    "cents": ("<sup>00", "<sup>99", {"cents"}),
    "item": ("<li>125</li>", "", {"cells"}),
    "link": ("plan.pdf", "plan-2.pdf", {"link"}),
    "noindex": ("<head>", '<head><meta name="robots" content="noindex">', ALL),
}


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(ARCHIVE, tmp_path / "old")
    return Index(tmp_path / "old")


def listed(index):
    return {row.id for row in index.changes() if row.change != "new"}


def again(html):
    return f"{html}<!-- again -->"


@pytest.mark.parametrize("visit", VISITS)
def test_only_edits_are_listed_after_an_upgrade(old, visit):
    before, after, edited = VISITS[visit]
    old.add([each for stored in STORED for each in pages(stored, lambda html: again(html.replace(before, after)))])
    assert listed(old) == {f"{stored}/{kind}" for stored in STORED for kind in edited}


def test_kept_text_shows_an_edit_of_case_alone(old):
    old.add(pages("text", lambda html: html.replace("tomorrow", "Tomorrow")))
    assert listed(old) == {f"text/{kind}" for kind in ALL}


def test_a_writer_and_dedup_are_as_quiet(old):
    with old.writer() as writer:
        assert {writer.offer(each).change for each in pages("text", again)} == {"cosmetic"}
    dedup(pages("evidence", again), index=old.path, workers=1)
    assert listed(old) == set()


def test_a_part_that_a_selector_moves_is_no_edit(index, tmp_path):
    (config := tmp_path / "rules.toml").write_text('main = "main, footer"')
    index.add(page(number, day(1)) for number in range(2))
    visits = [page(0, day(2), token="b2"), page(1, day(2), footer=PARTS["footer"].replace("2025", "2026"))]
    assert [row.change for row in index.add(visits, config=config)] == ["cosmetic", "content"]


@pytest.mark.parametrize(("line", "is_same"), [("return x", True), ("return y", False), ("return", False)])
def test_a_line_may_lose_its_number_and_leave_main_at_once(line, is_same):
    def blocks(*lines):
        return [Block(text, role, text.split()) for text, role in lines]

    before = blocks(("1 int x", OWN), ("2 return x", OWN), ("The footer", 0))
    assert _same_main(before, blocks(("int x", OWN), (line, 0), ("The footer", 0))) == is_same
