"""Results held against brute force."""

import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lshdedup import Page, dedup
from lshdedup.matching import decisions
from lshdedup.matching.groups import choose_bands, find_buckets
from tests.texts import jaccard


def family_texts(seed, count=60):
    """Texts that descend from each other by small edits, so that similarities spread over the whole range."""
    draw, texts = random.Random(seed), []
    for _ in range(count):
        if not texts or draw.random() < 0.15:
            words = [f"w{draw.randrange(500)}" for _ in range(draw.choice([0, 2, 7, 40, 150]))]
        else:
            words = draw.choice(texts).split()
            for _ in range(draw.randrange(3)):
                at = draw.randint(0, len(words))
                words[at : at + draw.randrange(4)] = [f"w{draw.randrange(500)}"] * draw.randrange(3)
        texts.append(" ".join(words))
    return texts


def pages_of(texts):
    return [Page(f"p{number:04}", text=text) for number, text in enumerate(texts)]


@pytest.mark.parametrize("words_only", [False, True])
@settings(max_examples=20)
@given(st.integers(0, 2**32), st.sampled_from([0.3, 0.5, 0.65, 0.8, 0.9, 1.0]), st.sampled_from([5, 5, 1, 2, 13]))
def test_each_duplicate_has_a_kept_twin_and_no_clear_twin_is_missed(words_only, seed, threshold, size):
    texts = family_texts(seed)
    options = {"threshold": threshold, "shingle": size, "words_only": words_only}
    rows = list(dedup(pages_of(texts), keep="first", workers=1, **options))
    kept = []
    for place, row in enumerate(rows):
        best = max((jaccard(texts[place], texts[other], size) for other in kept), default=0)
        if row.status == "duplicate":
            assert rows[row.canonical_record - 1].status == "canonical"
            assert row.similarity == jaccard(texts[place], texts[row.canonical_record - 1], size) >= threshold
        else:
            kept.append(place)
        if best < min(threshold + 0.05, 1):  # at the threshold itself, bands miss one pair in 200
            continue
        if words_only:
            assert row.canonical_record - 1 == next(o for o in kept if jaccard(texts[place], texts[o], size) == best)
        else:  # three edits of one place are a series
            assert row.status == "duplicate" or row.kept_apart == "series"


@settings(max_examples=6)
@given(st.integers(0, 2**32), st.sampled_from(["best", "oldest", "newest", "longest"]), st.booleans())
def test_order_and_workers_do_not_matter(seed, keep, estimate):
    def answer(pages, workers):
        rows = dedup(pages, keep=keep, estimate=estimate, workers=workers)
        return {row.id: (row.status, row.canonical, row.similarity, row.reason) for row in rows}

    pages = pages_of(family_texts(seed, 300))
    assert answer(pages, 1) == answer(random.Random(seed).sample(pages, len(pages)), 3)


def test_batches_in_worker_processes_give_the_same_rows(monkeypatch):
    pages = pages_of(family_texts(1, 300))
    alone = dedup(pages, workers=1)
    monkeypatch.setattr("lshdedup.sketches.workers.BATCH_PAGES", 17)
    assert dedup(pages, workers=2) == alone


def test_memory_does_not_matter(monkeypatch):
    pages = pages_of(family_texts(2, 300))
    roomy = dedup(pages, workers=1)
    monkeypatch.setattr(decisions, "BYTES_TO_SORT_A_KEY", 2**21)
    monkeypatch.setattr("lshdedup.scratch.IN_MEMORY_BYTES", 64)
    monkeypatch.setattr("lshdedup.matching.decisions.ROWS_AT_ONCE", 70)
    assert dedup(pages, workers=1, memory="256MB") == roomy


@given(st.lists(st.sampled_from([0, 1, 2, 2**40, 2**40 + 1, 2**64 - 1, 2**64 - 2]), max_size=20))
def test_buckets_are_the_repeated_keys(keys):
    places, offsets = find_buckets(np.array(keys, np.uint64))
    expected = [[at for at, other in enumerate(keys) if other == key] for key in sorted(set(keys))]
    found = [bucket.tolist() for bucket in np.split(places, offsets[1:])[:-1]]
    assert found == [bucket for bucket in expected if len(bucket) > 1]


@pytest.mark.parametrize(("threshold", "shape"), [(0.3, (64, 2)), (0.5, (42, 3)), (0.8, (21, 6)), (1, (1, 128))])
def test_band_shapes(threshold, shape):
    assert choose_bands(threshold) == shape


def test_colliding_keys_drop_no_page(monkeypatch):
    find = decisions.find_originals
    monkeypatch.setattr(decisions, "find_originals", lambda keys, *rest: find(np.zeros_like(keys), *rest))
    rows = dedup(
        [Page(name, text=text) for name, text in zip("abc", ["one two", "three four", "one two"], strict=True)]
    )
    assert [row.status for row in rows] == ["canonical", "unique", "duplicate"]
