"""`fingerprint` and `compare`."""

import hashlib

import pytest

from lshdedup import LshdedupError, Page, compare, fingerprint
from tests.texts import W, jaccard

PARTS = {"header": slice(0, 5), "nav": slice(5, 10), "main": slice(10, 30), "aside": slice(30, 35)}
PARTS["footer"] = slice(35, 40)
BODY = W("m", 0, 400)


def page(main=BODY, footer="Made in 2025"):
    return f"<header>The Site</header><nav><a href=/>Home</a></nav><main><p>{main}</p></main><footer>{footer}</footer>"


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_a_row(cli, tmp_path):
    html = page("Cafe\u0301,   <b>O</b>pen\n daily.")
    (tmp_path / "a.html").write_text(html)
    (row,) = cli("fingerprint", tmp_path / "a.html", "--json", "--text").rows
    assert (row["sha256"], row["body_sha256"]) == (sha256(html), None)
    assert list(row["regions"]) == list(PARTS)
    assert row["regions"]["main"] == {"words": 3, "digest": sha256("Café, Open daily."), "text": "Café, Open daily."}
    assert row["regions"]["aside"] == {"words": 0, "digest": sha256(""), "text": ""}
    assert len(row["fingerprint"]) == 40 and row["fingerprint"][PARTS["aside"]] == "00000"
    assert cli("fingerprint", tmp_path / "a.html", "--json").rows[0]["regions"]["main"].keys() == {"words", "digest"}
    assert "  [footer] 3 words\n    Made in 2025\n" in cli("fingerprint", tmp_path / "a.html", "--text").out


def test_a_texts_body_is_normalised():
    (row,) = fingerprint([Page("a", text=b"\xef\xbb\xbf---\r\ntitle: Hi\r\n---\r\n\r\n  one\rtwo\r\n\r\n")])
    assert (row.body_sha256, row.title) == (sha256("  one\ntwo\n"), "Hi")


@pytest.mark.parametrize(
    ("edited", "region"), [(page(BODY.replace("m200", "other")), "main"), (page(footer="Made in 2026"), "footer")]
)
def test_a_small_edit_changes_few_characters_of_its_region(edited, region):
    a, b = (row.fingerprint for row in fingerprint([Page("a", html=page()), Page("b", html=edited)]))
    changed = {place for place in range(40) if a[place] != b[place]}
    assert PARTS[region].stop - 1 in changed
    assert changed <= set(range(40)[PARTS[region]]) and len(changed) <= 5


def test_an_unreadable_page_has_a_row(cli):
    run = cli("fingerprint", "-", "--json", stdin=b'{"text": "fine"}\n{"id": "odd", "text": 5}\n')
    assert run.status == 1
    assert [(row["fingerprint"] is None, row["error"] is None) for row in run.rows] == [(False, True), (True, False)]


def test_compare(cli, tmp_path):
    edited = BODY.replace("m200", "other")
    (tmp_path / "a.html").write_text(page())
    (tmp_path / "b.html").write_text(page(edited, "Another footer"))
    (row,) = cli("compare", tmp_path / "a.html", tmp_path / "b.html", "--json").rows
    assert row["similarity"] == jaccard(BODY, edited)
    assert row["regions"] == {"header": 1, "nav": 1, "main": row["similarity"], "aside": 1, "footer": 0}
    assert "m199 [-m200 -]{+other +}m201" in cli("compare", tmp_path / "a.html", tmp_path / "b.html").out


def test_pages_without_words_are_not_alike():
    assert compare(Page("a", text=""), Page("b", text="")).similarity == 0


def test_compare_takes_one_page_a_side(tmp_path):
    (tmp_path / "two.jsonl").write_text('{"text": "a"}\n{"text": "b"}\n')
    with pytest.raises(LshdedupError, match="several pages"):
        compare(tmp_path / "two.jsonl", Page("b", text="b"))
