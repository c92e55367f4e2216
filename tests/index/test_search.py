import random
import shutil

import pytest

from lshdedup import Index, Limits, LshdedupError, Page, dedup
from tests.changes.site import NEW_FRAME, html
from tests.index.pages import dump, finds_itself, like, sql, text, texts
from tests.texts import W, jaccard

SHIFTS = (0, 2, 5, 15, 22, 50)  # 1, 0.96, 0.90, 0.73, 0.63 and 0.32 alike


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    """Band tables of three sizes."""
    pages = [Page(f"{number}+{shift}", text=text(number, shift)) for number in range(150) for shift in SHIFTS]
    random.Random(0).shuffle(pages)
    index = Index(tmp_path_factory.mktemp("families") / "index")
    for part in (pages[:700], pages[700:880], pages[880:]):
        index.add(part, workers=1)
    assert len(list(index.path.glob("search/bands-*"))) == 3
    return index, {page.id: page.text for page in pages}


@pytest.mark.parametrize("threshold", [0.5, 0.6, 0.8, 0.9, 1])
@pytest.mark.parametrize("batched", [False, True])
def test_any_threshold_finds_what_brute_force_does(families, threshold, batched):
    index, stored = families
    queries = [Page(str(number), text=text(number)) for number in range(150)]
    search = (queries,) if batched else queries
    matches = [match for each in search for match in index.similar(each, threshold=threshold, workers=1)]
    found = {(match.query, match.id): match.similarity for match in matches}
    assert len(found) == len(matches)
    assert min(found.values()) >= threshold
    margin = 0.07 if threshold < 1 else 0
    truth = {(str(n), f"{n}+{shift}"): jaccard(text(n), text(n, shift)) for n in range(150) for shift in SHIFTS}
    wanted = {pair for pair, similarity in truth.items() if similarity >= threshold + margin}
    assert len(wanted - found.keys()) <= len(wanted) // 100
    for (query, id), similarity in found.items():
        assert similarity == pytest.approx(jaccard(text(query), stored[id]), abs=0.16 if threshold < 1 else 0)


def test_best_first_and_top(families):
    index, _ = families
    assert like(index, text(7), threshold=0.5)[0] == "7+0"
    scores = [match.similarity for match in index.similar(Page("query", text=text(7)), threshold=0.5)]
    assert scores == sorted(scores, reverse=True) and len(scores) == 5
    assert like(index, text(7), threshold=0.5, top=2) == like(index, text(7), threshold=0.5)[:2]


def test_by_id_leaves_out_the_page_itself(families):
    index, stored = families
    for id in stored:  # from both band tables, and from neither
        others = [other for other in like(index, stored[id]) if other != id]
        assert [match.id for match in index.similar(id=id)] == others


def test_a_crowd_of_copies_is_listed_whole(index):
    index.add([Page(f"copy{number}", text=text(0)) for number in range(300)], workers=1)
    assert like(index, text(0)) == [f"copy{number}" for number in range(300)]
    assert [match.id for match in index.similar(id="copy0", top=2)] == ["copy1", "copy2"]


@pytest.mark.parametrize(
    "query",
    [
        "yes",
        "",
        " \n",
        "?!",
        "Ｆｕｌｌ ｗｉｄｔｈ cafe\u0301 " * 9,
        "ﷺ" * 200,
        "今天的天气很好" * 20,
        "a lone \ud800 surrogate",
        f"\ufeff---\r\ntitle: Notes\r\n---\r\n{text(1)}",
        text(2).encode("utf-16"),
    ],
    ids=lambda query: ascii(query)[:16],
)
def test_one_text_is_read_as_in_a_batch(index, query):
    page = Page("query", text=query)
    index.add([Page("same", text=query), Page("blank", text="?!")])
    assert index.similar(page) == index.similar([page])
    expected = [("same", 1.0)] if query.strip() not in ("", "?!") else []
    assert [(match.id, match.similarity) for match in index.similar(page)] == expected


def test_every_kind_of_query_gives_the_same_rows(index, cli, tmp_path):
    index.add([Page("a", html=html(1)), Page("b", html=html(1, **NEW_FRAME)), Page("c", html=html(2))])
    (tmp_path / "a.html").write_text(html(1))
    rows = cli("similar", "index", "a.html", "--json").rows
    assert [(row["query"], row["id"], row["similarity"]) for row in rows] == [("a.html", "a", 1), ("a.html", "b", 1)]
    assert rows[1]["regions"] == {"header": 0, "nav": 0, "main": 1, "aside": 1, "footer": 0}
    assert index.similar(Page("a.html", html=html(1))).to_arrow().to_pylist() == rows
    assert cli("similar", "index", "--id", "a", "--json").rows == [rows[1] | {"query": "a"}]
    assert "Like a.html" in cli("similar", "index", "a.html").out
    assert "No page's main" in cli("similar", "index", "--id", "c").out


