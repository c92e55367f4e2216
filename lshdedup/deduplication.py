"""`dedup`: the whole pipeline, from inputs to decisions and outputs."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.job import Job
from lshdedup.matching.corpus import Corpus
from lshdedup.matching.rows import Decisions
from lshdedup.pages import Record
from lshdedup.progress import Progress, silent
from lshdedup.regions.rules import Rules
from lshdedup.scratch import Scratch
from lshdedup.settings import DEFAULT_THRESHOLD, Limits, check_keep, check_memory, check_threshold, check_workers
from lshdedup.sources import Input, Inputs, ReadOptions
from lshdedup.workers import sketch_stream

if TYPE_CHECKING:
    from lshdedup.matching.decisions import Outside

PathName = str | os.PathLike[str]
KEEP_BY_TIME = ("oldest", "newest")


def dedup(
    inputs: Input | Iterable[Input],
    *,
    threshold: float = DEFAULT_THRESHOLD,
    estimate: bool = False,
    keep: str = "best",
    prefer: str | Sequence[str] | None = None,
    config: PathName | None = None,
    out: PathName | None = None,
    main_text: bool = False,
    overwrite: bool = False,
    index: PathName | None = None,
    against: PathName | None = None,
    report: PathName | None = None,
    ray: str | None = None,
    scratch: PathName | None = None,
    base_url: str | None = None,
    html_field: str | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    workers: int | None = None,
    memory: int | str | None = None,
    limits: Limits | None = None,
    progress: Progress = silent,
) -> Decisions:
    """Decide for each page of `inputs` (paths, or `Page` objects) whether it is kept or is a duplicate.

    The arguments are the options of `lshdedup dedup`. Nothing is written unless `out`, `index` or `report` asks for it.
    """
    if main_text and out is None:
        raise LshdedupError("--main-text needs somewhere to write; add --out DIR.")
    job = Job(
        inputs=inputs,
        options=ReadOptions(html_field, text_field, id_field, base_url, limits or Limits(), keep in KEEP_BY_TIME),
        rules=None if config is None else Rules.load(config),
        threshold=check_threshold(threshold),
        estimate=estimate,
        keep=check_keep(keep),
        prefer=(prefer,) if isinstance(prefer, str) else tuple(prefer or ()),
        out=_name(out),
        main_text=main_text,
        overwrite=overwrite,
        index=_name(index),
        against=_name(against),
        report=_name(report),
        scratch=_name(scratch),
        workers=check_workers(workers),
        memory=check_memory(memory),
        progress=progress,
    )
    if ray is not None:
        from lshdedup.distributed import dedup_on_ray

        return dedup_on_ray(job, ray)
    return _dedup_here(job)


def _name(path: PathName | None) -> str | None:
    return None if path is None else os.fspath(path)


def _dedup_here(job: Job) -> Decisions:
    if job.scratch is not None and not os.path.isdir(job.scratch):
        raise LshdedupError(f"The scratch folder {job.scratch} is not a folder on this machine; make it first.")
    with ExitStack() as stack:
        scratch = stack.enter_context(Scratch(job.scratch))
        reads_twice = job.report is not None or (job.out is not None and not job.main_text)
        inputs = Inputs(job.inputs, job.options, scratch.path if reads_twice else None)
        rules, output, feed, journal = job.rules, None, None, None

        # Everything that can be refused is checked before the first page is read.
        _check_places(job, inputs.paths)
        if job.report is not None:
            from lshdedup.web.report import check_report_path, write_run_report

            check_report_path(job.report, inputs)
        if job.against is not None and not _feeds_what_it_searches(job):
            from lshdedup.index.against import check_against

            rules = rules or check_against(job.against)
        if job.out is not None:
            from lshdedup.outputs import Output

            output = stack.enter_context(Output(job.out, inputs, job.main_text, job.overwrite))
        if job.index is not None:
            from lshdedup.index.feed import Feed
            from lshdedup.resume import Journal

            feed = stack.enter_context(
                Feed(job.index, job.rules, job.options, sources=inputs.sources, workers=job.workers, memory=job.memory)
            )
            rules = feed.rules
            journal = Journal(Path(job.index, "resume"), (inputs.paths, job.options), job.plan(rules))

        plan, pages = job.plan(rules), _Pages(inputs, note_gone=feed is not None)
        corpus = Corpus(scratch.path / "corpus", exact=not job.estimate)
        stream = journal.sketch(iter(pages), job.workers) if journal else sketch_stream(pages, plan, job.workers)
        job.progress("Reading", 0, inputs.total_bytes)
        for sketches in stack.enter_context(closing(stream)):
            corpus.append_sketches(sketches)
            if output and job.main_text:
                output.add_texts(sketches)
            if feed:
                feed.put(sketches)
                for record in pages.gone_before(len(corpus)):
                    feed.put_gone(record)
            job.progress("Reading", inputs.bytes_read, inputs.total_bytes)
        if feed:
            for record in pages.gone_before(len(corpus)):
                feed.put_gone(record)
            feed.flush()

        from lshdedup.matching.decisions import decide

        decisions = decide(
            corpus,
            threshold=job.threshold,
            keep=job.keep,
            prefer=job.prefer,
            workers=job.workers,
            memory=job.memory,
            outside=_outside(job, corpus),
            skipped=pages.skipped,
            progress=job.progress,
        )
        if output:
            output.write(decisions, job.workers, job.progress)
        if job.report is not None:
            write_run_report(job, corpus, decisions, inputs, plan)
        if journal:
            journal.discard()
        return decisions


def _check_places(job: Job, inputs: list[str]) -> None:
    """The output is replaced as a whole, and is a copy of inputs that must not change meanwhile."""
    if job.out is None:
        return

    def within(folder: str, path: str) -> bool:
        return storage.contains(*(storage.resolve(storage.normalise(each)) for each in (folder, path)))

    for option, path in (("--index", job.index), ("--against", job.against), ("--scratch", job.scratch)):
        if path is not None and within(job.out, path):
            raise LshdedupError(f"{path} lies in the output {job.out}; give {option} a folder outside it.")
    for path in inputs:
        if job.index is not None and not job.main_text and within(path, job.index):
            raise LshdedupError(f"{job.index} lies in the input {path}; with --out, give --index a folder outside it.")


def _feeds_what_it_searches(job: Job) -> bool:
    return bool(job.index and job.against and os.path.realpath(job.index) == os.path.realpath(job.against))


def _outside(job: Job, corpus: Corpus) -> "Outside | None":
    if job.against is None:
        return None
    from lshdedup.index.against import match_against

    keep = "first" if _feeds_what_it_searches(job) else job.keep  # what the index held before must win
    job.progress("Searching the index", 0, None)
    return match_against(
        job.against,
        corpus,
        threshold=job.threshold,
        keep=keep,
        workers=job.workers,
        memory=job.memory,
        progress=job.progress,
    )


class _Pages:
    """The pages among the inputs' records. It counts the rest, and notes where each 404 stood."""

    def __init__(self, inputs: Inputs, note_gone: bool) -> None:
        self.skipped = 0
        self._inputs, self._note_gone = inputs, note_gone
        self._gone: deque[tuple[int, Record]] = deque()

    def __iter__(self) -> Iterator[Record]:
        for place, record in enumerate(self._inputs.records()):
            if record.is_page:
                yield record
                continue
            if record.kind == "gone" and self._note_gone:
                self._gone.append((place - self.skipped, record))
            self.skipped += 1

    def gone_before(self, pages: int) -> Iterator[Record]:
        while self._gone and self._gone[0][0] <= pages:
            yield self._gone.popleft()[1]
