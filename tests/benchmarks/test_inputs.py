import gzip
import json
from itertools import combinations

import numpy as np

from benchmarks import corpora, synthetic
from benchmarks.score import read_rows
from tests.texts import W, jaccard


def test_the_planted_twins_are_the_only_similar_texts(tmp_path):
    rows = read_rows(synthetic.write_texts(tmp_path / "texts.jsonl", 100))
    similar = {(a, b) for a, b in combinations(range(100), 2) if jaccard(rows[a]["text"], rows[b]["text"]) > 0}
    assert similar == {(a, b) for b, a in enumerate(synthetic.originals(np.arange(100))) if a != b}
    assert {jaccard(rows[a]["text"], rows[b]["text"]) for a, b in similar} == {25 / 27}
    assert read_rows(synthetic.write_texts(tmp_path / "rest.jsonl", 30, start=70)) == rows[70:]


def test_the_small_corpus_holds_the_small_pages_of_debian(tmp_path, monkeypatch):
    monkeypatch.setenv("LSHDEDUP_BENCH", str(tmp_path))
    texts = {"a/short.html": W("a", 0, 20), "long.html": W("b", 0, 5000)}
    corpora.write(((name, text.encode(), text) for name, text in texts.items()), corpora.work_folder("debian"))
    assert read_rows(corpora.small() / "truth.jsonl") == [{"id": "pages/a/short.html", "text": texts["a/short.html"]}]
    assert (corpora.small() / "pages/a/short.html").read_text() == texts["a/short.html"]


def test_corpora_are_built_from_a_wcxb_checkout_and_then_reused(tmp_path, monkeypatch):
    monkeypatch.setenv("LSHDEDUP_BENCH", str(tmp_path / "work"))
    for folder in ("ground-truth", "html"):
        (tmp_path / "dev" / folder).mkdir(parents=True)
    for name in "ab":
        text = W(name, 0, 250)
        labels = {"_internal": {"page_type": {"primary": "forum"}}, "ground_truth": {"main_content": text}}
        (tmp_path / f"dev/ground-truth/{name}.json").write_text(json.dumps(labels))
        page = f"<nav>menu-{name}</nav><article>{text}</article>"
        (tmp_path / f"dev/html/{name}.html.gz").write_bytes(gzip.compress(page.encode()))

    assert read_rows(corpora.web(tmp_path) / "truth.jsonl")[0] == {"id": "pages/forum/a.html", "text": W("a", 0, 250)}
    repost = (corpora.spliced(tmp_path) / "pages/repost/a.html").read_text("utf-8")
    assert "menu-b" in repost and W("a", 0, 250) in repost
    assert corpora.web() == tmp_path / "work" / "web"
