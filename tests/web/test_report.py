"""What a report holds, held against exact similarities and against runs at other thresholds."""

import gzip
import json
import random
from pathlib import Path

import pytest

from lshdedup import Index, Page, dedup
from lshdedup.web import report as reports
from lshdedup.web import survey
from tests.sources.dumps import response
from tests.texts import W, jaccard
from tests.web.corpus import ABRIDGED, COPY, LONER, MAINS, POST, PRINT, SHORTENED, STORY, data_of, marked, write_rows


def pair_for(data, id):
    return next(pair for pair in data["pairs"].values() if pair["b"]["id"] == id)


def twins(count, seed=0):
    """Pairs of texts, from 0.45 alike to the same."""
    lots = random.Random(seed)
    for number in range(count):
        yield Page(f"kept/{number}", text=W(f"w{number}x", 0, 104))
        yield Page(f"twin/{number}", text=W(f"w{number}x", 0, lots.randint(49, 104)))


def test_report_of_a_run(cli, crawl, config, tmp_path):
    assert cli("dedup", crawl, "--config", config, "--report", tmp_path / "r.html").status == 0
    data = data_of(tmp_path / "r.html")
    sizes = {row["url"]: len(row["html"]) for row in map(json.loads, crawl.read_text().splitlines())}
    totals = data["overview"]["totals"]
    assert (totals["pages"], totals["duplicate"], totals["clusters"]) == (8, 3, 2)
    assert (totals["bytes"], totals["saved"]) == (sum(sizes.values()), sizes[PRINT] + sizes[COPY] + sizes[SHORTENED])
    sites = {site["site"]: (site["pages"], site["duplicates"]) for site in data["overview"]["sites"]}
    assert sites == {"blog.example": (5, 1), "news.example": (2, 1), "mirror.example": (1, 1)}
    clusters = {each["canonical"]["id"]: [member["id"] for member in each["members"]] for each in data["clusters"]}
    assert clusters == {STORY: [COPY, PRINT], POST: [SHORTENED]}
    for pair in data["pairs"].values():
        assert pair["similarity"] == pytest.approx(jaccard(MAINS[pair["a"]["id"]], MAINS[pair["b"]["id"]]))
    assert (marked(pair_for(data, COPY), "removed"), marked(pair_for(data, COPY), "added")) == (["a100"], ["edited"])
    assert pair_for(data, ABRIDGED)["similarity"] == pytest.approx(0.65)  # an example from below the line
    assert (data.get("changes"), data["left_out"]) == (None, [])


def test_report_of_an_index_has_its_history(cli, index, tmp_path):
    run = cli("report", index.path, "--out", tmp_path / "r.html", "--json")
    assert (run.status, run.rows) == (0, [{"report": str(tmp_path / "r.html")}])
    data = data_of(tmp_path / "r.html")
    assert marked(pair_for(data, COPY), "added") == ["edited"]
    assert [data["changes"]["changes"][0][field] for field in ("id", "change")] == [LONER, "content"]
    assert len(data["changes"]["sites"]) == 3


@pytest.mark.parametrize(
    ("keep_text", "damage", "why"),
    [
        (False, lambda file: None, None),
        (True, lambda file: file.unlink(), None),
        (False, lambda file: file.unlink(), "no longer there"),
        (False, lambda file: file.write_text("secret " * 204), "has changed"),
    ],
)
def test_text_is_kept_or_checked_or_said_to_be_missing(tmp_path, keep_text, damage, why):
    files = [tmp_path / "a.txt", tmp_path / "b.txt"]
    for file, id in zip(files, (STORY, COPY), strict=True):
        file.write_text(MAINS[id])
    index = Index(tmp_path / "index")
    index.add(files, keep_text=keep_text)
    damage(files[1])
    index.report(tmp_path / "r.html")
    [pair] = data_of(tmp_path / "r.html")["pairs"].values()
    if why:
        assert why in pair["b"]["missing"] and pair["diff"] is None and not pair["exact"]
        assert pair["similarity"] == pytest.approx(jaccard(MAINS[STORY], MAINS[COPY]), abs=0.06)
        assert "secret" not in str(data_of(tmp_path / "r.html"))
    else:
        assert marked(pair, "added") == ["edited"]


