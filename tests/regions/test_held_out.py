"""Scoring with the models of the folds."""

import training.splitting
from lshdedup.regions.model import shipped_model
from lshdedup.regions.splitter import split_markups
from lshdedup.sketches import reading
from tests.regions.pages import framed, post
from tests.texts import W
from training.held_out import Unseen, score_dedup, score_main


def test_each_page_is_split_by_the_model_of_its_fold(monkeypatch):
    models, used = [shipped_model()._replace(), shipped_model()._replace()], []

    def noting_the_model(markups, ignored, model, *rest):
        used.extend(id(model) for _ in markups)
        return split_markups(markups, ignored, model, *rest)

    for module in (training.splitting, reading):
        monkeypatch.setattr(module, "split_markups", noting_the_model)
    pages = [
        Unseen(fold, f"pages/posts/{number}", framed(post(word, 200), "article").encode(), W(word, 0, 200))
        for number, (fold, word) in enumerate([(0, "a"), (0, "b"), (1, "a")])
    ]
    score = score_dedup(models, pages)
    assert (score["dropped"], score["precision"], score["recall"]) == (1, 1, 1)
    assert score_main(models, pages)["f1"] > 0.95
    assert used == [id(models[page.fold]) for page in pages] * 2
