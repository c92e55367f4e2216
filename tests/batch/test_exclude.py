import json
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lshdedup import LshdedupError, Page, dedup
from tests.changes.site import html
from tests.texts import W
from tests.web.corpus import data_of

QUESTION = W("q", 0, 30)
FILLER = W("f", 0, 300)


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rows(name, *records):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def holds(page, text, length):
    size = min(length, len(text))
    runs = (text[at : at + size] for at in range(len(text) - size + 1))
    return size >= min(length, 8) and any(f" {' '.join(run)} " in f" {' '.join(page)} " for run in runs)


@pytest.mark.parametrize("length", [1, 5, 8, 9, 13, 15, 16, 30])
def test_exactly_the_pages_of_brute_force_go(length):
    draw = random.Random(length)
    vocabulary = W("w", 0, 2000 if length == 1 else 6).split()
    texts = {f"t{n}": draw.choices(vocabulary, k=draw.randrange(2 * length + 10)) for n in range(40)}
    pages = []
    for _ in range(150):
        source, start = draw.choice(list(texts.values())), draw.choice([0, draw.randrange(length + 1)])
        sides = [draw.choices(vocabulary, k=draw.randrange(5)) for _ in range(2)]
        pages.append([*sides[0], *source[start : start + draw.randrange(length - 1, length + 2)], *sides[1]])
    decisions = dedup(
        [Page(str(n), text=" ".join(page)) for n, page in enumerate(pages)],
        exclude=(Page(id, text=" ".join(text)) for id, text in texts.items()),
        passage=length,
        workers=1,
    )
    for page, row in zip(pages, decisions, strict=True):
        held = {id for id, text in texts.items() if holds(page, text, length)}
        assert (row.status == "excluded") == bool(held) and row.excluded_by in (held or {None})
    summary = decisions.summary
    assert 20 < summary.excluded < 140
    short = sum(len(text) < min(length, 8) for text in texts.values())
    assert (summary.exclude_texts, summary.exclude_too_short) == (40 - short, short)


@pytest.mark.parametrize(("sharing", "others", "words"), [(3, 0, 16), (10, 40, 16), (5, 0, 12)])
def test_a_stock_phrase_excludes_nothing_by_itself(sharing, others, words):
    stock = W("stock", 0, words)
    texts = [f"{stock} {W(f'q{n}x', 0, 20 if n else 3)}" for n in range(sharing)]
    texts += [texts[1], *(W(f"other{n}x", 0, 20) for n in range(others))]
    clean = [f"{stock} {FILLER}", f"{stock} q1x0 q1x1 {W('own', 0, 30)}"]
    leaks = [texts[0], W("q1x", 3, 16), f"{stock} {W('q2x', 0, 8)}"]
    pages, exclude = ([{"text": text} for text in some] for some in (clean + leaks, texts))
    decisions = dedup(pages, exclude=exclude, workers=1)
    assert [row.status == "excluded" for row in decisions] == [False, False, True, True, True]
    assert decisions.summary.exclude_stock == sharing + 1


def test_a_repeated_question_and_a_passage_with_a_few_questions_are_no_stock_phrases():
    texts = [QUESTION] * 20 + [f"{W('passage', 0, 30)} {W(f'q{n}x', 0, 9)}" for n in range(5)]
    texts += [W(f"other{n}x", 0, 20) for n in range(10)]
    pages = [{"text": QUESTION}, {"text": W("passage", 0, 30)}]
    summary = dedup(pages, exclude=[{"text": text} for text in texts], workers=1).summary
    assert (summary.excluded, summary.exclude_stock) == (2, 0)


def test_twins_are_judged_on_their_own():
    texts = {"asks": f"{FILLER} {W('q', 5, 18)}", "copy": f"{FILLER} {W('q', 5, 18)}", "clean": FILLER}
    texts["near"] = f"{FILLER} {W('q', 5, 17)}"
    pages = [Page(id, text=text) for id, text in texts.items()]
    decisions = dedup(pages, exclude=Page("test", text=QUESTION.upper()), keep="first", workers=1)
    assert [(row.status, row.canonical, row.excluded_by) for row in decisions] == [
        *[("excluded", None, "test")] * 2,
        ("canonical", None, None),
        ("duplicate", "clean", None),
    ]
    assert decisions.kept.tolist() == [False, False, True, False]


