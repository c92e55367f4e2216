"""Broken and extreme texts, for the sanitizers. Each is also held against what the same text gives alone."""

import random

import numpy as np
import pytest

from lshdedup.settings import Settings
from lshdedup.sketches.exclusion import list_runs
from lshdedup.sketches.minhash import sketch_texts, sketch_words
from lshdedup.sketches.runs import Finder
from lshdedup.sketches.winnowing import winnow_texts
from lshdedup.tokens import hash_texts, hash_words, tokenise, word_places

PIECES = [character.encode() for character in "ab Z9-\n\0\1\t+#*!=>($e\u0301ßﬁ…½ｶﾞ한\u00ad㌖ﷺ✓€→–🙂日"]
PIECES += [b"\xff", b"\xe2", b"\xf0\x9f", b"\x80", b"\xc0\xa1", b"\xf7\xbf\xbf\xbf", b"abcdefghijklmnopq", b"word "]


def mutants(draw, count):
    """Each is made of few kinds of piece, so that some are all symbols, all words or all expansions."""
    return [
        b"".join(draw.choices(draw.sample(PIECES, draw.randint(1, 8)), k=draw.randrange(draw.choice([4, 70, 600]))))
        for _ in range(count)
    ]


def parts(values, offsets):
    return [part.tolist() for part in np.split(values, offsets[1:-1])]


@pytest.mark.parametrize("seed", range(20))
def test_a_text_gives_the_same_in_a_batch_as_alone(seed):
    texts = mutants(random.Random(seed), 40)
    tokens, alone = tokenise(texts), [tokenise([text]) for text in texts]
    assert parts(tokens.words, tokens.offsets) == [each.words.tolist() for each in alone]
    assert parts(tokens.symbols, tokens.symbol_offsets) == [each.symbols.tolist() for each in alone]
    assert winnow_texts(texts) == [winnow_texts([text])[0] for text in texts]
    settings = Settings(shingle_size=1 + seed % 6)
    signatures = [sketch_texts([text], settings)[2][0] for text in texts]
    assert np.array_equal(sketch_texts(texts, settings)[2], signatures)


def test_places_lie_in_their_text_whatever_number_is_asked_for():
    draw = random.Random(0)
    for mutant in mutants(draw, 300):
        text = mutant.decode("utf-8", "replace")
        quoted, places = word_places(text, draw.randint(0, len(hash_words(text))))
        assert all(0 <= start < stop <= len(quoted) for start, stop in places.tolist())


@pytest.mark.parametrize("length", [1, 5, 13, 50])
def test_texts_exclude_themselves_and_damaged_runs_name_no_other_than_a_text(length):
    draw = random.Random(length)
    texts = mutants(draw, 60)
    words, offsets = hash_texts(texts)
    (runs, _), everything = list_runs(words, offsets, texts, length), list(range(len(texts)))
    found = Finder(runs).first_texts(words, offsets, everything)
    assert list(found) == np.flatnonzero(np.diff(offsets) >= min(length, 8)).tolist()
    for name in ("lengths", "entries", "offsets") * 30:
        damaged = getattr(runs, name).copy()
        for _ in range(20):
            damaged.view(np.uint8)[draw.randrange(damaged.nbytes)] = draw.randrange(256)
        found = Finder(runs._replace(**{name: damaged})).first_texts(words, offsets, everything)
        assert set(found.values()) <= set(everything)


@pytest.mark.parametrize("offsets", [[], [1, 3], [0, 4], [0, 3, 2], [0, -1, 3]])
def test_offsets_that_do_not_fit_are_refused(offsets):
    words, offsets = hash_words("a b c"), np.array(offsets, np.int64)
    with pytest.raises(ValueError, match="offsets"):
        sketch_words(words, offsets, Settings())
