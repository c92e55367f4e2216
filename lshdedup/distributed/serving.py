"""Bringing pages to the task that compares them: one stage asks, the parts serve, and the next stage gathers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.distributed.channels import EVIDENCE, PAGES, SERVED, VALUES, WANTED, WANTED_COPIES, Channel, part_of
from lshdedup.distributed.tasks import Task
from lshdedup.matching.corpus import Corpus, take_rows
from lshdedup.matching.groups import Groups
from lshdedup.results import spilled


class Gathered(NamedTuple):
    corpus: Corpus
    numbers: NDArray[np.int64]  # of its pages, ascending

    def rows(self, groups: Groups) -> Groups:
        return Groups(np.searchsorted(self.numbers, groups.members), groups.offsets)

    def pages(self, groups: Groups) -> Groups:
        return Groups(self.numbers[groups.members], groups.offsets)


def ask(task: Task, pages: NDArray[np.int64], to: NDArray[np.int64] | int) -> None:
    """Have each page served to the range that `to` names for it."""
    pages, to = np.divmod(_distinct(pages * task.run.ranges + to), task.run.ranges)
    task.send_home(WANTED, pa.table({"page": pages, "task": to}))


def serve(task: Task, with_evidence: bool) -> None:
    """Answer what was asked of this part. Copies go without evidence, since their original's serves for them."""
    first, ranges = task.run.starts[task.number], task.run.ranges
    wanted, copies = task.inbox.table(WANTED), task.inbox.table(WANTED_COPIES)
    if not len(wanted) and not len(copies):
        return
    pages = task.inbox.table(PAGES)
    named = wanted["page"].to_numpy() - first
    pairs = np.concatenate([named * ranges + wanted["task"].to_numpy(), _copies(pages, copies, ranges)])
    rows, to = np.divmod(_distinct(pairs), ranges)
    needed, named = _distinct(rows), _distinct(named)

    table = take_rows(pages, needed).append_column("page", [first + needed])
    values = spilled(_pick(task.inbox.stream(VALUES), needed), VALUES.schema)
    evidence = pa.nulls(len(needed), EVIDENCE.schema.types[0])
    if with_evidence and len(named):
        places = np.searchsorted(needed, named)
        evidence = _spread(spilled(_pick(task.inbox.stream(EVIDENCE), named), EVIDENCE.schema), places, len(needed))
    table = table.append_column("values", values["values"]).append_column("profiles", values["profiles"])
    task.outbox.send(SERVED, table.append_column("evidence", evidence), to, np.searchsorted(needed, rows))


def gather(task: Task, channel: Channel = SERVED) -> Gathered:
    return _gather(task, task.inbox.stream(channel))


def own_pages(task: Task) -> Gathered:
    """All the pages of this part."""
    pages, values = task.inbox.table(PAGES), task.inbox.table(VALUES)

    def batches() -> Iterator[pa.RecordBatch]:
        start = 0
        for evidence in task.inbox.stream(EVIDENCE):
            numbers = task.run.starts[task.number] + start + np.arange(len(evidence))
            table = pages.slice(start, len(evidence)).append_column("page", [numbers])
            for name in values.column_names:
                table = table.append_column(name, values[name].slice(start, len(evidence)))
            yield from table.append_column("evidence", evidence["evidence"]).to_batches()
            start += len(evidence)

    return _gather(task, batches())


def _gather(task: Task, batches: Iterable[pa.RecordBatch]) -> Gathered:
    corpus, numbers = task.job.corpus(task.scratch.path / "corpus"), [np.empty(0, np.int64)]
    for batch in batches:
        corpus.append(part_of(batch))
        numbers.append(batch["page"].to_numpy())
    return Gathered(corpus, np.concatenate(numbers))


def _distinct(numbers: NDArray[np.int64]) -> NDArray[np.int64]:
    numbers = np.sort(numbers)  # np.unique hashes, which is several times as slow
    return numbers[np.diff(numbers, prepend=-1) != 0]


def _copies(pages: pa.Table, wanted: pa.Table, ranges: int) -> NDArray[np.int64]:
    """`row * ranges + task` for each page with a copy key that a task wants."""
    if not len(wanted):
        return np.empty(0, np.int64)
    wanted = wanted.sort_by("copy_key")
    keys, sought = pages["copy_key"].to_numpy(), wanted["copy_key"].to_numpy()
    places = np.searchsorted(sought, keys).clip(max=len(sought) - 1)
    rows = np.flatnonzero((sought[places] == keys) & (pages["words"].to_numpy() > 0))
    pairs: NDArray[np.int64] = rows * ranges + wanted["task"].to_numpy()[places[rows]]
    return pairs


def _pick(batches: Iterable[pa.RecordBatch], rows: NDArray[np.int64]) -> Iterator[pa.Table]:
    start = 0
    for batch in batches:
        first, last = np.searchsorted(rows, [start, start + len(batch)])
        yield pa.table(batch.take(rows[first:last] - start))
        start += len(batch)


def _spread(table: pa.Table, places: NDArray[np.int64], length: int) -> pa.ChunkedArray:
    """The evidence at these ascending places of a longer column, with empty lists between. Nothing is copied."""
    chunks, done, start = [], 0, 0
    for lists in table["evidence"].chunks:
        own = places[done : done + len(lists)]
        if len(own):
            done += len(own)
            stop = length if done == len(places) else own[-1] + 1
            offsets = lists.offsets.to_numpy()[np.searchsorted(own, np.arange(start, stop + 1))]
            chunks.append(pa.LargeListArray.from_arrays(offsets, lists.values))
            start = stop
    return pa.chunked_array(chunks)
