import csv
import hashlib
import json
from datetime import datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from lshdedup import Index, Page, dedup
from tests.changes.site import day, html, page, url
from tests.index.pages import dump, files, like, sql, text, texts
from tests.sources.dumps import response
from tests.texts import W

SAMPLE = Path(__file__).parents[2] / "data" / "sample"


def dropped(rows):
    return {row.id: row.canonical for row in rows if row.status == "duplicate"}


@pytest.mark.parametrize("options", [{}, {"threshold": 0.6, "keep": "first"}, {"keep": "longest", "prefer": "c1?"}])
def test_clusters_are_those_of_dedup(index, options):
    chain = [Page(f"c{n}", text=W("c", 15 * n, 15 * n + 204 + n % 3)) for n in range(15)]
    inputs = [SAMPLE, dump("texts.jsonl", [*chain, *texts(range(5)), Page("blank", text="?")])]
    index.add(inputs)
    assert dropped(index.clusters(**options))
    assert index.clusters(**options) == dedup(inputs, page_only=True, **options)


@pytest.mark.parametrize("stored", ["evidence", "text and evidence", "text"])
def test_clusters_and_against_are_exact_where_the_index_can_be(index, stored):
    def post(id, title, last):
        return Page(id, html=f"<title>{title}</title><nav>Home</nav><main><h1>{title}</h1><p>{text(7)}<p>{last}</main>")

    near = [Page(f"n{n}", text=W(f"n{n // 2}x", 23 * (n % 2), 23 * (n % 2) + 204)) for n in range(20)]  # 0.794 alike
    signs = [Page(sign, text=f"{text(5)} {sign}5 {text(6)}") for sign in "+-"]
    posts = [post("cook", "A cook is wanted", W("a", 0, 6)), post("clerk", "Our office needs a clerk", W("b", 0, 6))]
    pages = [*near, *signs, *posts, Page("a", text=text(1)), Page("b", text=text(1, 2))]
    if stored == "evidence":
        dedup(pages, index="index")
    else:
        index.add(pages, keep_text=True)
    if stored == "text":
        sql("DELETE FROM store.evidence")  # as in format 1
    rows = index.clusters()
    assert rows == dedup(pages, page_only=True)
    assert [(row.id, row.similarity, row.verified) for row in rows if row.canonical] == [("b", 94 / 98, "exact")]
    index.remove(page.id for page in pages[1::2])
    [twin] = [row for row in dedup(pages[1::2], against="index") if row.canonical]
    assert (twin.id, twin.similarity, twin.verified) == ("b", 94 / 98, "exact")


def test_a_new_threshold_needs_no_pages(index):
    dump("texts.jsonl", [Page("a", text=text(1)), Page("b", text=text(1, 19))])  # 0.67 alike
    index.add("texts.jsonl")
    Path("texts.jsonl").unlink()
    assert [dropped(index.clusters(threshold=threshold)) for threshold in (0.8, 0.5)] == [{}, {"b": "a"}]


def test_an_index_without_pages(index, cli):
    assert not index.add([])
    assert (index.clusters(), like(index, text(0)), index.info().pages) == ([], [], 0)
    assert cli("clusters", "index").status == 0
    assert dropped(dedup(texts(range(2)), against="index")) == {}


def test_out_writes_each_format(index, cli):
    index.add([Page("a", text=text(1)), Page('b, "two"', text=text(1, 1)), *texts([2])])
    rows = cli("clusters", "index", "--json", "--out", "rows.parquet").rows
    assert [row["status"] for row in rows] == ["canonical", "duplicate", "unique"]
    assert pq.read_table("rows.parquet").to_pylist() == rows
    index.clusters(out="rows.jsonl")
    assert list(map(json.loads, Path("rows.jsonl").read_text().splitlines())) == rows
    index.clusters(out="rows.csv")
    shown = [{name: "" if value is None else str(value) for name, value in row.items()} for row in rows]
    assert list(csv.DictReader(Path("rows.csv").read_text().splitlines())) == shown
    run = cli("clusters", "index", "--out", "rows.xlsx")
    assert run.status == 2 and ".parquet, .csv or .jsonl" in run.err