def test_standard_input_has_diffs_too(cli, crawl, tmp_path):
    assert cli("dedup", "-", "--report", tmp_path / "r.html", stdin=crawl.read_bytes()).status == 0
    assert marked(pair_for(data_of(tmp_path / "r.html"), COPY), "added") == ["edited"]


def test_a_canonical_in_another_index_is_shown(index, tmp_path):
    shard = write_rows(tmp_path / "shard.jsonl", [{"id": "new", "text": f"{MAINS[POST]} more"}])
    dedup(shard, against=index.path, report=tmp_path / "r.html")
    pair = pair_for(data_of(tmp_path / "r.html"), "new")
    assert (pair["a"]["id"], marked(pair, "added")) == (POST, ["more"])


def test_kept_text_beside_a_page_from_its_source_differs_only_where_it_does(config, tmp_path):
    def product(name):
        return Page(name, html=f"<title>Shop</title><main><h1>{name} kettle</h1><p>{W('terms', 0, 200)}</main>")

    Index(tmp_path / "index").add(product("Copper"), keep_text=True, config=config, workers=1)
    dedup([product("Steel")], against=tmp_path / "index", report=tmp_path / "r.html", workers=1)
    [pair] = data_of(tmp_path / "r.html")["pairs"].values()
    grounds = {"diff": [piece for pieces in pair["grounds"].values() for piece in pieces]}
    assert (marked(grounds, "removed"), marked(grounds, "added")) == (["Copper"], ["Steel"])


def test_the_versions_that_earlier_shards_kept_are_shown(tmp_path):
    options = {"index": tmp_path / "shards", "against": tmp_path / "shards"}
    dedup(write_rows(tmp_path / "1.jsonl", [{"id": "page", "text": W(name, 0, 99)} for name in "ab"]), **options)
    again = write_rows(tmp_path / "2.jsonl", [{"id": "page", "text": f"{W(name, 0, 99)} {name}"} for name in "ab"])
    dedup(again, report=tmp_path / "r.html", **options)
    pairs = data_of(tmp_path / "r.html")["pairs"].values()
    assert {pair["a"]["record"]: marked(pair, "added") for pair in pairs} == {1: ["a"], 2: ["b"]}


def test_repeated_ids_keep_their_own_texts(tmp_path):
    rows = [{"id": "same", "text": f"{W('a', 0, 99)} {word}"} for word in ("one", "two", "three")]
    dedup(write_rows(tmp_path / "rows.jsonl", rows), keep="first", report=tmp_path / "r.html")
    pairs = data_of(tmp_path / "r.html")["pairs"].values()
    assert {pair["b"]["record"]: marked(pair, "added") for pair in pairs} == {2: ["two"], 3: ["three"]}


@pytest.mark.parametrize("texts", [[], [""], ["one page"]])
def test_nothing_to_show(tmp_path, texts):
    dedup([Page("a", text=text) for text in texts], report=tmp_path / "r.html")
    data = data_of(tmp_path / "r.html")
    assert (data["overview"]["totals"]["pages"], data["clusters"]) == (len(texts), [])
    assert {step["dropped"] for step in data["thresholds"]["steps"]} == {0}


def test_the_slider_counts_what_a_run_would_drop(tmp_path):
    """In a chain, pages that a higher threshold lets back in become canonicals for each other."""
    pages = [Page(f"{i:02}", text=W("c", 6 * i, 6 * i + 204)) for i in range(30)]
    dedup(pages, report=tmp_path / "r.html")
    for step in data_of(tmp_path / "r.html")["thresholds"]["steps"][3::7]:
        dropped = sum(row.status == "duplicate" for row in dedup(pages, threshold=step["threshold"]))
        assert (step["dropped"], step["estimated"]) == (dropped, False)


def test_an_interpolated_slider_is_close_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "STRIDES", {})
    pages = list(twins(1500))
    dedup(pages, report=tmp_path / "r.html", workers=1)
    curve = data_of(tmp_path / "r.html")["thresholds"]
    similarities = [jaccard(a.text, b.text) for a, b in zip(pages[::2], pages[1::2], strict=True)]
    for step in curve["steps"]:
        assert step["dropped"] == pytest.approx(sum(each >= step["threshold"] for each in similarities), abs=15)
        assert step["estimated"] == (step["threshold"] not in (0.5, 0.8, 1))
    assert "between two" in curve["method"]


