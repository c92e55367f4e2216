"""The figures of `evaluate`, held against scikit-learn on the rows of separate runs of `dedup`."""

import random
import shlex
from itertools import combinations
from pathlib import Path

import pytest
from sklearn.metrics import adjusted_rand_score, precision_recall_fscore_support

from lshdedup import dedup, evaluate
from tests.matching.test_guarantees import family_texts
from tests.sources.dumps import jsonl, save

CASES = Path(__file__).parents[1] / "matching" / "cases"


def labelled_texts(seed):
    """The labels follow the texts only loosely, so every kind of mistake occurs."""
    texts = family_texts(seed, 80)
    return [{"id": f"p{n:02}", "text": text, "Group": text[:14] or f"alone {n}"} for n, text in enumerate(texts)]


def kept_as(inputs, score, **options):
    rows = dedup(inputs, threshold=score.threshold, shingle=score.shingle, workers=1, **options)
    return {row.id: row.canonical or row.id for row in rows}


def assert_pair_scores(score, same, found):
    expected = precision_recall_fscore_support(same, found, average="binary", zero_division=0)[:3]
    assert (score.precision, score.recall, score.f1) == pytest.approx(expected)


def assert_cluster_scores(score, truth, kept):
    pairs = list(combinations(truth, 2))
    assert_pair_scores(score, [truth[a] == truth[b] for a, b in pairs], [kept[a] == kept[b] for a, b in pairs])
    assert score.ari == pytest.approx(adjusted_rand_score(list(truth.values()), [kept[name] for name in truth]))
    assert score.wrong_drops == sum(truth.get(kept[name], cluster) != cluster for name, cluster in truth.items())
    staying = [cluster for name, cluster in truth.items() if kept[name] == name]
    assert score.twins_left == len(staying) - len(set(staying))


@pytest.mark.parametrize("seed", [1, 2])
def test_a_column_of_clusters(seed):
    rows = labelled_texts(seed)
    scores = evaluate(rows, label_field="group", shingle=[5, 1], threshold=[0.9, 0.3], workers=1)
    assert [(score.shingle, score.threshold) for score in scores] == [(1, 0.3), (1, 0.9), (5, 0.3), (5, 0.9)]
    assert any(score.wrong_drops for score in scores) and any(score.twins_left for score in scores)
    for score in scores:
        assert_cluster_scores(score, {row["id"]: row["Group"] for row in rows}, kept_as(rows, score))


def test_pages_without_a_label_are_matched_but_not_scored():
    rows = labelled_texts(3)
    truth = {row["id"]: row["Group"] for row in rows[::2]}
    labels = [{"id": name, "cluster": cluster} for name, cluster in truth.items()] + [{"id": "p01", "cluster": None}]
    scores = evaluate(rows, labels=labels, workers=1)
    assert [score.threshold for score in scores] == [0.5, 0.6, 0.7, 0.8, 0.9]
    assert (scores.pages, scores.labelled) == (80, 40)
    for score in scores:
        assert_cluster_scores(score, truth, kept_as(rows, score))


def test_only_judged_pairs_are_scored():
    rows = labelled_texts(4)
    pairs = random.Random(0).sample(list(combinations(rows, 2)), 1500)
    labels = [{"a": b["id"], "b": a["id"], "same": a["Group"] == b["Group"]} for a, b in pairs]
    for score in evaluate(rows, labels=labels, shingle=2, threshold=[0.4, 0.95], workers=1):
        kept = kept_as(rows, score)
        assert_pair_scores(score, [x["same"] for x in labels], [kept[x["a"]] == kept[x["b"]] for x in labels])
        different = {frozenset((x["a"], x["b"])) for x in labels if not x["same"]}
        assert score.wrong_drops == sum(frozenset(each) in different for each in kept.items())
        assert score.twins_left == len({x["a"] for x in labels if x["same"] and {x["a"], x["b"]} <= {*kept.values()}})
        assert score.ari is None


@pytest.mark.parametrize("options", [{}, {"words_only": True}, {"page_only": True, "keep": "longest"}])
def test_a_sweep_over_html_equals_a_run_for_each_setting(options):
    truth = {str(path): path.parent.name for path in sorted(CASES.rglob("*.html"))}
    labels = [{"id": name, "cluster": cluster} for name, cluster in truth.items()]
    for score in evaluate(CASES, labels=labels, shingle=[2, 5, 13], threshold=0.6, workers=1, **options):
        assert_cluster_scores(score, truth, kept_as(CASES, score, **options))


def test_the_best_row_is_marked_and_its_command_runs(cli, tmp_path):
    rows = labelled_texts(1)
    path = tmp_path / "my $pages.jsonl"
    save(path, jsonl(rows))
    asked = ("evaluate", path, "--label-field", "Group", "--shingle", 1, "--shingle", 3, "--words-only", "--workers", 1)
    scores, lines = cli(*asked, "--json").rows, cli(*asked).out.splitlines()
    assert list(scores[0]) == "shingle threshold precision recall f1 ari wrong_drops twins_left".split()  # noqa: SIM905
    [best] = [line.split() for line in lines if line.endswith("  best")]
    assert float(best[4]) == round(max(score["f1"] for score in scores), 3)
    assert "a little lower" in lines[-2]
    expected = dedup(rows, shingle=int(best[0]), threshold=float(best[1]), words_only=True, workers=1)
    found = cli(*shlex.split(lines[-1])[1:], "--json").rows
    assert [row["canonical"] for row in found] == [row.canonical for row in expected]
