"""Score the models of the folds, each on the sites that it was not trained on.

    python -m training.held_out FOLDER WCXB NEWS [--corpora web news spliced ...]

FOLDER holds the models that `python -m training --folds FOLDER` wrote.
"""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict
from importlib import import_module
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from benchmarks import corpora, hard_pairs
from benchmarks.score import Truth, words
from benchmarks.wcxb import Labelled, read_labelled
from lshdedup import Page, dedup
from lshdedup.matching.rows import Decisions
from lshdedup.pages import Record
from lshdedup.regions.model import Model
from lshdedup.regions.rules import Rules
from lshdedup.settings import MAIN
from lshdedup.sketches import reading
from lshdedup.sketches.batch import Plan, Sketches
from lshdedup.sketches.pages import sketch_records
from training.sites import FOLDS, fold_of_package, fold_of_url
from training.splitting import split_html

CORPORA = ("web", "news", "spliced", "spliced-news", "short-posts", "second-pages", "recrawls", "debian")
BATCH_PAGES = 64

Figures = dict[str, float]


class Unseen(NamedTuple):
    """A page, and the fold whose model has not seen its site."""

    fold: int
    id: str
    content: bytes
    main: str


def held_out_figures(
    models: Sequence[Model], web: list[Labelled], news: list[Labelled], wanted: Iterable[str] = CORPORA
) -> dict[str, Figures]:
    scorers: dict[str, Callable[[], Figures]] = {
        "web": lambda: score_main(models, _by_fold(corpora.web_pages, web)),
        "news": lambda: {"f1": score_main(models, _by_fold(corpora.web_pages, news))["f1"]},
        "spliced": lambda: score_dedup(models, _by_fold(corpora.spliced_pages, web)),
        "spliced-news": lambda: score_dedup(models, _by_fold(corpora.spliced_pages, news)),
        "short-posts": lambda: score_dedup(models, _by_fold(hard_pairs.short_posts, web + news)),
        "second-pages": lambda: score_dedup(models, _by_fold(hard_pairs.second_pages, web)),
        "recrawls": lambda: score_dedup(models, _by_fold(hard_pairs.recrawls, web + news)),
        "debian": lambda: score_dedup(models, list(_debian())),
    }
    return {corpus: {name: round(value, 4) for name, value in scorers[corpus]().items()} for corpus in wanted}


def score_main(models: Sequence[Model], pages: list[Unseen]) -> Figures:
    found = {}
    for page in pages:
        split = split_html(page.content, None, None, "", Rules(), models[page.fold])
        found[page.id] = split.texts[MAIN].replace(b"\0", b"\n").decode(errors="replace")
    return Truth({page.id: page.main for page in pages}).score_main(found)


def score_dedup(models: Sequence[Model], pages: list[Unseen]) -> Figures:
    rows = ({"id": row.id, "status": row.status, "canonical": row.canonical} for row in dedup_unseen(models, pages))
    return asdict(Truth({page.id: page.main for page in pages}).score_dedup(rows))


def dedup_unseen(models: Sequence[Model], pages: list[Unseen]) -> Decisions:
    """One run of `dedup` over all folds. Its workers know only the shipped model, so the pages are read here."""
    folds = {page.id: page.fold for page in pages}

    def sketch_here(records: Iterable[Record], plan: Plan, workers: int) -> Iterator[Sketches]:
        for fold, run in groupby(records, lambda record: folds[record.id]):
            while batch := list(islice(run, BATCH_PAGES)):
                with patch.object(reading, "shipped_model", return_value=models[fold]):
                    sketches = sketch_records(batch, plan)
                yield sketches

    with patch.object(import_module(dedup.__module__), "sketch_stream", sketch_here):
        return dedup((Page(page.id, html=page.content) for page in sorted(pages)), workers=1)


def model_paths(folder: Path) -> list[Path]:
    return [folder / f"fold{fold}.npz" for fold in range(FOLDS)]


def _by_fold(build: Callable[[list[Labelled]], Iterable[corpora.Page]], labelled: list[Labelled]) -> list[Unseen]:
    """Built within each fold, so that both the frame and the content of a spliced page are new to its model."""
    return [
        Unseen(fold, f"pages/{name}", content, main)
        for fold in range(FOLDS)
        for name, content, main in build([page for page in labelled if fold_of_url(page.url) == fold])
        if len(words(main)) >= corpora.MIN_WORDS
    ]


def _debian() -> Iterator[Unseen]:
    folder = corpora.debian()
    for name, main in Truth.read(folder / "truth.jsonl").texts.items():
        yield Unseen(fold_of_package(name.split("/")[1]), name, (folder / name).read_bytes(), main)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.held_out", description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path, help="where `python -m training --folds` wrote the models")
    parser.add_argument("wcxb", type=Path, help="a WCXB checkout, or a .jsonl.xz of one")
    parser.add_argument("news", type=Path, help="a .jsonl.xz of Fundus's parser test pages")
    parser.add_argument("--corpora", nargs="+", choices=CORPORA, default=CORPORA, help="score only these")
    arguments = parser.parse_args()
    if missing := [path for path in model_paths(arguments.folder) if not path.is_file()]:
        parser.error(f"{missing[0]} is missing; write it with `python -m training --folds {arguments.folder}`.")
    models = [Model.load(path) for path in model_paths(arguments.folder)]
    web, news = read_labelled(arguments.wcxb), read_labelled(arguments.news)
    for corpus in arguments.corpora:
        print(json.dumps(held_out_figures(models, web, news, [corpus])), flush=True)


if __name__ == "__main__":
    main()
