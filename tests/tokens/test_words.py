import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lshdedup.tokens import hash_texts, hash_words
from training.unicode_table import IGNORED, LETTER, UNSPACED, class_of

# Characters that every supported Python knows alike, with extra weight on those that normalisation changes.
CHARACTERS = st.characters(codec="utf-8").filter(lambda c: unicodedata.ucd_3_2_0.category(c) != "Cn")
TEXTS = st.text(CHARACTERS | st.sampled_from("ab Z9-\n\0e\u0301\u0323ßﬁ…½ｶﾞ한\u1112\u1161ำก\u00ad㌖ﷺİ"), max_size=40)


def slow_words(text):
    words = [""]
    for character in unicodedata.normalize("NFKC", text).casefold():
        kind = class_of(ord(character))
        if kind == LETTER:
            words[-1] += character
        elif kind == UNSPACED:
            words += [character, ""]
        elif kind != IGNORED:
            words.append("")
    return [word for word in words if word]


@given(st.lists(TEXTS, max_size=5))
@example(["㌖" * 500, "a b c", "ﷺ" * 100])
def test_words_and_hashes_correspond_one_to_one(texts):
    hashes, offsets = hash_texts([text.encode() for text in texts])
    words = [slow_words(text) for text in texts]
    assert list(offsets[1:] - offsets[:-1]) == [len(each) for each in words]
    pairs = set(zip((word for each in words for word in each), hashes.tolist(), strict=True))
    assert len(pairs) == len({word for word, _ in pairs}) == len({value for _, value in pairs})


@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Straße ÉCOLE", "strasse e\u0301cole"),
        ("ﬁne ＡＢＣ１", "fine abc1"),
        ("hy\u00adphen", "hyphen"),
        ("snake_case, (and) don't", "snake case and don t"),
        ("日本語abc", "日 本 語 abc"),
    ],
)
def test_equivalent_spellings(text, same):
    assert hash_words(text).tolist() == hash_words(same).tolist()


@pytest.mark.parametrize(("text", "count"), [("हिन्दी भाषा", 2), ("اللُّغَةُ العَرَبِيَّةُ", 2), ("?! … 🙂", 0), ("1 2 12", 3)])
def test_distinct_word_counts(text, count):
    assert len(set(hash_words(text).tolist())) == len(hash_words(text)) == count


def test_cut_off_utf8_is_read_within_bounds():
    assert hash_texts([b"ab \xf0\x9f", b"cd"])[0][-1] == hash_words("cd")[0]
