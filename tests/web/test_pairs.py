"""Diffs of long texts, which are cut before they are shown."""

import random
from dataclasses import asdict

import pytest

from lshdedup.settings import REGIONS
from lshdedup.web.pairs import pair_of
from lshdedup.web.texts import ShownPage, unread
from lshdedup.web.views import Place
from tests.texts import W
from tests.web.corpus import marked


def compared(a, b, room=10**6):
    side = unread(Place("id", None, None, 0, "", 1), "").side
    first, second = (ShownPage(side, dict.fromkeys(REGIONS, "") | {"main": text}) for text in (a, b))
    return asdict(pair_of(first, second, room=room))


@pytest.mark.parametrize("seed", range(20))
def test_exactly_the_edited_words_are_marked(seed):
    lots = random.Random(seed)
    old = W("w", 0, 3000).split()
    edited = sorted(lots.sample(range(len(old)), lots.randint(1, 12)))
    new = [f"new{at}" if at in edited else word for at, word in enumerate(old)]
    spaces = lots.choices(" \n", [lots.randint(0, 40), 1], k=len(old))
    a, b = ("".join(map("".join, zip(words, spaces, strict=True))) for words in (old, new))
    pair = compared(a, b)
    assert marked(pair, "removed") == [old[at] for at in edited]
    assert marked(pair, "added") == [new[at] for at in edited]
    assert all(piece["text"] in a for piece in pair["diff"] if piece["kind"] == "same")
    assert not pair["diff_cut"]


def test_a_difference_at_the_end_of_a_huge_text_is_found():
    text = W("w", 0, 150_000)
    pair = compared(f"{text} one", f"{text} two")
    assert (marked(pair, "removed"), marked(pair, "added"), pair["diff_cut"]) == (["one"], ["two"], False)


def test_a_diff_without_room_shows_both_sides_and_says_that_it_is_cut():
    pair = compared(W("a", 0, 2000), W("b", 0, 2000), room=600)
    assert pair["diff_cut"] and marked(pair, "removed")[0] == "a0" and marked(pair, "added")[0] == "b0"
    assert sum(len(piece["text"]) for piece in pair["diff"]) < 600