def test_a_footer_finds_the_sites_that_share_a_template(index, cli):
    index.add([Page(f"old{n}", html=html(n)) for n in range(3)] + [Page("new", html=html(0, **NEW_FRAME)), *texts([0])])
    rows = cli("similar", "index", "--id", "old0", "--region", "footer", "--json").rows
    assert [(row["id"], row["similarity"]) for row in rows] == [("old1", 1), ("old2", 1)]
    assert all(row["regions"]["main"] < 0.1 for row in rows)
    many = index.similar([Page(str(n), html=html(n, **NEW_FRAME)) for n in range(70)], region="footer")
    assert [(match.query, match.id) for match in many] == [(str(n), "new") for n in range(70)]
    assert not index.similar(id="p0", region="footer")
    assert not like(index, text(0), region="footer")


def gallery(title, picture, words):
    frame = f"<header>{W('h', 0, 9)}</header><nav><a href=/>Home</a></nav>{{}}<footer>{W('f', 0, 900)}</footer>"
    return f"<title>{title}</title>" + frame.format(f"<main><img src=/{picture}.jpg><p>{W('c', 0, words)}</p></main>")


def test_galleries_match_where_dedup_drops_them(index):
    shown = {"a": ("Rome", 1), "copy": ("Rome", 1), "other title": ("Oslo", 2), "other picture": ("Rome", 3)}
    pages = [Page(id, html=gallery(*each, 3)) for id, each in shown.items()]
    assert [row.id for row in dedup(pages, keep="first", workers=1) if row.status == "duplicate"] == ["copy"]
    index.add(pages, workers=1)
    assert [match.id for match in index.similar(pages[0])] == ["a", "copy"]
    assert [match.id for match in index.similar(id="a")] == ["copy"]
    assert [match.id for match in index.similar(id="other picture")] == []

    sql("UPDATE store.versions SET details = NULL, guard = xor(guard, 6::UBIGINT)")  # as format 1 left them
    shutil.rmtree("index/search")
    assert [match.id for match in index.similar(pages[2])] == ["other title"]
    assert [match.id for match in index.similar(id="a")] == ["copy"]


@pytest.mark.parametrize(("words", "like_a"), [(40, ["copy"]), (300, ["copy", "other picture"])])
def test_other_pictures_outweigh_a_short_text(index, words, like_a):
    shown = {"a": 1, "copy": 1, "other picture": 2}
    pages = [Page(id, html=gallery("Rome", each, words).replace(W("f", 5, 900), "")) for id, each in shown.items()]
    assert [row.id for row in dedup(pages, keep="first", workers=1) if row.status == "duplicate"] == like_a
    index.add(pages, workers=1)
    assert [match.id for match in index.similar(id="a")] == like_a
    assert [match.id for match in index.similar(pages[0])] == ["a", *like_a]


def test_a_shared_caption_does_not_outweigh_the_titles(index):
    pages = [Page(title, html=gallery(title, title, 20).replace(W("f", 5, 900), "")) for title in ("Rome", "Oslo")]
    index.add(pages, workers=1)
    assert dedup(pages, workers=1).summary.dropped == len(index.similar(id="Rome")) == 0


def test_a_guessed_main_still_finds_its_edits_and_its_text(index):
    page = gallery("Rome", 1, 0)  # with no words in <main>, the whole page is taken
    others = [Page("other title", html=gallery("Oslo", 2, 0)), Page("other picture", html=gallery("Rome", 3, 0))]
    index.add([Page("a", html=page), Page("recrawl", html=page.replace("f899", "today")), *others], keep_text=True)
    assert [match.id for match in index.similar(id="a")] == ["recrawl"]
    assert like(index, index.pages("a")["a"].regions["main"].text)[0] == "a"


def test_threshold_1_wants_every_word(index):
    long = W("w", 0, 2000)
    index.add([Page("copy", text=long.upper()), Page("edited", text=long.replace("w1000 ", "other "))])
    assert like(index, long, threshold=1) == ["copy"]


def test_band_tables_are_sorted_in_pieces(index, monkeypatch):
    monkeypatch.setattr("lshdedup.index.search.bands.PIECE", 1000)
    index.add(texts(range(300)), workers=1)
    assert finds_itself(index, range(300))
    assert [match.id for match in index.similar(texts(range(300)), threshold=0.5)] == [f"p{n}" for n in range(300)]


def test_an_unreadable_query_is_named_and_the_rest_are_answered(index, cli, tmp_path):
    index.add(texts(range(2)))
    dump("queries.jsonl", texts(range(2)))
    lines = (tmp_path / "queries.jsonl").read_text().splitlines()
    (tmp_path / "queries.jsonl").write_text(f"{lines[0]}\n{{broken\n{lines[1]}\n")
    run = cli("similar", "index", "queries.jsonl", "--json")
    assert (run.status, [row["id"] for row in run.rows]) == (1, ["p0", "p1"])
    assert "queries.jsonl" in run.err
    [failure] = index.similar(Page("long", text=text(0)), limits=Limits(page_bytes=10)).failures
    assert failure.id == "long" and "--page-bytes" in failure.reason


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either"),
        ({"id": "p0", "inputs": "a.html"}, "not both"),
        ({"id": "missing"}, "no current page"),
        ({"id": "p0", "threshold": -0.1}, "from 0 to 1"),
        ({"id": "p0", "region": "body"}, "not a region"),
        ({"id": "p0", "top": 0}, "1 or more"),
        ({"inputs": "some words"}, "does not exist"),
    ],
)
def test_bad_requests_are_explained(families, options, message):
    with pytest.raises(LshdedupError, match=message):
        families[0].similar(**options)