def test_all_that_a_page_shows_is_tested():
    start, end = W("q", 0, 7), W("q", 7, 14)
    pages = {
        "footer": html(1, footer=QUESTION),
        "title": html(2, title=QUESTION),
        "across regions": f"<main><p>{FILLER}</p><p>{start}</p></main><footer>{end}</footer>",
        "around an aside": f"<main><p>{FILLER} {start}</p><aside><a href=/>Buy</a></aside><p>{end} {FILLER}</p></main>",
        "clean": html(3),
    }
    given = [Page(id, html=page) for id, page in pages.items()]
    given.append(Page("front matter", text=f"---\ntitle: {QUESTION}\n---\nSome words."))
    asked = Page("test", html=f"<main><p>{QUESTION}</p></main><footer>{W('e', 0, 20)}</footer>")
    given.append(Page("same footer", html=html(4, footer=W("e", 0, 20))))
    decisions = dedup(given, exclude=asked, workers=1)
    assert [row.id for row in decisions if row.excluded_by != "test"] == ["clean", "same footer"]


def test_the_command_writes_no_excluded_page(cli):
    rows("pages.jsonl", {"id": "a", "body": f"{FILLER} {QUESTION}"}, {"id": "b", "body": FILLER})
    rows("test.jsonl", {"id": "short", "text": "Who is it?"}, {"text": QUESTION})
    command = "dedup", "pages.jsonl", "--text-field", "body", "--exclude", "test.jsonl"
    run = cli(*command, "--out", "out", "--report", "report.html")
    assert run.status == 0 and "excluded 1  dropped for a passage of the 1 excluded text" in run.out
    assert "passed over 1 text with too few words" in run.err
    assert [json.loads(line)["id"] for line in Path("out/pages.jsonl").read_text().splitlines()] == ["b"]
    assert pq.read_table("out/decisions.parquet")["excluded_by"].to_pylist() == ["test.jsonl:2", None]
    assert "test.jsonl:2" in json.dumps(data_of(Path("report.html")))
    assert cli(*command, "--out", "texts", "--main-text", "--json").rows[0]["status"] == "excluded"
    assert pq.read_table("texts/pages.parquet")["id"].to_pylist() == ["b"]


def test_each_table_is_read_by_its_own_columns():
    texts = [W(f"q{number}x", 0, 10) for number in range(6)]
    rows("sets/a.jsonl", {"name": "named", "body": texts[0], "text": "not this"})
    rows("sets/b.jsonl", {"id": "plain", "text": texts[1]})
    Path("sets/c.csv").write_text(f"Question;Answer\n{texts[2]};4\n")
    Path("sets/d.json").write_text(json.dumps([{"prompt": texts[3], "text": "the answer"}]))
    Path("sets/e.txt").write_text(texts[4])
    pq.write_table(pa.table({"ask": texts[5:]}), "other.parquet")
    pages = rows("pages.jsonl", *({"name": number, "body": text} for number, text in enumerate(texts)))
    options = {"text_field": "body", "id_field": "name", "workers": 1}
    names = [row.excluded_by for row in dedup(pages, exclude="sets", **options)]
    assert names == ["named", "plain", "sets/c.csv:1", "sets/d.json:1", "sets/e.txt", None]
    assert dedup(pages, exclude="other.parquet", exclude_field="ask", **options)[5].excluded_by == "other.parquet:1"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"exclude": "missing.jsonl"}, "does not exist"),
        ({"exclude": "columns.jsonl"}, r"columns.jsonl.*found: ask\).*--exclude-field"),
        ({"exclude": "broken.jsonl"}, "broken.jsonl, record 2"),
        ({"exclude": "test.bin"}, "no known format"),
        ({"exclude": "-", "inputs": "-"}, "only once"),
        ({"exclude": "broken.jsonl", "passage": 0}, "from 1 to"),
        ({"passage": 10}, "give that too"),
    ],
)
def test_texts_that_cannot_be_read_refuse_the_run(options, message):
    rows("columns.jsonl", {"ask": QUESTION})
    Path("broken.jsonl").write_text('{"text": "fine"}\n{broken\n')
    Path("test.bin").write_text(QUESTION)
    with pytest.raises(LshdedupError, match=message):
        dedup(**{"inputs": Page("a", text=FILLER), "out": "out"} | options)
    assert not Path("out").exists()


def test_no_usable_text_is_said(cli):
    Path("none.csv").write_text("id,question\n")
    run = cli("dedup", rows("pages.jsonl", {"text": FILLER}), "--exclude", "none.csv", "--json")
    assert (run.status, run.rows[0]["status"]) == (0, "unique") and "given no texts" in run.err


def test_an_empty_file_of_texts_refuses_the_run(tmp_path):
    (empty := tmp_path / "test.jsonl").touch()
    with pytest.raises(LshdedupError, match="has 0 bytes"):
        dedup(Page("a", text=FILLER), exclude=[empty, Page("test", text=QUESTION)], workers=1)
