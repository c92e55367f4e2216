"""`evaluate`: what `dedup` would do at each of several settings, scored against labels."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product

import numpy as np

from lshdedup.api.dedup import PathName
from lshdedup.errors import LshdedupError
from lshdedup.evaluation import Scores, cluster_in, clusters_of, locate, read_labels, score
from lshdedup.matching.corpus import Corpus, Part
from lshdedup.matching.decisions import match
from lshdedup.matching.job import Job
from lshdedup.matching.ranking import find_named, rank
from lshdedup.matching.templates import take_out_templates
from lshdedup.pages import Record
from lshdedup.progress import Progress, silent
from lshdedup.results import Failure
from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_SHINGLE, TRIED_THRESHOLDS, Limits, check_shingle, check_threshold
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Input, Inputs
from lshdedup.sources.columnar import cell_of
from lshdedup.sql import connect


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

    The arguments are the options of `lshdedup evaluate`. The pages are read, freed of templates and ranked once.
    """
    if (labels is None) == (label_field is None):
        raise LshdedupError("Give either --labels FILE or --label-field NAME.")
    thresholds = sorted(set(map(check_threshold, np.ravel(threshold).tolist() or TRIED_THRESHOLDS)))
    shingles = sorted(set(map(check_shingle, np.ravel(shingle).tolist() or [DEFAULT_SHINGLE])))
    job = Job.of(locals() | {"threshold": thresholds[0], "shingle": shingles[0]}, carry=label_field is not None)
    listed = [] if labels is None else read_labels(labels)
    with Scratch() as scratch:
        corpus = job.corpus(scratch.path / "corpus")
        names = _read(job, corpus, label_field)
        truth = clusters_of(names) if labels is None else locate(listed, corpus.pages["id"].to_pylist())
        if not job.page_only:
            take_out_templates(corpus, job.memory, job.progress)
        with connect(job.memory, job.workers, corpus.folder / "spill") as database:
            order = rank(database, find_named(database, corpus.pages, job), job)
        settings, scores, partial = list(product(shingles, thresholds)), [], 0
        for done, (size, level) in enumerate(settings):
            job.progress("Scoring", done, len(settings))
            corpus.reshingle(size)
            matches = match(corpus, order, 0, replace(job, threshold=level), scratch, silent)
            kept_as = np.where(matches.has_twin, matches.partner, np.arange(len(corpus)))
            scores.append(score(size, level, truth, kept_as))
            partial += bool((matches.partial & ~matches.has_twin).any())
        unread = corpus.pages.select(["id", "source", "record", "error"]).drop_null().to_pylist()
        return Scores(
            scores, len(corpus), len(np.unique(truth.rows)), [Failure(*row.values()) for row in unread], partial
        )


def _read(job: Job, corpus: Corpus, column: str | None) -> dict[int, str]:
    """Fill the corpus, and return the cluster that the column names for each row."""
    inputs, names = Inputs(job.inputs, job.options), {}

    def noting_labels(column: str) -> Iterator[Record]:
        has_column = False
        for row, record in enumerate(inputs.pages()):
            has_column = has_column or cell_of(record, column) is not None
            if (name := cluster_in(record, column)) is not None:
                names[row] = name
            yield record
        if not has_column:
            raise LshdedupError(f"No page has a column {column!r} beside its text; check --label-field.")

    pages = inputs.pages() if column is None else noting_labels(column)
    with closing(sketch_stream(pages, job.plan(), job.workers)) as stream:
        for sketches in stream:
            corpus.append(Part.of_sketches(sketches))
            job.progress("Reading", inputs.bytes_read, inputs.total_bytes)
    return names
