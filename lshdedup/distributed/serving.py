"""Bringing pages to the task that compares them: one stage asks, the parts serve, and the next stage gathers."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.distributed import channels
from lshdedup.distributed.channels import EVIDENCE, PAGES, SERVED, VALUES, Channel, part_of, with_columns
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
    task.send_home(channels.WANTED, pa.table({"page": pages, "task": to}))


def serve(task: Task, with_evidence: bool = True) -> None:
    """Answer what was asked of this part. Copies go without evidence, since their original's serves for them."""
    first, ranges = task.run.starts[task.number], task.run.ranges
    wanted, copies = task.inbox.table(channels.WANTED), task.inbox.table(channels.WANTED_COPIES)
    if not len(wanted) and not len(copies):
        return
    pages, named = task.inbox.table(PAGES), wanted["page"].to_numpy() - first
    pairs = np.concatenate([named * ranges + wanted["task"].to_numpy(), _copies(pages, copies, ranges)])
    rows, to = np.divmod(_distinct(pairs), ranges)
    is_needed, is_named = np.zeros((2, len(pages)), np.bool_)
    is_needed[rows] = is_named[named] = True

    def picked(table: pa.Table) -> pa.Table:
        own = table["page"].to_numpy() - first
        places = np.flatnonzero(is_needed[own])
        evidence = table["evidence"].take(pa.array(places, mask=~is_named[own[places]]))
        return with_columns(take_rows(table.drop_columns("evidence"), places), evidence=evidence)

    tables = (picked(table).select(SERVED.schema.names) for table in _whole(task, pages, with_evidence))
    task.outbox.send(SERVED, spilled(tables, SERVED.schema), to, np.cumsum(is_needed)[rows] - 1)


def gather(task: Task, channel: Channel = SERVED) -> Gathered:
    return _gather(task, task.inbox.stream(channel))


def own_pages(task: Task) -> Gathered:
    """All the pages of this part."""
    tables = _whole(task, task.inbox.table(PAGES), with_evidence=True)
    return _gather(task, (batch for table in tables for batch in table.to_batches()))


def _whole(task: Task, pages: pa.Table, with_evidence: bool) -> Iterator[pa.Table]:
    """This part's pages with their values, numbers and evidence, some at a time."""
    values, start = task.inbox.table(VALUES), 0
    numbers = task.run.starts[task.number] + np.arange(len(pages))
    pages = with_columns(pages, values=values["values"], profiles=values["profiles"], page=numbers)
    nothing = ({"evidence": pa.nulls(len(batch), EVIDENCE.schema.types[0])} for batch in values.to_batches())
    for batch in task.inbox.stream(EVIDENCE) if with_evidence else nothing:
        yield with_columns(pages.slice(start, len(batch["evidence"])), evidence=batch["evidence"])
        start += len(batch["evidence"])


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
