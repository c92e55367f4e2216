"""What `dedup` would do at each of several settings. The pages are read, freed of templates and ranked once."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace

import numpy as np

from lshdedup.errors import LshdedupError
from lshdedup.evaluation.labels import Label, cluster_in, clusters_of, locate
from lshdedup.evaluation.scores import Scores, score
from lshdedup.matching.corpus import Corpus, Part
from lshdedup.matching.job import Job
from lshdedup.matching.matches import match
from lshdedup.matching.ranking import find_named, rank
from lshdedup.matching.templates import take_out_templates
from lshdedup.pages import Record
from lshdedup.progress import silent
from lshdedup.results import Failure
from lshdedup.scratch import Scratch
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources import Inputs
from lshdedup.sources.batches import cell_of
from lshdedup.sql import connect


def sweep(job: Job, labels: list[Label] | str, settings: list[tuple[int, float]]) -> Scores:
    """`labels` may be the name of a column. `settings` are sizes of shingle, each with a threshold."""
    with Scratch() as scratch:
        corpus = job.corpus(scratch.path / "corpus")
        names = _read(job, corpus, labels if isinstance(labels, str) else None)
        truth = clusters_of(names) if isinstance(labels, str) else locate(labels, corpus.pages["id"].to_pylist())
        if not job.page_only:
            take_out_templates(corpus, job.memory, job.progress)
        with connect(job.memory, job.workers, corpus.folder / "spill") as database:
            order = rank(database, find_named(database, corpus.pages, job), job)
        scores, partial = [], 0
        for done, (shingle, threshold) in enumerate(settings):
            job.progress("Scoring", done, len(settings))
            corpus.reshingle(shingle)
            matches = match(corpus, order, 0, replace(job, threshold=threshold), scratch, silent)
            kept_as = np.where(matches.has_twin, matches.partner, np.arange(len(corpus)))
            scores.append(score(shingle, threshold, truth, kept_as))
            partial += bool((matches.partial & ~matches.has_twin).any())
        unread = corpus.pages.select(["id", "source", "record", "error"]).drop_null().to_pylist()
        return Scores(scores, len(corpus), truth.count_pages(), [Failure(*row.values()) for row in unread], partial)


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
