import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st

from lshdedup import Page, fingerprint
from lshdedup.settings import Settings
from lshdedup.sketches.minhash import permutations, sketch_texts
from tests.texts import W, jaccard, shingle_set

TEXTS = st.lists(st.sampled_from("abc"), max_size=30).map(" ".join)


def shingles_of(texts, size=5):
    *_, shingles, offsets = sketch_texts([text.encode() for text in texts], Settings(shingle_size=size))
    return np.split(shingles, offsets[1:-1])


def by_datasketch(shingles):
    oracle = MinHash(scheme="affine32", hashfunc=lambda value: value)
    for shingle in shingles.tolist():
        oracle.update(shingle & 0xFFFFFFFF)
    return oracle


def test_permutations_are_datasketchs():
    assert np.array_equal(permutations(Settings().seed), MinHash(scheme="affine32").permutations)


def test_signatures_equal_datasketchs():
    texts = [W("w", 0, length) for length in (0, 1, 4, 5, 6, 7, 8, 9, 300, 1028, 1029)]
    signatures = sketch_texts([text.encode() for text in texts], Settings())[2]
    for signature, shingles in zip(signatures, shingles_of(texts), strict=True):
        assert np.array_equal(signature, by_datasketch(shingles).hashvalues)


def test_a_region_converts_to_a_minhash():
    texts = W("w", 0, 300), W("w", 20, 320)
    a, b = (page.regions["main"].to_minhash() for page in fingerprint([Page("p", text=text) for text in texts]))
    assert a == by_datasketch(shingles_of(texts)[0])
    assert a.jaccard(b) == pytest.approx(jaccard(*texts), abs=0.1)


@given(st.lists(TEXTS, min_size=1, max_size=4), st.integers(1, 6))
def test_shingles_are_the_word_ngrams(texts, size):
    assert [len(set(each.tolist())) for each in shingles_of(texts, size)] == [len(shingle_set(t, size)) for t in texts]


@given(TEXTS, TEXTS)
def test_exact_similarity_is_jaccard(a, b):
    first, second = (set(each.tolist()) for each in shingles_of([a, b]))
    assert len(first & second) / max(len(first | second), 1) == jaccard(a, b)


def test_hashes_do_not_drift():
    """Stored signatures depend on these values. A change needs a new `Settings.hash`."""
    _, keys, signatures, _, _ = sketch_texts(["The quick brown föx jumps over 狗".encode()], Settings())
    assert (int(keys[0]), signatures[0, :2].tolist()) == (3690994451756094845, [1357088680, 1243538474])