def test_the_views(index, cli):
    head = '<meta name=description content="About"><meta name=robots content=noindex><link rel=canonical href="/c">'
    index.add([page(1, day(1)), page(2, day(1), body=f"<p>{text(2)}</p>")], keep_text=True)
    index.add([page(1, day(2), title="Later", head=head), Page("copy", html=html(1, title="Later"), at=day(2))])
    index.add(page(1, day(3), title="Later", head=head))
    march = [datetime(2026, 3, number) for number in (1, 2, 3)]
    columns = "version, latest, change, first_seen, last_seen, title, description, robots, canonical_url"
    assert sql(f"SELECT {columns} FROM versions WHERE id = '{url(1)}' ORDER BY version") == [
        (1, False, "new", march[0], march[0], "Notes", "", "", ""),
        (2, True, "metadata", march[1], march[2], "Later", "About", "noindex", "https://gazette.example/c"),
    ]
    [(site, words, sha256, kept)] = sql(f"SELECT site, words, sha256, text FROM pages WHERE id = '{url(2)}'")
    assert (site, words, kept) == ("gazette.example", 104, f"Notes from the town\n{text(2)}")
    assert sha256 == hashlib.sha256(html(2, body=f"<p>{text(2)}</p>").encode()).hexdigest()
    [info] = cli("info", "index", "--json").rows
    assert (info["pages"], info["versions"], info["format"]) == (3, 4, 2)
    assert info["bytes"] == sum(map(len, files("index").values()))

    assert sql("SELECT * FROM duplicates") == []
    index.clusters(threshold=0.9)
    assert sql("SELECT * FROM duplicates") == [(url(1), "copy", 1, 0.9, "best", False)]
    index.add(page(1, day(4), title="Later", head=head))
    assert sql("SELECT stale FROM duplicates") == [(False,)]
    index.add(texts([9]))
    assert sql("SELECT stale FROM duplicates") == [(True,)]


def test_unchanged_pages_are_not_parsed(index, monkeypatch):
    index.add(SAMPLE)
    monkeypatch.setattr("lshdedup.sketches.workers._sketch", None)
    monkeypatch.setattr("lshdedup.sketches.pages.sketch_records", None)
    assert index.add(SAMPLE).counts == {"unchanged": index.info().versions}


def test_dedup_fills_an_index_as_add_does(index):
    inputs = [SAMPLE, dump("texts.jsonl", [*texts(range(3)), Page("p0", text=text(9))])]
    Index("added").add(inputs)
    query = "SELECT * EXCLUDE (first_seen, last_seen) FROM versions ORDER BY id, version"
    for _ in range(2):
        assert dedup(inputs, index="index") == dedup(inputs)
        assert sql(query) == sql(query, "added")
    assert like(index, text(9)) == ["p0"]
    assert not (index.path / "resume").exists()


def test_against_drops_what_the_index_keeps(index, cli):
    chain = [Page(id, text=W("c", start, start + 204)) for id, start in (("a", 0), ("b", 14), ("c", 28))]
    index.add([*chain[:2], *texts([1])])
    dump("new.jsonl", [Page("twin", text=text(1, 1)), chain[2], *texts([2])])
    before = sql("SELECT * FROM versions")
    twin, beyond, fresh = cli("dedup", "new.jsonl", "--against", "index", "--json").rows
    assert (twin["status"], twin["canonical"], twin["verified"]) == ("duplicate", "p1", "exact")
    assert (beyond["status"], fresh["status"]) == ("unique", "unique")  # c is like b alone, which is a duplicate
    assert sql("SELECT * FROM versions") == before


def test_shards_against_an_index_that_holds_them(index):
    shards = [dump(f"{name}.jsonl", [Page(f"{name}{n}", text=text(n)) for n in range(3)]) for name in "ab"]
    index.add([*shards, dump("c.jsonl", texts(range(3, 6)))])
    assert dropped(dedup("c.jsonl", against="index")) == {}
    assert dropped(dedup(Path("c.jsonl").absolute(), against="index")) == {}
    assert dropped(dedup("a.jsonl", against="index")) == {}
    assert dropped(dedup("b.jsonl", against="index")) == {f"b{n}": f"a{n}" for n in range(3)}


def test_a_moved_shard_is_no_copy_of_itself(index):
    index.add(dump("shard.jsonl", texts(range(3))))
    assert len(dropped(dedup(dump("other.jsonl", texts(range(3))), against="index"))) == 3
    Path("shard.jsonl").rename("moved.jsonl")
    assert dropped(dedup("moved.jsonl", against="index")) == {}


def test_shard_after_shard_keeps_the_first_of_each(index):
    for name, numbers, expected in (("z", [0, 1], {}), ("a", [1, 2], {"a1": "z1"}), ("z", [0, 1], {})):
        shard = dump(f"{name}.jsonl", [Page(f"{name}{n}", text=text(n)) for n in numbers])
        assert dropped(dedup(shard, index="index", against="index")) == expected


@pytest.mark.parametrize("command", ["add index crawl.warc", "dedup crawl.warc --index index"])
def test_an_archive_gives_one_history_however_often_it_is_read(index, cli, command):
    visits = [(1, html(1), 200), (2, html(2), 200), (3, "Not found", 404)]
    records = [response(url(1), body.encode(), date=day(number), status=status) for number, body, status in visits]
    Path("crawl.warc").write_bytes(b"".join(records))
    for number in range(2):
        assert cli(*command.split()).status == 0
        assert [version.change for version in index.history(url(1))] == ["gone", "content", "new"]
        assert not index.similar(Page("query", html=html(2)))
        index.add(texts([number]))
