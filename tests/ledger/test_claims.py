import hashlib
from types import SimpleNamespace

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lshdedup import Index, LshdedupError, Page, fingerprint
from lshdedup.index.migration import normalise_again
from lshdedup.ledger.bodies import read_post
from tests.texts import W, jaccard

BODY = "# Café\n\n    run()\n"


def sha(text):
    return hashlib.sha256(text.encode()).hexdigest()


def post(text):
    return SimpleNamespace(**read_post(Page("post", text=text))[0])


@pytest.fixture
def ledger(tmp_path):
    return Index(tmp_path / "index").ledger


@pytest.mark.parametrize(
    "saved",
    [
        BODY.encode(),
        BODY.encode("utf-8-sig"),
        BODY.encode("utf-16"),
        "\ufeff" + BODY,
        BODY.replace("\n", "\r\n").encode(),
        BODY.replace("\n", "\r").encode(),
        BODY.rstrip("\n"),
        BODY + "\n\r\n\n",
        "---\ntitle: One\n---\n" + BODY,
        "\ufeff---\r\ntitle: Two\r\ntags: [a]\r\n---\r\n\r\n  \r\n" + BODY,
    ],
)
def test_the_ways_of_saving_a_body_share_its_hash(saved):
    assert post(saved).body_sha256 == sha(BODY)


@pytest.mark.parametrize(
    "body",
    [
        "run()\n",
        "    run()\n",
        "Run()\n",
        "run() \n",
        "\nrun()\n",
        "run()\n \n",
        "Cafe\u0301\n",
        "a\ufeffb\u2028c\x0cd\n",
        "---\nA rule, some prose and another rule\n---\nrun()\n",
        "---\n- a list\n---\nrun()\n",
        "---\ntitle: never closed\nrun()\n",
        "Intro\n---\ntitle: not at the start\n---\n",
    ],
)
def test_everything_else_counts(body):
    assert post(body).body_sha256 == sha(body)


@settings(max_examples=200)
@given(st.text("ab \t\r\n\ufeffé"))
def test_the_hash_follows_the_three_rules(text):
    lines = text.removeprefix("\ufeff").replace("\r\n", "\r").replace("\n", "\r").split("\r")
    while lines and not lines[-1]:
        lines.pop()
    assert post(text.encode()).body_sha256 == sha("\n".join(lines) + "\n")


@pytest.mark.parametrize(
    ("front", "fields"),
    [
        ("title: 1.10\ntags: [a, 2]\nauthor: no\ndate: 2026-02-30", ("1.10", ["a", "2"], "no", "2026-02-30")),
        ("Title: T\nTags: a, b c\nauthor: [x, {name: y}]", ("T", ["a", "b c"], "x, y", None)),
        ("title:\ntags:\nlayout: post", (None, [], None, None)),
        ('title: "\\ud83d"', ("?", [], None, None)),
    ],
)
def test_front_matter_is_kept_as_written(front, fields):
    read = post(f"---\n{front}\n---\nx")
    assert (read.title, read.tags, read.author, read.date) == fields


@pytest.mark.parametrize("body", ["---\na: b\n---\nx\n", "\nx\n", "\ufeffx\n", "\n"])
def test_a_stored_body_is_not_cut_twice(body):
    assert normalise_again(body) == body


def test_a_new_title_and_owner_hide_no_duplicate(ledger):
    first = ledger.claim(Page("a", text="---\ntitle: One\n---\n" + BODY), owner="blog")
    assert (first.accepted, first.state, first.title, first.normalization) == (True, "queued", "One", 1)
    assert first.body_sha256 == fingerprint(Page("a", text=BODY))[0].body_sha256
    ledger.set("a", "submitted")
    second = ledger.claim(Page("b", text="---\ntitle: Two\n---\n" + BODY), owner="news")
    assert not second
    assert (second.id, second.owner, second.state, second.title) == ("a", "blog", "submitted", "One")
    assert [entry.id for entry in ledger.list()] == ["a"]


def test_a_new_body_frees_the_old_one_and_cannot_take_another(ledger):
    ledger.claim(Page("a", text="one"), owner="blog")
    assert not ledger.claim(Page("a", text="two"), owner="news")
    assert ledger.claim(Page("a", text="two"), owner="blog")
    assert ledger.claim(Page("b", text="one"), owner="blog")
    assert ledger.claim(Page("a", text="one"), owner="blog").id == "b"
    assert [(entry.id, entry.body_sha256) for entry in ledger.list()] == [("a", sha("two\n")), ("b", sha("one\n"))]


