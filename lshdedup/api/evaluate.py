"""`evaluate`: what `dedup` would do at each of several settings, scored against labels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from lshdedup.api.dedup import KEEP_BY_TIME, PathName
from lshdedup.errors import LshdedupError
from lshdedup.evaluation.labels import read_labels
from lshdedup.evaluation.scores import Scores
from lshdedup.evaluation.sweep import sweep
from lshdedup.matching.job import Job
from lshdedup.matching.options import Clustering
from lshdedup.progress import Progress, silent
from lshdedup.regions.rules import Rules
from lshdedup.settings import DEFAULT_SHINGLE, TRIED_THRESHOLDS, Limits, check_shingle, check_threshold
from lshdedup.sources import Input, ReadOptions


def evaluate(
    inputs: Input | Iterable[Input],
    *,
    labels: Input | Iterable[Input] | None = None,
    label_field: str | None = None,
    threshold: float | Sequence[float] = TRIED_THRESHOLDS,
    shingle: int | Sequence[int] = DEFAULT_SHINGLE,
    page_only: bool = False,
    words_only: bool = False,
    keep: str = "best",
    prefer: str | Sequence[str] | None = None,
    config: PathName | None = None,
    base_url: str | None = None,
    html_field: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Scores:
    """Score each shingle size with each threshold against `labels`, or against the input's column `label_field`.

    The arguments are the options of `lshdedup evaluate`. The pages are read once.
    """
    if (labels is None) == (label_field is None):
        raise LshdedupError("Give either --labels FILE or --label-field NAME.")
    thresholds = sorted(set(map(check_threshold, np.ravel(threshold).tolist() or TRIED_THRESHOLDS)))
    shingles = sorted(set(map(check_shingle, np.ravel(shingle).tolist() or [DEFAULT_SHINGLE])))
    options = ReadOptions(html_field, text_field, id_field, base_url, limits or Limits(), keep in KEEP_BY_TIME)
    job = Job(
        inputs=inputs,
        options=replace(options, carry=label_field is not None),
        rules=None if config is None else Rules.load(config),
        **vars(Clustering.checked(thresholds[0], keep, prefer, workers, memory, words_only)),
        shingle=shingles[0],
        page_only=page_only,
        progress=progress,
    )
    given = str(label_field) if labels is None else read_labels(labels)
    return sweep(job, given, list(product(shingles, thresholds)))
