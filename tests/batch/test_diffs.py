import re
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from lshdedup.matching.comparing import diffs
from lshdedup.matching.comparing.diffs import word_diff
from lshdedup.matching.comparing.words import cut_words
from tests.texts import W

texts = st.lists(st.sampled_from("abcdefg"), max_size=60).map(" ".join)


def side(pieces, changed):
    return " ".join(text for kind, text in pieces if kind in ("same", changed)).split()


@given(texts, texts)
def test_a_diff_gives_back_both_texts(a, b):
    pieces = word_diff(a, b, context=None)
    assert (side(pieces, "removed"), side(pieces, "added")) == (a.split(), b.split())


def test_only_the_edit_and_its_context_are_shown():
    old = W("w", 0, 50_000)
    pieces = word_diff(old, old.replace(" w25000 ", " new "), context=2)
    assert [(kind, text.strip()) for kind, text in pieces] == [
        ("gap", "…"),
        ("same", "w24998 w24999"),
        ("removed", "w25000"),
        ("added", "new"),
        ("same", "w25001 w25002"),
        ("gap", "…"),
    ]


def test_unspaced_scripts_differ_by_character():
    changes = [piece for piece in word_diff("今日は晴れです", "今日は雨れです") if piece.kind != "same"]
    assert changes == [("removed", "晴"), ("added", "雨")]


@given(st.text("ab \n\u3000\x1c今ก😀\ud800\0", max_size=30))
def test_words_are_cut_as_a_regular_expression_cuts_them(text):
    expected = re.findall(r"(?:[今ก]|[^\s今ก]+)\s*", text)
    starts, hashes = cut_words(text)
    assert [text[start:stop] for start, stop in pairwise(starts)] == expected
    hashed = set(zip(map(str.rstrip, expected), hashes.tolist(), strict=True))
    assert len(hashed) == len(set(hashes)) == len(set(map(str.rstrip, expected)))


def test_of_two_passages_that_swap_places_the_shorter_has_moved():
    short, long = W("s", 0, 600), W("l", 0, 900)
    for a, b in [(f"{short} {long}", f"{long} {short}"), (f"{long} {short}", f"{short} {long}")]:
        assert [text.strip() for kind, text in word_diff(a, b) if kind in ("removed", "added")] == [short, short]


def test_countless_edits_give_a_coarser_diff_that_is_still_true(monkeypatch):
    monkeypatch.setattr(diffs, "MOST_ANCHORS", 10)
    monkeypatch.setattr(diffs, "TOTAL_BUDGET", 0)
    old = W("w", 0, 5000)
    new = old.replace("0 ", "x ")
    pieces = word_diff(old, new, context=None)
    assert 10 < len(pieces) < 40
    assert (side(pieces, "removed"), side(pieces, "added")) == (old.split(), new.split())
