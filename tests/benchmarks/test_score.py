from collections import Counter

import pytest

from benchmarks import score
from benchmarks.score import Truth
from tests.texts import W, jaccard

TRUTH = Truth(
    {"a": W("a", 0, 200), "a2": W("a", 2, 202), "b": W("b", 0, 200), "b2": W("b", 0, 200), "c": W("c", 0, 200)}
)


def rows(**dropped):
    return [
        {"id": name, "status": "duplicate" if name in dropped else "unique", "canonical": dropped.get(name)}
        for name in TRUTH.texts
    ]


@pytest.mark.parametrize("shift", [0, 5, 60, 300])
def test_similarity_is_the_jaccard_of_word_5_grams(shift):
    a, b = W("w", 0, 200), W("w", shift, shift + 200)
    assert score.jaccard(score.shingles(a), score.shingles(b)) == pytest.approx(jaccard(a, b))


@pytest.mark.parametrize(
    ("dropped", "precision", "recall"),
    [
        ({"a2": "a", "b": "b2"}, 1, 1),
        ({}, 1, 0),
        ({"a2": "a"}, 1, 0.5),
        ({"a2": "a", "c": "a"}, 0.5, 0.5),
        ({"a2": "a", "a": "a2"}, 0, 0.5),  # each names a page that is gone too
    ],
)
def test_precision_and_recall(dropped, precision, recall):
    result = TRUTH.score_dedup(rows(**dropped))
    assert (result.precision, result.recall, result.twins) == (precision, recall, 2)


def test_a_result_that_leaves_out_a_page_is_refused():
    with pytest.raises(ValueError, match="one row for each"):
        TRUTH.score_dedup(rows()[1:])


def test_f1_counts_repeated_words_and_missing_pages():
    assert score.overlap(Counter("aab"), Counter("abc")) == pytest.approx(2 / 3)
    truth = Truth({"pages/x/1": "One two", "pages/y/1": "three"})
    assert truth.score_main({"pages/x/1": "one, TWO"}) == {"f1": 0.5, "x": 1, "y": 0}
