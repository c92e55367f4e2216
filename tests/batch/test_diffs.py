from hypothesis import given
from hypothesis import strategies as st

from lshdedup.comparing.diffs import word_diff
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
