"""`format-1.zip` is an index as lshdedup 0.1 wrote it, by `fill`. Never make it again: a new format gets a new file."""

import shutil
from datetime import datetime
from pathlib import Path

import pytest

from lshdedup import Index, Page
from tests.index.pages import finds_itself, like, sql, text, texts

FERRY = "https://harbour.example/ferry"
POST = Page("post", text="---\ntitle: Hello\n---\nThe bridge opens on Monday.\n")


def ferry(day, fare, year):
    main = f"<main><p>The fare is {fare} euros. {text('ferry')}</p></main>"
    html = f"<title>Ferry</title><nav><a href=/>Home</a></nav>{main}<footer>Copyright {year}</footer>"
    return Page(FERRY, html=html, at=f"2026-03-{day:02}")


def fill(index, config):
    config.write_text('ignore = ".clock"')
    index.add(
        [ferry(1, 4, 2025), ferry(2, 4, 2026), ferry(3, 5, 2026), ferry(4, 5, 2026)], keep_text=True, config=config
    )
    index.add([*texts(range(140)), Page("twin", text=text(0, 1))], at="2026-03-05")
    index.add([Page(f"https://old.example/{name}", text=text(name)) for name in ("gone", "here")], at="2026-03-05")
    index.add(Page("https://old.example/here", text=text("here")), at="2026-03-06", complete=True)
    index.remove("p139")
    index.ledger.claim(POST, owner="blog")
    index.ledger.set("post", "submitted")
    index.clusters()


@pytest.fixture
def old(index):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), index.path)
    return index


@pytest.mark.parametrize("tables", ["kept", "deleted"])
def test_format_1_is_searched(old, tables):
    if tables == "deleted":
        shutil.rmtree(old.path / "search")
    assert finds_itself(old, range(1, 139))
    assert [like(old, text(name)) for name in (0, 139, "gone", "ferry")] == [["p0", "twin"], [], [], [FERRY]]
    assert [match.id for match in old.similar(id="twin")] == ["p0"]


def test_format_1_is_read_whole(old):
    info = old.info()
    assert (info.pages, info.gone, info.versions) == (142, 1, 146)
    assert "clock" in old.rules.to_json()
    assert sql(f"SELECT change, regions, last_seen, text FROM versions WHERE id = '{FERRY}' ORDER BY version") == [
        ("new", [], datetime(2026, 3, 1), f"The fare is 4 euros. {text('ferry')}"),
        ("template", ["footer"], datetime(2026, 3, 2), f"The fare is 4 euros. {text('ferry')}"),
        ("content", ["main"], datetime(2026, 3, 4), f"The fare is 5 euros. {text('ferry')}"),
    ]
    assert [row.change for row in old.history(FERRY)] == ["content", "template", "new"]
    assert (old.changes()[0].id, old.changes()[0].change) == ("https://old.example/gone", "gone")
    assert sql("SELECT id, canonical, stale FROM duplicates") == [("twin", "p0", False)]
    assert [(entry.id, entry.state, entry.title) for entry in old.ledger.list()] == [("post", "submitted", "Hello")]


def test_format_1_is_written_to(old):
    assert not old.ledger.claim(Page("again", text="The bridge opens on Monday."), owner="blog")
    assert old.add(texts(range(141))).counts == {"unchanged": 139, "new": 2}
    assert old.add(ferry(9, 5, 2026))[0].change in ("unchanged", "rebased")  # the latter under a newer model
    old.remove("p0", purge=True)
    assert like(Index("index"), text(0)) == ["twin"]
    assert not any(row.status == "duplicate" for row in old.clusters())
