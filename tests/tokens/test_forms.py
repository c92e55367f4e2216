import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lshdedup.tokens.classes import COMPOSES, PAGE_OF, PAGES
from lshdedup.tokens.forms import PIECES, normalised

SYLLABLES = [
    "e\u0301",
    "a\u0307\u0323",
    "\u1112\u1161\u11ab",
    "\u304b\u3099",
    "\uff76\uff9e",
    "\u0e19\u0e49\u0e33",
    " ",
    "x",
]


@pytest.mark.parametrize("form", ["NFC", "NFKC"])
@given(syllables=st.lists(st.sampled_from(SYLLABLES), max_size=9))
def test_pieces_give_what_the_whole_does(form, syllables):
    text = ("".join(syllables) + "y") * 300
    assert normalised(form, text.encode()) == unicodedata.normalize(form, text)


def test_no_piece_starts_with_a_character_that_may_join_the_one_before():
    joining = map(chr, np.flatnonzero(PAGES[PAGE_OF] & COMPOSES))
    assert [mark for mark in joining if len(PIECES.findall("a" * 256 + mark)) > 1] == []


def test_a_run_of_marks_is_sorted_in_short_pieces():
    assert max(map(len, PIECES.findall("\u0301\u0316" * 10_000))) < 400
