"""The count of a page's words that another lacks, against sets of tuples."""

import random

import numpy as np

from lshdedup import Page
from lshdedup.matching.comparing.words import count_lacking
from lshdedup.sketches.batch import Plan
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Inputs
from lshdedup.sources.source import ReadOptions


def lacking(own, other):
    run = min(5, len(own))
    runs = {tuple(other[at : at + run]) for at in range(len(other))}
    held = {at + step for at in range(len(own) - run + 1) if tuple(own[at : at + run]) in runs for step in range(run)}
    return len(own) - len(held)


def test_words_outside_every_shared_run_are_counted():
    lots = random.Random(0)
    texts = [lots.choices(["ant", "bee", "cat"], k=lots.randint(1, 80)) for _ in range(20)]
    records = Inputs([Page(str(at), text=" ".join(words)) for at, words in enumerate(texts)], ReadOptions()).records()
    pages = [
        batch.evidence[start:stop]
        for batch in sketch_stream(records, Plan(evidence=True), 1)
        for start, stop in batch.spans
    ]
    evidence, offsets = np.concatenate(pages), np.cumsum([0, *map(len, pages), 0])
    rows, others = np.divmod(np.arange(400), 20)
    expected = [lacking(texts[row], texts[other]) for row, other in zip(rows, others, strict=True)]
    assert count_lacking(evidence, offsets, rows, others, 5).tolist() == expected
    assert count_lacking(evidence, offsets, np.array([0, 20, 0]), np.array([20, 0, 99]), 5).tolist() == [-1] * 3
