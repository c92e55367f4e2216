"""Reading the texts of `dedup --exclude` into the file of runs that the workers test pages against."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.pages import Record
from lshdedup.regions.rules import Rules
from lshdedup.scratch import Scratch
from lshdedup.sketches.batch import Exclusion, Plan
from lshdedup.sketches.exclusion import MOST_WORDS, list_runs, open_runs, write_runs
from lshdedup.sketches.workers import sketch_stream
from lshdedup.sources.formats import TABLES
from lshdedup.sources.inputs import Input, Inputs
from lshdedup.sources.listing import list_sources
from lshdedup.sources.source import STDIN, ReadOptions
from lshdedup.tokens import hash_texts

LONGEST_RUN = 1000
QUESTION_COLUMNS = ("question", "prompt", "problem")  # as test sets name theirs


@contextmanager
def excluding(
    job: Job, texts: Input | Iterable[Input], field: str | Sequence[str] | None, length: int, scratch: str | None
) -> Iterator[Job]:
    """The job with its exclusion. Any text that cannot be read refuses the run, which would pass for clean."""
    if not 1 <= length <= LONGEST_RUN:
        raise LshdedupError(f"--passage is a number of words from 1 to {LONGEST_RUN:,}, not {length}.")
    if _names_stdin(texts) and _names_stdin(job.inputs):
        raise LshdedupError("Standard input can be read only once; save the pages or the excluded texts to a file.")
    job.progress("Reading the excluded texts", 0, None)
    names: list[bytes] = []
    words, sizes = [np.empty(0, np.uint64)], [np.zeros(1, np.int64)]
    pages = (each for each in _records(texts, _choices(job.options, field)) if each.is_page)
    plan = Plan(job.rules or Rules(), limits=job.options.limits, all_regions=False, digests=False, text=True)
    with closing(sketch_stream(pages, plan, job.workers)) as stream:
        for batch in stream:
            for each, error in zip(batch.records, batch.errors, strict=True):
                if error is not None:
                    place = f"{each.source or each.id}, record {each.record}"
                    raise LshdedupError(f"--exclude cannot read {place}: {error}.")
            # Of HTML only main counts, or a site's footer would exclude all its pages.
            hashes, offsets = hash_texts(
                [batch.texts_of(at)["main"].encode("utf-8", "replace") for at in range(len(batch))]
            )
            names += [record.id.encode() for record in batch.records]
            words.append(hashes)
            sizes.append(np.diff(offsets))
    if sum(map(len, words)) > MOST_WORDS:
        raise LshdedupError(f"--exclude takes at most {MOST_WORDS:,} words; split the texts over several runs.")
    runs, with_stock = list_runs(np.concatenate(words), np.cumsum(np.concatenate(sizes)), names, length)
    digest = hashlib.sha256()
    for array in (runs.lengths, runs.words, runs.offsets, runs.name_offsets, runs.names):
        digest.update(array.data)
    used = int(runs.lengths.sum())
    with Scratch(scratch) as folder:
        with open(folder.path / "runs", "wb") as file:
            write_runs(runs, file)
        del runs, words
        try:
            yield replace(job, exclude=Exclusion(file.name, digest.hexdigest(), used, len(names) - used, with_stock))
        finally:
            open_runs.cache_clear()


def _names_stdin(inputs: object) -> bool:
    return isinstance(inputs, str | list | tuple) and STDIN in _split(inputs)[0]


def _split(texts: Any) -> tuple[list[str], Any]:
    """The paths, and whatever is held in memory."""
    if isinstance(texts, str | os.PathLike | Iterator):
        texts = list(texts) if isinstance(texts, Iterator) else [texts]
    if not isinstance(texts, list | tuple):
        return [], texts
    paths = [storage.normalise(item) for item in texts if isinstance(item, str | os.PathLike)]
    return paths, [item for item in texts if not isinstance(item, str | os.PathLike)]


def _choices(run: ReadOptions, field: str | Sequence[str] | None) -> list[ReadOptions]:
    """The ways to read a table of excluded texts. The first whose columns it has is taken."""
    plain = ReadOptions(limits=run.limits)
    if field:
        columns = [replace(plain, text_field=field)]
    else:
        named = replace(plain, html_field=run.html_field, text_field=run.text_field)
        columns = [named] if named != plain else []
        columns += [*(replace(plain, text_field=name) for name in QUESTION_COLUMNS), plain]
    return list(dict.fromkeys(replace(each, id_field=id) for each in columns for id in (run.id_field, None)))


def _records(texts: Input | Iterable[Input], choices: list[ReadOptions]) -> Iterator[Record]:
    paths, held = _split(texts)
    sources = list_sources(paths)
    plain = ReadOptions(limits=choices[0].limits)
    files = Inputs.share(sources, plain)
    for source in sources:
        if source.size == 0 and (source.folder is None or source.format in TABLES) and not source.error:
            raise LshdedupError(f"--exclude cannot read {source.path}, which has 0 bytes; was it cut off?")
        if source.format in TABLES:  # as if it were named: in a folder of pages, a table may be passed over
            read = partial(Inputs.read, source=replace(source, folder=None), strict=True)
            once = [plain if plain in choices else choices[-1]]
            yield from _first_that_fits(read, [], choices if source.size is not None else once, source.path)
            continue
        for record in files.read(source):
            if record.kind == "skipped" and source.folder is None and source.format != "archive":
                raise LshdedupError(f"--exclude cannot read {source.path}, which is of no known format.")
            yield record
    yield from _first_that_fits(Inputs.records, held, choices, "the given rows")


def _first_that_fits(
    read: Callable[[Inputs], Iterator[Record]], held: Any, choices: list[ReadOptions], name: str
) -> Iterator[Record]:
    causes = []
    for options in choices:
        try:
            records = read(Inputs(held, options))
            return chain(list(islice(records, 1)), records)
        except LshdedupError as error:
            causes.append(str(error).rstrip("."))
    cause = next(cause for cause in reversed(causes) if "--id-field" not in cause)
    cause = cause.replace("--html-field or ", "").replace("--text-field", "--exclude-field")
    raise LshdedupError(f"--exclude cannot read {name}: {cause}.")
