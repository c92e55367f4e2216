"""Retrain the model that finds main, and score it on sites that it was not trained on."""

import argparse
import json
import random
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from benchmarks.wcxb import Labelled, read_labelled
from lshdedup.regions.model import WEIGHTS, Model
from training.examples import Example, label_by_text, relabel_by_words
from training.fitting import Trainer, lessons_of
from training.held_out import held_out_figures, model_paths
from training.layouts import layout_examples
from training.manuals import manual_examples
from training.sites import FOLDS, fold_of_url
from training.splices import cut_pages, old_news_examples, spliced_examples

HELD_OUT = Path(__file__).with_name("held_out.json")
LAYOUTS = 5000


def web_example(page: Labelled, fold: int) -> Example:
    if page.type in ("collection", "forum", "listing", "product"):
        return relabel_by_words(label_by_text(page.id, "shop or forum", fold, page.html, page.main), page.main)
    return label_by_text(page.id, "web", fold, page.html, page.main)


def examples(labelled: list[Labelled], news: list[Labelled]) -> Iterator[Example]:
    prose = []
    for fold in range(FOLDS):
        pages = [page for page in labelled if fold_of_url(page.url) == fold]
        yield from (web_example(page, fold) for page in pages)
        stories = [page for page in news if fold_of_url(page.url) == fold]
        yield from (label_by_text(page.id, "news", fold, page.html, page.main) for page in stories)
        cuts = list(cut_pages(pages))
        yield from spliced_examples(cuts, fold)
        yield from old_news_examples([*cuts, *cut_pages(stories)], fold, random.Random(fold))
        prose.append([escape(word) for page in pages if page.type == "article" for word in page.main.split()])
    yield from manual_examples()
    yield from layout_examples(LAYOUTS, prose)


def save(model: Model, path: Path) -> None:
    np.savez_compressed(path, cues=model.cues, **model.trees._asdict())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("wcxb", type=Path, help="a WCXB checkout, or a .jsonl.xz of one")
    parser.add_argument("news", type=Path, help="a .jsonl.xz of Fundus's parser test pages")
    parser.add_argument("--folds", type=Path, metavar="FOLDER", help="also write the model of each fold here")
    arguments = parser.parse_args()
    labelled, news = read_labelled(arguments.wcxb), read_labelled(arguments.news)
    trainer = Trainer(lessons_of(examples(labelled, news)))
    save(trainer.fit(), WEIGHTS)
    print(f"Wrote {WEIGHTS}. If it changed, raise MODEL_VERSION in rules.py.", flush=True)
    models = trainer.fit_folds()
    if arguments.folds:
        arguments.folds.mkdir(parents=True, exist_ok=True)
        for model, path in zip(models, model_paths(arguments.folds), strict=True):
            save(model, path)
    figures = held_out_figures(models, labelled, news)
    HELD_OUT.write_text(json.dumps(figures, indent=2) + "\n")
    print(f"Wrote {HELD_OUT}: {json.dumps(figures)}")


if __name__ == "__main__":
    main()
