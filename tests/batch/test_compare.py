from hypothesis import given
from hypothesis import strategies as st

from lshdedup import Page, compare
from tests.texts import W, jaccard, shingle_set

texts = st.lists(st.sampled_from("ab"), max_size=30).map(" ".join)


@given(texts, texts)
def test_containment_is_that_of_the_sets_of_shingles(a, b):
    result, first, second = compare(Page("a", text=a), Page("b", text=b)), shingle_set(a), shingle_set(b)
    shared = len(first & second)
    assert (result.a_in_b, result.b_in_a) == (shared / max(1, len(first)), shared / max(1, len(second)))
    assert result.similarity == jaccard(a, b)


def test_an_excerpt_lies_wholly_in_its_source(cli, tmp_path):
    files = tmp_path / "part.txt", tmp_path / "whole.txt"
    files[0].write_text(W("w", 20, 49))
    files[1].write_text(W("w", 0, 104))
    (row,) = cli("compare", *files, "--json").rows
    assert (row["a_in_b"], row["b_in_a"]) == (1, 0.25)
    assert "B has 100.0% of A's main text, and A has 25.0% of B's." in cli("compare", *files).out
