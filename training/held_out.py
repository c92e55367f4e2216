"""Score the models of the folds, each on the sites that it was not trained on."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from benchmarks import corpora
from benchmarks.score import Truth
from benchmarks.wcxb import Labelled
from lshdedup import Page, dedup
from lshdedup.regions.html import Split, split_html
from lshdedup.regions.model import Model
from lshdedup.regions.rules import Rules
from lshdedup.settings import MAIN
from lshdedup.sketches.pages import THIN_WORDS
from lshdedup.tokens import hash_words
from training.sites import fold_of_package, fold_of_url


def held_out_figures(models: list[Model], labelled: list[Labelled]) -> dict[str, dict[str, float]]:
    by_fold = [[page for page in labelled if fold_of_url(page.url) == fold] for fold in range(len(models))]
    # Spliced within each fold, so that both the frame and the content of a page are new to its model.
    web, spliced = (
        [(model, *page) for model, pages in zip(models, by_fold, strict=True) for page in build(pages)]
        for build in (corpora.web_pages, corpora.spliced_pages)
    )
    found = {f"pages/{name}": _main(_split(content, model)) for model, name, content, _ in web}
    return {
        "web": Truth({f"pages/{name}": text for _, name, _, text in web}).score_main(found),
        "spliced": _score_dedup(spliced),
        "debian": _score_dedup(_debian(models)),
    }


def _debian(models: list[Model]) -> Iterator[tuple[Model, str, bytes, str]]:
    folder = corpora.debian()
    for name, text in Truth.read(folder / "truth.jsonl").texts.items():
        yield models[fold_of_package(name.split("/")[1])], name, (folder / name).read_bytes(), text


def _score_dedup(pages: Iterable[tuple[Model, str, bytes, str]]) -> dict[str, float]:
    """All folds go through one run of `dedup`, as text, since a run has only one model."""
    stand_ins, truth = [], {}
    for model, name, content, text in pages:
        split = _split(content, model)
        main = _main(split)
        if split.guess or len(hash_words(main)) < THIN_WORDS:  # matches only a page that shows the same
            main = hashlib.sha256(repr((split.title, split.images, split.texts)).encode()).hexdigest()
        stand_ins.append(Page(name, text=main))
        truth[name] = text
    rows = ({"id": row.id, "status": row.status, "canonical": row.canonical} for row in dedup(stand_ins, workers=1))
    return asdict(Truth(truth).score_dedup(rows))


def _split(content: bytes, model: Model) -> Split:
    return split_html(content, None, None, "", Rules(), model)


def _main(split: Split) -> str:
    return split.texts[MAIN].replace(b"\0", b"\n").decode(errors="replace")
