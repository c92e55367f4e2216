"""Why a page stays: its lookalike and the rule, in rows, in the summary and in `compare`."""

from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from lshdedup import Page, compare, dedup
from lshdedup.matching.verdict.names import EXPLANATIONS
from tests.texts import W, jaccard

KEEP = Path(__file__).parents[1] / "matching" / "cases" / "keep"


def signed(signs, more=0):
    """Texts with other signs are kept apart. Each of `more` words makes one a little less like the others."""
    return " ".join(f"w{place} {signs[place % len(signs)]}" for place in range(200)) + f" end {W('x', 0, more)}"


def test_a_kept_page_names_the_most_similar_of_its_lookalikes(cli, tmp_path):
    texts = {"a": signed("+", 9), "b": signed("*", 4), "c": signed("="), "d": signed("="), "e": W("e", 0, 50)}
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text)
    rows = {Path(row["id"]).stem: row for row in cli("dedup", tmp_path, "--json").rows}
    named = {name: Path(row["lookalike"]).stem for name, row in rows.items() if row["lookalike"]}
    assert named == {"a": "b", "b": "c", "c": "b"}
    for name, other in named.items():
        words = ("".join(filter(lambda c: c not in "+*=", texts[each])) for each in (name, other))
        assert (rows[name]["lookalike_similarity"], rows[name]["kept_apart"]) == (jaccard(*words), "symbols")
    assert [row["cluster_size"] for row in rows.values()] == [1, 1, 2, None, 1]
    assert f"2  symbols  {EXPLANATIONS['symbols']}" in cli("dedup", tmp_path).out

    plain = cli("dedup", tmp_path, "--json", "--words-only").rows
    assert [row["cluster_size"] for row in plain] == [4, None, None, None, 1]
    assert not any(row["kept_apart"] for row in plain)


def test_rows_the_summary_and_compare_name_the_same_rule():
    rows = dedup(KEEP, page_only=True, workers=1)
    pairs = {frozenset((row.id, row.lookalike)): row for row in rows if row.lookalike}
    assert rows.summary.kept_apart == Counter(row.kept_apart for row in pairs.values())
    assert len(rows.summary.kept_apart) > 3
    for row in pairs.values():
        result = compare(row.id, row.lookalike)
        assert (result.kept_apart, result.too_thin) == (row.kept_apart, True)
        assert result.grounds or row.kept_apart in ("link", "thin"), row.id


def test_compare_shows_both_headlines_the_pictures_and_the_own_passages(cli, tmp_path):
    for name in ("Kettle", "Toaster"):
        own = f"<h1>{name} for sale</h1><img src='/{name}.jpg' width=600><p>This {name} has {W(name, 0, 14)}.</p>"
        (tmp_path / f"{name}.html").write_text(f"<nav>{W('menu', 0, 9)}</nav><main>{own}<p>{W('t', 0, 400)}.</main>")
    files = sorted(tmp_path.iterdir())
    [row], shown = cli("compare", *files, "--json").rows, cli("compare", *files).out
    assert EXPLANATIONS[row["kept_apart"]] in shown
    for side, name in (("A", "Kettle"), ("B", "Toaster")):
        assert f"{side}: {name} for sale\n" in shown and f"{side}: This {name} has" in shown
        assert f"{side}: {name.lower()}\n" in shown.replace(f"{name}\n", f"{name.lower()}\n")


@pytest.mark.parametrize("count", [2, 4, 400])
def test_pages_with_next_to_no_text_name_a_lookalike_however_many_they_are(count):
    stub = '<meta http-equiv=refresh content="0;url=/{0}"><a href=/{0}>Follow this link if nothing happens.</a>'
    pages = [Page(f"p{number}", html=stub.format(number)) for number in range(count)]
    rows = dedup(pages, workers=1)
    assert {(row.status, row.kept_apart, row.lookalike_similarity) for row in rows} == {("unique", "link", 1)}
    assert rows.summary.partial == 0
    backwards = dedup(pages[::-1], workers=1)
    assert {row.id: row.lookalike for row in backwards} == {row.id: row.lookalike for row in rows}


@pytest.mark.parametrize("case", sorted(KEEP.iterdir()), ids=lambda case: case.name)
def test_each_case_that_words_alone_would_merge_says_why(case):
    merged = {row.id for row in dedup(case, words_only=True, workers=1) if row.status == "duplicate"}
    assert merged <= {row.id for row in dedup(case, workers=1) if row.kept_apart}


def test_twins_have_no_rule():
    result = compare(Page("a", text=W("w", 0, 100)), Page("b", text=W("w", 0, 99)))
    assert (result.kept_apart, result.grounds, result.too_thin) == (None, [], False)


@pytest.mark.parametrize("shingle", [1, 13])
def test_compare_with_another_shingle(shingle):
    a, b = W("w", 0, 60), W("w", 9, 70)
    assert compare(Page("a", text=a), Page("b", text=b), shingle=shingle).similarity == jaccard(a, b, shingle)


def test_main_text_has_the_cluster_size(tmp_path):
    pages = [
        Page(f"{word}{copy}", text=W(word, 0, 50)) for word, copies in (("a", 3), ("b", 1)) for copy in range(copies)
    ]
    dedup(pages, out=tmp_path / "out", main_text=True)
    table = pq.read_table(tmp_path / "out" / "pages.parquet", columns=["id", "cluster_size"])
    assert table.to_pydict() == {"id": ["a0", "b0"], "cluster_size": [3, 1]}
