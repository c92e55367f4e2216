"""Each `format-N.zip` is an index as the release of that format wrote it, by `fill`. Never make a released one again.

`python -m tests.index.test_format` writes the one for the current format.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from datetime import datetime
from pathlib import Path

import pytest

from lshdedup import Index, Page, dedup
from lshdedup.index.store.database import FORMAT, Store
from tests.index.pages import dump, files, finds_itself, like, sql, text, texts

HERE = Path(__file__).parent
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
    # Format 1 was written without the next four lines.
    dedup(texts(range(1, 4)), index=index.path, against=index.path)
    with index.writer() as writer:
        writer.offer(Page("p4", text=text(4)))
    index.changes(cursor="mail")
    index.clusters()


@pytest.fixture(params=sorted(HERE.glob("format-*.zip")), ids=lambda file: file.stem)
def old(index, request):
    shutil.unpack_archive(request.param, index.path)
    return index


@pytest.fixture
def first(index):
    shutil.unpack_archive(HERE / "format-1.zip", index.path)
    return index


@pytest.mark.parametrize("tables", ["kept", "deleted"])
def test_each_format_is_searched(old, tables):
    if tables == "deleted":
        shutil.rmtree(old.path / "search")
    assert finds_itself(old, range(1, 139))
    assert [like(old, text(name)) for name in (0, 139, "gone", "ferry")] == [["p0", "twin"], [], [], [FERRY]]
    assert [match.id for match in old.similar(id="twin")] == ["p0"]


def test_each_format_is_read_whole(old):
    assert_whole(old)


def assert_whole(old):
    info = old.info()
    assert (info.pages, info.gone, info.versions) == (142, 1, 146)
    assert "clock" in Store(old.path).rules.to_json()
    assert sql(f"SELECT change, regions, last_seen, text FROM versions WHERE id = '{FERRY}' ORDER BY version") == [
        ("new", [], datetime(2026, 3, 1), f"The fare is 4 euros. {text('ferry')}"),
        ("template", ["footer"], datetime(2026, 3, 2), f"The fare is 4 euros. {text('ferry')}"),
        ("content", ["main"], datetime(2026, 3, 4), f"The fare is 5 euros. {text('ferry')}"),
    ]
    assert [row.change for row in old.history(FERRY)] == ["content", "template", "new"]
    assert (old.changes()[0].id, old.changes()[0].change) == ("https://old.example/gone", "gone")
    assert sql("SELECT id, canonical, stale FROM duplicates") == [("twin", "p0", False)]
    assert [(entry.id, entry.state, entry.title) for entry in old.ledger.list()] == [("post", "submitted", "Hello")]


def test_each_format_is_written_to(old):
    assert not old.ledger.claim(Page("again", text="The bridge opens on Monday."), owner="blog")
    as_html = Page("html", html="<main><p>The bridge opens on Monday.</p></main>")
    assert old.ledger.claim(as_html, owner="blog", refuse_similar=True).id == "post"
    assert old.add(texts(range(141))).counts == {"unchanged": 139, "new": 2}
    assert old.add(ferry(9, 5, 2026))[0].change in ("unchanged", "rebased")  # the latter under a newer model
    old.remove("p0", purge=True)
    assert like(Index("index"), text(0)) == ["twin"]
    assert not any(row.status == "duplicate" for row in old.clusters())


def test_format_2_has_its_passages_evidence_and_shards(index):
    shutil.unpack_archive(HERE / "format-2.zip", index.path)
    assert [match.id for match in index.passages(Page("quote", text=" ".join(text(7).split()[5:30])))] == ["p7"]
    assert not index.changes(cursor="mail")
    index.add(Page("p2", text=text("rewritten")))
    rows = dedup([Page(f"copy{n}", text=text(n, 1)) for n in (2, 4, 9)], against=index.path, workers=1)
    assert [(row.canonical, row.verified) for row in rows] == [("p2", "exact"), ("p4", "exact"), (None, None)]
    assert dedup(texts(range(1, 4)), index=index.path, against=index.path, workers=1).kept.all()


def test_a_page_without_evidence_has_only_its_copies_for_twins_until_its_next_visit(old, cli):
    def canonicals():
        pages = [Page("copy", text=text(7)), Page("resaved", text=text(8) + "\r\n"), Page("near", text=text(9, 1))]
        return [row.canonical for row in dedup(pages, against=old.path, workers=1)]

    assert canonicals() == ["p7", "p8", None]
    assert old.clusters().kept.all()
    assert "lshdedup migrate" in cli("clusters", "index").err
    with old.writer() as writer:
        rows = [writer.offer(Page("again", text=text(10) + "\r\n")), writer.offer(Page("edit", text=text(11, 1)))]
    assert [row.canonical for row in rows] == ["p10", None]
    lacking = old.clusters().summary.without_evidence
    assert old.add(texts([9])).counts == {"unchanged": 1}
    assert canonicals() == ["p7", "p8", "p9"] and old.clusters().summary.without_evidence == lacking - 1


def layout(folder):
    columns = "schema_name, table_name, column_name, data_type, is_nullable"
    return sql(f"SELECT {columns} FROM duckdb_columns() WHERE NOT internal ORDER BY 1, 2, column_index", folder)


@pytest.mark.parametrize("writable", [True, False])
def test_reading_leaves_format_1_as_it_is(first, monkeypatch, writable):
    monkeypatch.setattr(os, "access", lambda path, mode: writable or mode != os.W_OK)  # permissions do not bind root
    before = files("index")
    assert_whole(first)
    assert like(first, text(0)) == ["p0", "twin"] and len(first.sites()) == 3 and first.info().format == 1
    if writable:
        first.migrate(dry_run=True)
        assert first.info().format == 1
    else:
        assert files("index") == before


def test_the_first_write_brings_each_format_up_to_date(old):
    old.add([])
    assert old.info().format == FORMAT
    assert_whole(old)
    Index("new").add([])
    assert layout("index") == layout("new")
    assert sql("SELECT value FROM store.meta WHERE name = 'passages'") == [("yes",)]


@pytest.mark.parametrize(
    ("step", "format"),
    [("lshdedup.index.store.database.write_meta", 1), ("lshdedup.index.search.freshness.publish", FORMAT)],
)
def test_an_upgrade_survives_a_kill(first, step, format):
    command = [sys.executable, HERE / "writer.py", step, "1", "", "remove", "index", "unknown"]
    assert subprocess.run(command, capture_output=True).returncode == -signal.SIGKILL
    assert first.info().format == format
    assert_whole(first)
    assert first.add(texts([200])).counts == {"new": 1} and finds_itself(first, [1, 200])


def test_passages_are_turned_off_only_in_a_new_index(index, cli):
    dump("texts.jsonl", texts([0]))
    for options in (["--no-passages"], [], ["--no-passages"]):
        assert cli("add", "index", "texts.jsonl", *options).status == 0
        assert sql("SELECT value FROM store.meta WHERE name = 'passages'") == [("no",)]
    assert cli("add", "other", "texts.jsonl").status == 0
    assert "for a new index" in cli("add", "other", "texts.jsonl", "--no-passages").err


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        fill(Index(f"{scratch}/index"), Path(scratch, "rules.toml"))
        print(shutil.make_archive(str(HERE / f"format-{FORMAT}"), "zip", f"{scratch}/index"))