def test_near_duplicates_are_reported_and_refused_only_on_request(ledger):
    texts = {"near": W("w", 5, 205), "nearer": W("w", 1, 201), "far": W("w", 40, 240), "wordless": "..."}
    for id, text in texts.items():
        ledger.claim(Page(id, text=text), owner="blog")
    new = Page("new", text=W("w", 0, 200))
    refused = ledger.claim(new, owner="news", refuse_similar=True)
    assert (refused.accepted, refused.id) == (False, "nearer")
    accepted = ledger.claim(new, owner="news")
    assert accepted.accepted
    assert accepted.similar == refused.similar
    assert [(e.id, e.similarity) for e in accepted.similar] == [
        (id, jaccard(new.text, texts[id])) for id in ("nearer", "near")
    ]
    edit = ledger.claim(Page("new", text=W("w", 0, 201)), owner="news", threshold=0.6)
    assert [entry.id for entry in edit.similar] == ["nearer", "near", "far"]
    assert ledger.claim(Page("dots", text="!!!"), owner="news", refuse_similar=True)


def test_the_database_itself_refuses_a_second_holder(ledger, tmp_path):
    ledger.claim(Page("a", text=BODY), owner="blog")
    with duckdb.connect(tmp_path / "index/index.duckdb") as db:
        assert db.execute("SELECT body FROM ledger_entries").fetchall() == [(BODY,)]
        with pytest.raises(duckdb.ConstraintException):
            db.execute("INSERT INTO ledger_entries SELECT * REPLACE ('b' AS id) FROM ledger_entries")


@pytest.mark.parametrize(
    ("request_", "message"),
    [
        (lambda ledger: ledger.claim("missing.md", "a", "blog"), "missing.md"),
        (lambda ledger: ledger.claim(Page("a", text=b"\x89PNG\0\0"), owner="blog"), "not text"),
        (lambda ledger: ledger.claim(Page("a", text="x".encode("utf-16-le")), owner="blog"), "NUL"),
        (lambda ledger: ledger.claim(Page("a", text="x"), owner="blog", against="nowhere"), "no index at nowhere"),
        (lambda ledger: ledger.claim(Page("a", text="x"), owner=" "), "owner"),
        (lambda ledger: ledger.claim(Page("a", text="x"), "\udcff", "blog"), "id"),
        (lambda ledger: ledger.set("a", "posted"), "not a state"),
        (lambda ledger: ledger.set("a", "draft"), "no index"),
        (lambda ledger: ledger.list(), "no index"),
    ],
)
def test_a_senseless_request_raises_and_makes_nothing(ledger, tmp_path, request_, message):
    with pytest.raises(LshdedupError, match=message):
        request_(ledger)
    assert not (tmp_path / "index").exists()


def test_the_commands(cli, tmp_path):
    index, file = tmp_path / "index", tmp_path / "post"
    file.write_text('---\ntitle: "It\'s \\e[31m red"\n---\n' + BODY)
    first = cli("ledger", "claim", index, file, "--id", "a'; --", "--owner", "blog", "--json")
    assert first.status == 0
    assert {"id": "a'; --", "accepted": True, "similar": [], "body_sha256": sha(BODY)}.items() <= first.rows[0].items()
    second = cli("ledger", "claim", index, "-", "--id", "b", "--owner", "news", stdin=BODY.encode())
    assert (second.status, second.out) == (3, "Refused: a'; -- (blog, queued) holds the same body.\n")
    assert cli("ledger", "set", index, "a'; --", "submitted", "--from", "draft").status == 3
    assert cli("ledger", "set", index, "b", "submitted").status == 2
    assert "It's \\x1b[31m red" in cli("ledger", "list", index).out
    assert len(cli("ledger", "list", index, "--state", "queued", "--owner", "blog", "--json").rows) == 1
    assert cli("ledger", "list", index, "--owner", "news", "--json").rows == []
    assert cli("ledger", "list", index, "--state", "draft", "--json").rows == []


def test_an_encoding_is_never_guessed(ledger):
    assert ledger.claim(Page("first", text="Price: £5 or €6".encode()), owner="blog")
    with pytest.raises(LshdedupError, match="at byte 8; save the file as UTF-8"):
        ledger.claim(Page("second", text="Price: £5 or €6".encode("cp1252")), owner="blog")
    assert [entry.id for entry in ledger.list()] == ["first"]


def test_a_body_is_given_as_a_path_or_a_page(ledger):
    with pytest.raises(LshdedupError, match="a path or a Page"):
        ledger.claim(None, "id", "blog")
