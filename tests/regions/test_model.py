"""The model's weights and kernels, and the code that trains them."""

import hashlib

import numpy as np
import pytest

from lshdedup.regions import model
from lshdedup.regions.rules import MODEL_VERSION
from tests.regions.pages import framed, post, split, texts
from tests.texts import W
from training import boosting
from training.building import compiled
from training.examples import label_by_selectors, label_by_text
from training.sites import fold_of_package, fold_of_url

LANES = 32


def test_new_weights_come_with_a_new_version():
    """Otherwise an index would report every moved edge as a change of content."""
    digest = hashlib.sha256(model.WEIGHTS.read_bytes()).hexdigest()[:12]
    assert (MODEL_VERSION, digest) == (6, "e0ff9a625d76")


def test_the_weights_are_small():
    assert model.WEIGHTS.stat().st_size < 2_000_000


@pytest.mark.parametrize("count", [1, LANES, 2 * LANES + 5])
def test_the_trees_agree_with_a_plain_walk(count):
    trees = model.shipped_model().trees
    rows = np.random.default_rng(count).normal(0.5, 2, (count, int(trees.features.max()) + 1)).astype(np.float32)
    scores = np.zeros(count)
    for features, thresholds, leaves in zip(*trees, strict=True):
        scores += leaves[(rows[:, features] > thresholds) @ 2 ** np.arange(len(features))]
    assert compiled("stages").beliefs_of(rows, trees) == pytest.approx(
        0.5 + 0.5 * scores / np.sqrt(3 + scores**2), abs=1e-4
    )


def test_boosting_learns_a_rule_and_repeats_itself(monkeypatch):
    monkeypatch.setattr(boosting, "TREES", 40)
    rows = np.random.default_rng(0).random((9000, 6), np.float32)
    labels = ((rows[:, 1] > 0.3) & (rows[:, 4] < 0.6)).astype(np.float32)
    first, second = (
        boosting.boost(rows[:8000], labels[:8000], np.ones(8000, np.float32), np.random.default_rng(1)) for _ in "ab"
    )
    assert np.mean((compiled("stages").beliefs_of(rows[8000:], first) > 0.5) == labels[8000:]) > 0.97
    assert all(map(np.array_equal, first, second))


def test_text_and_selectors_give_the_same_labels():
    html = framed(post("a", 200), "article")
    by_text, by_selector = (
        label_by_text("", "", 0, html, W("a", 0, 200)),
        label_by_selectors("", "", 0, html, "article"),
    )
    assert by_text.labels.tolist() == by_selector.labels.tolist()
    assert by_text.labels.sum() == 5


def test_a_site_has_one_fold():
    urls = "https://example.com/a", "http://shop.example.com/b", "https://www.example.co.uk/"
    assert len(set(map(fold_of_url, urls))) == 1
    assert fold_of_url("https://docs.python.org/3/") == fold_of_package("linux-doc-6.1")


def test_a_page_with_too_many_blocks_keeps_all_but_its_landmarks():
    rows = "<tr><td>x" * (100_001)
    found = texts(f"<nav>menu</nav><table>{rows}</table>")
    assert (found["nav"], len(found["main"].split())) == ("menu", 100_001)


def test_a_short_main_beside_much_prose_is_a_guess():
    def page(words):
        return f'<main><div class="intro">{post("a", 60)}</div></main><div><p>{W("b", 0, words)}</p></div>'

    assert (split(page(100)).guess, split(page(2000)).guess) == (False, True)


def test_a_main_that_repeats_itself_is_a_guess():
    assert not split(framed(post("a", 300), "article")).guess
    assert split(framed(post("a", 300) * 3, "article")).guess
