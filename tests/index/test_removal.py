import hashlib

import pytest

from lshdedup import Page
from tests.changes.site import html
from tests.index.pages import files, finds_itself, like, sql, text, texts


def test_add_replace_remove(index, cli):
    assert [row.change for row in index.add(Page("a", text=text(1)))] == ["new"]
    assert [(row.change, row.regions) for row in index.add(Page("a", text=text(2)))] == [("content", ["main"])]
    assert (like(index, text(1)), like(index, text(2))) == ([], ["a"])

    run = cli("remove", "index", "a", "b", "--json")
    assert run.rows == [{"id": "a", "removed": True, "versions": 2}, {"id": "b", "removed": False, "versions": 0}]
    assert run.status == 1 and "b: the index has no page with this id" in run.err
    assert like(index, text(2)) == []
    assert sql("SELECT * FROM versions") == []
    assert [row.change for row in index.add(Page("a", text=text(2)))] == ["new"]


def test_a_duplicate_takes_a_removed_canonicals_place(index):
    index.add([Page(id, text=text(1, shift)) for shift, id in enumerate("abc")])
    assert [(row.status, row.canonical) for row in index.clusters()] == [("canonical", None), *[("duplicate", "a")] * 2]
    index.remove("a")
    assert sql("SELECT * FROM duplicates") == []
    assert [(row.id, row.canonical) for row in index.clusters()] == [("b", None), ("c", "b")]


def test_a_shared_region_outlives_one_of_its_pages(index):
    index.add([Page("a", html=html(1)), Page("b", html=html(1))], keep_text=True)
    before = index.pages("b")["b"]
    index.remove("a", purge=True)
    after = index.pages("b")["b"]
    assert after.fingerprint == before.fingerprint
    assert [region.text for region in after.regions.values()] == [region.text for region in before.regions.values()]


@pytest.mark.parametrize("removed_before", [False, True])
def test_purge_leaves_no_trace(index, cli, removed_before):
    id = "https://quokka.example/wombat"
    bodies = [html(n, title="Axolotl", extra=f"<p>The numbat{n} lives by the old bridge.</p>") for n in (1, 2)]
    index.add(texts(range(200)), workers=1)
    traces = [b"quokka", b"wombat", b"Axolotl", b"numbat", hashlib.md5(id.encode()).digest()[8:]]
    for body in bodies:
        index.add(Page(id, html=body), keep_text=True)
        main = index.pages(id)[id].regions["main"]
        traces += [hashlib.sha256(body.encode()).digest(), main.digest, main.values.tobytes()]
    index.add(Page(id, text=text(0), at="no time"))  # a failed visit is recorded too
    index.ledger.claim(Page("post", text=text(1)), owner="blog")
    index.clusters(prefer=id)
    assert all(trace in b"".join(files("index").values()) for trace in traces)

    if removed_before:
        index.remove(id)
    assert cli("remove", "index", id, "--purge").status == removed_before
    left = b"".join(files("index").values())
    assert [trace for trace in traces if trace in left] == []
    assert finds_itself(index, range(200))
    assert not index.ledger.claim(Page("again", text=text(1)), owner="blog")
    assert sql("SELECT count(*) FROM pages") == [(200,)]
