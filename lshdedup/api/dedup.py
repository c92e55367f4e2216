"""`dedup`: the whole pipeline, from inputs to decisions and outputs."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import Part
from lshdedup.matching.decisions import decide
from lshdedup.matching.job import Job
from lshdedup.matching.rows import DECISION_SCHEMA, Decisions
from lshdedup.matching.templates import take_out_templates
from lshdedup.progress import Progress, silent
from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_SHINGLE, DEFAULT_THRESHOLD, EXCLUDED_WORDS, Limits
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.inputs import Input, Inputs

PathName = str | os.PathLike[str]


def dedup(
    inputs: Input | Iterable[Input],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    shingle: int = DEFAULT_SHINGLE,
    estimate: bool = False,
    page_only: bool = False,
    words_only: bool = False,
    keep: str = "best",
    prefer: str | Sequence[str] | None = None,
    rank: str | None = None,
    exclude: Input | Iterable[Input] | None = None,
    exclude_field: str | Sequence[str] | None = None,
    passage: int = EXCLUDED_WORDS,
    config: PathName | None = None,
    out: PathName | None = None,
    decisions: PathName | None = None,
    main_text: bool = False,
    markdown: bool = False,
    overwrite: bool = False,
    index: PathName | None = None,
    against: PathName | None = None,
    report: PathName | None = None,
    ray: str | None = None,
    scratch: PathName | None = None,
    base_url: str | None = None,
    html_field: str | None = None,
    text_field: str | Sequence[str] | None = None,
    id_field: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Decisions:
    """Decide for each page of `inputs` (paths, tables, dicts or `Page` objects) whether it is kept or is a duplicate.

    The arguments are the options of `lshdedup dedup`. Nothing is written unless one of them names a place.
    """
    rows, record = run_dedup(**locals())
    record()
    return rows


def run_dedup(
    exclude: Any, exclude_field: Any, passage: int, ray: str | None, rank: str | None, **arguments: Any
) -> tuple[Decisions, Callable[[], None]]:
    """The rows, and what records the run as complete in its index.

    A run without `--out` has its rows as its output, so the caller records it only once those have been written.
    """
    job = Job.of(arguments, rank_field=rank, carry=arguments["main_text"])
    if job.main_text and job.out is None:
        raise LshdedupError("--main-text needs somewhere to write; add --out DIR.")
    if job.markdown and not job.main_text:
        raise LshdedupError("--markdown says how to write the main text; add --main-text and --out DIR.")
    if exclude is None and (exclude_field or passage != EXCLUDED_WORDS):
        raise LshdedupError("--passage and --exclude-field say how to use --exclude; give that too.")
    if job.shingle != DEFAULT_SHINGLE and (job.index is not None or job.against is not None):
        raise LshdedupError(f"An index has shingles of {DEFAULT_SHINGLE} words; leave out --shingle to use one.")
    if ray is None and job.scratch is not None and not os.path.isdir(job.scratch):
        raise LshdedupError(f"The scratch folder {job.scratch} is not a folder on this machine; make it first.")
    with ExitStack() as stack:
        if job.decisions is not None:
            from lshdedup.outputs.tables import check_table_path, write_decisions

            check_table_path(job.decisions, DECISION_SCHEMA.names)
        if exclude is not None:
            from lshdedup.api.excluding import excluding

            job = stack.enter_context(excluding(job, exclude, exclude_field, passage, None if ray else job.scratch))
        if ray is None:
            rows, record = _dedup_here(job)
        else:
            from lshdedup.distributed.driver import dedup_on_ray

            rows, record = dedup_on_ray(job, ray), None
        if job.decisions is not None and job.out is None:  # an output writes them itself, with what it has to add
            write_decisions(rows.to_arrow(), job.decisions)
    return rows, record or (lambda: None)


def _dedup_here(job: Job) -> tuple[Decisions, Callable[[], None] | None]:
    with ExitStack() as stack:
        scratch = stack.enter_context(Scratch(job.scratch))
        reads_twice = job.report is not None or (job.out is not None and not job.main_text)
        inputs = Inputs(job.inputs, job.options, scratch.path if reads_twice else None)
        rules, output, writer, journal = job.rules, None, None, None

        # Everything that can be refused is checked before the first page is read.
        if job.report is not None:
            from lshdedup.web.report import check_report_path, write_run_report

            check_report_path(job.report, inputs)
        if job.against is not None:
            from lshdedup.index.clusters.shards import shared_rules

            rules = shared_rules(job)
        if job.out is not None:
            from lshdedup.outputs.folder import Output

            output = stack.enter_context(closing(Output(job, inputs, scratch.path)))
        if job.index is not None:
            from lshdedup.index.ingest.journal import Journal
            from lshdedup.index.ingest.writer import Writer
            from lshdedup.index.store.database import JOURNALS, Store

            writer = Writer(Store(job.index, workers=job.workers, memory=job.memory), inputs, rules)
            rules = writer.rules
            stored = job.plan(rules, writer.passages)
            stored = stored if job.main_text else replace(stored, pieces=writer.needs_pieces)
            journal = Journal(Path(job.index, JOURNALS), (inputs.paths, job.options), stored)

        plan = job.plan(rules, bool(writer and writer.passages))
        if output and output.origin:
            plan = replace(plan, digests=True)  # by which that index knows its pages
        corpus = job.corpus(scratch.path / "corpus")
        if writer and journal:
            stream = writer.pass_through(inputs.records(), partial(journal.sketch, workers=job.workers))
        else:
            stream = sketch_stream(inputs.pages(), plan, job.workers)
        job.progress("Reading", 0, inputs.total_bytes)
        for sketches in stack.enter_context(closing(stream)):
            corpus.append(Part.of_sketches(sketches))
            if output and job.main_text:
                output.add_texts(sketches)
            job.progress("Reading", inputs.bytes_read, inputs.total_bytes)

        shard = None
        if job.index is not None or job.against is not None or (output and output.origin):
            from lshdedup.index.clusters.shards import ShardRun

            shard = ShardRun(job, inputs, corpus, plan.rules)
            if output and job.index is not None:
                output.origin = shard.origin
        if not job.page_only:
            take_out_templates(corpus, job.memory, job.progress)
        deciding = partial(decide, corpus, job, progress=job.progress, skipped=inputs.skipped, **job.notes(inputs))
        decisions = shard.settle(deciding) if shard else deciding()
        if output:
            output.write(decisions, corpus)
        record = shard.completion(decisions, writer.serials) if shard and writer else None
        if record and output:
            record()
        if job.report is not None:
            write_run_report(job, corpus, decisions, inputs, plan)
        if journal:
            journal.discard()
        return decisions, None if output else record
