"""Fit both stages of the model, and a model for each fold that has seen nothing of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from lshdedup.html.outline import Outline
from lshdedup.html.vocabulary import BUCKET_BITS
from lshdedup.regions.model import Floats, Model
from training.boosting import boost
from training.building import compiled
from training.examples import Example
from training.sites import FOLDS

SEED = 1
# How much one page of each kind counts.
PAGE_WEIGHTS = {
    "web": 3.0,
    "shop or forum": 6.0,  # or a listing; they are few beside the articles, and less like each other
    "news": 7.0,
    "old news": 0.5,
    "repost": 0.4,
    "post": 0.3,
    "note": 0.15,
    "gallery": 0.15,
    "manual": 0.4,
    "moved": 0.5,
    "layout": 0.4,
}
REAL = ("web", "shop or forum", "news")
# The other kinds count this much less in the first stage. They repeat the same frames, whose names it would learn by
# heart, and what they teach is structure, which only the trees can see.
MADE_UP_SHARE = 0.3
EPOCHS, STEP, DAMPING, FORGET = 3, 0.1, 0.4, 0.15
FEWEST_PAGES = 3  # a cue must stand on this many real pages
ROWS = 400_000  # about how many blocks are drawn for the trees

FAR, NEAR, TEXT = range(3)  # the columns of the first stage's weights
SHAPES = 4  # the cues that come before a block's first words


@dataclass(frozen=True)
class Lesson:
    """The part of an example that the model sees."""

    fold: int
    kind: str
    outline: Outline  # without the frame's blocks
    cues: NDArray[np.uint16]
    labels: Floats
    weights: Floats  # what an error on each block costs the page's F1, roughly
    open: NDArray[np.bool_]  # the blocks that the trees decide


def lessons_of(examples: Iterable[Example]) -> list[Lesson]:
    lessons = []
    for example in examples:
        is_seen, is_open = compiled("stages").candidates_of(example.outline)
        if is_open.any():
            outline = example.outline._replace(blocks=example.outline.blocks[is_seen])
            words, labels = outline.blocks["words"], example.labels[is_seen]
            scale = max(words @ labels + 10, words.sum() / 6)
            weights = (PAGE_WEIGHTS[example.kind] * words / scale).astype(np.float32)
            cues = compiled("stages").cues_of(outline)
            lessons.append(Lesson(example.fold, example.kind, outline, cues, labels, weights, is_open[is_seen]))
    return lessons


class Trainer:
    def __init__(self, lessons: list[Lesson]) -> None:
        self.lessons = lessons
        self.cue_weights = cache(self._fit_cues)

    def fit(self, held_out: frozenset[int] = frozenset()) -> Model:
        """The trees learn from first scores that never saw the page's own fold, as they will be in use."""
        random = np.random.default_rng(SEED)
        lessons = [lesson for lesson in self.lessons if lesson.fold not in held_out]
        rate = ROWS / sum(float(lesson.weights @ lesson.open) for lesson in lessons)
        rows, labels, weights = [], [], []
        for lesson in lessons:
            chance = np.minimum(1, lesson.weights * lesson.open * rate)
            drawn = random.random(len(chance)) < chance
            cues = lesson.cues
            if random.random() < FORGET:
                cues = cues * (np.arange(cues.shape[1]) < SHAPES)  # as in a language that it does not know
            known = self.cue_weights(held_out | {lesson.fold})
            scores = compiled("stages").first_scores(lesson.outline, cues, known)
            rows.append(compiled("stages").features_of(lesson.outline, lesson.cues, scores)[drawn])
            labels.append(lesson.labels[drawn])
            weights.append(lesson.weights[drawn] * rate / chance[drawn])
        trees = boost(np.concatenate(rows), np.concatenate(labels), np.concatenate(weights), random)
        return Model(self.cue_weights(held_out), trees)

    def fit_folds(self) -> list[Model]:
        return [self.fit(frozenset([fold])) for fold in range(FOLDS)]

    def _fit_cues(self, held_out: frozenset[int]) -> Floats:
        """Logistic regression by AdaGrad, a page at a step."""
        random = np.random.default_rng(SEED)
        lessons = [lesson for lesson in self.lessons if lesson.fold not in held_out]
        pages = np.zeros((1 << BUCKET_BITS, 3), np.int32)
        for lesson in lessons:
            if lesson.kind in (*REAL, "manual", "layout"):
                pages[lesson.outline.names, FAR] += 1
                pages[lesson.cues[:, : SHAPES if lesson.kind == "layout" else None], TEXT] += 1
        pages[:, NEAR], pages[0] = pages[:, FAR], 0
        steps = np.where(pages >= FEWEST_PAGES, STEP, 0).astype(np.float32)
        descent = compiled("loops").AdaGrad(steps, DAMPING, compiled("stages").FADE)
        for _ in range(EPOCHS):
            for number in random.permutation(len(lessons)):
                lesson = lessons[number]
                elements, blocks = lesson.outline.elements, lesson.outline.blocks
                scores = compiled("stages").first_scores(lesson.outline, lesson.cues, descent.weights)["total"]
                beliefs = 0.5 + 0.5 * scores / np.sqrt(3.0 + scores * scores)
                errors = (beliefs - lesson.labels) * lesson.weights
                errors *= 1 if lesson.kind in REAL else MADE_UP_SHARE
                tree = elements["parent"], elements["names_start"], elements["names_stop"]
                descent.step(*tree, lesson.outline.names, blocks["element"], lesson.cues, errors)
        return descent.weights