def test_a_full_report_stays_in_its_budget_and_counts_what_it_left_out(tmp_path, monkeypatch):
    monkeypatch.setattr(reports, "DATA_BYTES", 10_000)
    giants = [Page("<" * 100_000 + end, text=W("giant", 0, 50)) for end in "abc"]
    dedup([*twins(900), *giants], report=tmp_path / "r.html", workers=1)
    data, page = data_of(tmp_path / "r.html"), (tmp_path / "r.html").read_bytes()
    assert len(page) < 10_000 + 90_000
    total, shown = data["overview"]["totals"]["clusters"], len(data["clusters"])
    assert 0 < shown < total
    assert f"<li>{total - shown} of {total} clusters".encode() in page
    assert max(each["duplicates"] for each in data["clusters"]) == 2
    assert min(each["weakest"] for each in data["clusters"]) == pytest.approx(0.8)


def test_a_long_diff_is_whole_while_there_is_room(tmp_path):
    words = W("w", 0, 30_000).split()
    edited = [f"new{at}" if at % 70 == 0 else word for at, word in enumerate(words)]
    pages = [Page("a", text=" ".join(words)), Page("b", text=" ".join(edited))]
    dedup([*pages, *(Page(f"copy/{number}", text=W("c", 0, 30)) for number in range(300))], report=tmp_path / "r.html")
    data = data_of(tmp_path / "r.html")
    assert (marked(pair_for(data, "b"), "added"), data["left_out"]) == (edited[::70], [])


def test_a_ruined_file_hides_no_other(tmp_path):
    files = [tmp_path / "a.jsonl", tmp_path / "b.jsonl"]
    for file, damaged in zip(files, (300, 2), strict=True):
        file.write_text('{"text": "whole"}\n' + '{"text": oops}\n' * damaged)
    dedup(files, report=tmp_path / "r.html")
    overview = data_of(tmp_path / "r.html")["overview"]
    assert overview["error_files"] == [{"source": str(files[0]), "errors": 300}, {"source": str(files[1]), "errors": 2}]
    assert [error["record"] for error in overview["errors"] if error["source"] == str(files[1])] == [2, 3]


@pytest.mark.parametrize("name", ["", "notes.txt", "page.html", "notes.txt/r.html"])
def test_a_report_replaces_no_data(cli, tmp_path, name):
    for file in ("notes.txt", "page.html"):
        (tmp_path / file).write_text("precious")
    run = cli("dedup", tmp_path / "page.html", "--report", tmp_path / name)
    assert run.status == 2 and str(tmp_path / name) in run.err
    assert {file.read_text() for file in tmp_path.iterdir()} == {"precious"}


def test_the_report_of_an_index_replaces_none_of_its_pages(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = tmp_path / "report.html"
    page.write_text("<p>The annual report")
    Index("index").add("report.html")
    run = cli("report", "index", "--out", page)
    assert run.status == 2 and "a page of the index" in run.err
    assert page.read_text() == "<p>The annual report"
    assert [cli("report", "index", "--out", "other.html").status for _ in range(2)] == [0, 0]


@pytest.mark.parametrize(
    ("name", "damaged", "repaired"),
    [
        ("a.jsonl", b'{"id": "a", "text": "one"}\n{"id": oops\n', b'{"id": "a", "text": "one"}\n'),
        ("a.jsonl", b'{"id": "a", "text": "one"}\n{"id": "b", "text": 5}\n', b'{"id": "b", "text": "five"}\n'),
        ("a.jsonl.gz", gzip.compress(b'{"text": "one"}\n')[:20], gzip.compress(b'{"id": "a", "text": "one"}\n')),
        ("a.warc", response(STORY, b"<p>One")[:-30], response(STORY, b"<p>One")),
    ],
)
def test_a_repaired_file_is_no_longer_unreadable(tmp_path, name, damaged, repaired):
    index, errors = Index(tmp_path / "index"), []
    (tmp_path / "other.jsonl").write_text('{"text": "whole"}\n{"text": oops}\n')
    index.add(tmp_path / "other.jsonl")
    for content in (damaged, repaired):
        (tmp_path / name).write_bytes(content)
        index.add(tmp_path / name, workers=1)
        index.report(tmp_path / "r.html", workers=1)
        errors.append([Path(file["source"]).name for file in data_of(tmp_path / "r.html")["overview"]["error_files"]])
    assert errors == [[name, "other.jsonl"], ["other.jsonl"]]
