"""Bringing pages to the task that compares them: one stage asks, the parts serve, and the next stage gathers.

A part keeps two channels, since few stages need the larger: `pages`, with their signatures, and `evidence`.
"""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.distributed.tasks import Task
from lshdedup.matching.corpus import PART_ROWS, Corpus, Part, take_rows
from lshdedup.matching.groups import Groups
from lshdedup.matching.mains import PROFILE

STORED = ("pages", "evidence")  # they last until a stage writes them anew; other channels are read once


def with_columns(table: pa.Table, **columns: NDArray[Any] | pa.ChunkedArray) -> pa.Table:
    return pa.table([*table.columns, *columns.values()], [*table.column_names, *columns])


def matrix_column(matrix: NDArray[Any]) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(matrix.ravel(), matrix.shape[1])


def matrix_of(column: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    return np.array(pc.list_flatten(column)).reshape(-1, column.type.list_size)


def groups_table(groups: Groups) -> pa.Table:
    return pa.table({"members": pa.LargeListArray.from_arrays(groups.offsets, groups.members)})


def groups_of(table: pa.Table) -> Groups:
    return Groups.of_sizes(
        np.array(pc.list_flatten(table["members"])), np.array(pc.list_value_length(table["members"]))
    )


def store(task: Task, part: Part) -> None:
    profiles = matrix_column(part.profiles[:, None].view(np.uint64))
    task.send("pages", with_columns(part.pages, values=matrix_column(part.values), profiles=profiles), task.number)
    evidence = pa.LargeListArray.from_arrays(np.append(0, part.lengths.cumsum()), part.evidence)
    task.send("evidence", pa.table({"evidence": evidence}), task.number)


def whole(task: Task, pages: pa.Table, evidence: pa.Table | None = None) -> pa.Table:
    """This part's pages with their numbers and evidence."""
    column = pa.nulls(len(pages), pa.large_list(pa.int64())) if evidence is None else evidence["evidence"]
    return with_columns(pages, page=task.first + np.arange(len(pages)), evidence=column)


def gather(task: Task, served: pa.Table) -> tuple[Corpus, NDArray[np.int64]]:
    """Some whole pages as a corpus, and their numbers, which ascend."""
    corpus = task.job.corpus(task.scratch.path / "corpus")
    for batch in served.to_batches():
        evidence = batch["evidence"].flatten().to_numpy(), batch["evidence"].value_lengths().fill_null(0).to_numpy()
        corpus.append(Part(batch, matrix_of(batch["values"]), matrix_of(batch["profiles"]).view(PROFILE), *evidence))
    return corpus, served["page"].to_numpy()


def ask(task: Task, pages: NDArray[np.int64], to: NDArray[np.int64] | int) -> None:
    """Have each page served to the range that `to` names for it."""
    task.send_home("wanted", pa.table(_distinct(task, pages, to), ["page", "receiver"]))


def hand_on(task: Task, channel: str, groups: Groups, to: NDArray[np.int64]) -> None:
    """Send each set of pages to a range, and have its pages served there."""
    task.send(channel, groups_table(groups), to)
    ask(task, groups.members, np.repeat(to, groups.sizes))


def serve_signatures(task: Task, wanted: pa.Table, pages: pa.Table) -> None:
    send_pages(task, whole(task, pages), wanted)


def serve_evidence(task: Task, wanted: pa.Table, pages: pa.Table, evidence: pa.Table) -> None:
    send_pages(task, whole(task, pages, evidence), wanted)


def serve_copies(task: Task, wanted: pa.Table, wanted_copies: pa.Table, pages: pa.Table, evidence: pa.Table) -> None:
    """Copies go without evidence, since their original's serves for them."""
    pages = whole(task, pages, evidence)
    copies = pages.select(["copy_key", "page"]).join(wanted_copies, "copy_key", join_type="inner", use_threads=False)
    send_pages(task, pages, wanted, copies.drop_columns("copy_key"))


def send_pages(task: Task, pages: pa.Table, wanted: pa.Table, *without_evidence: pa.Table) -> None:
    """Send each `page` of these tables to its `receiver`, from all the whole pages of this part."""
    numbers, to = _distinct(task, *map(np.array, pa.concat_tables([wanted, *without_evidence]).columns))
    needs_evidence = np.isin(numbers, wanted["page"])
    for start in range(0, len(numbers) + 1, PART_ROWS):
        some = take_rows(pages, numbers[span := slice(start, start + PART_ROWS)] - task.first)
        evidence = pc.if_else(needs_evidence[span], some["evidence"], None)
        task.send("served", with_columns(some.drop_columns("evidence"), evidence=evidence), to[span])


def _distinct(task: Task, pages: NDArray[np.int64], to: NDArray[np.int64] | int) -> list[NDArray[np.int64]]:
    pairs = np.sort(pages * task.run.ranges + to)  # np.unique hashes, which is several times as slow
    return list(np.divmod(pairs[np.diff(pairs, prepend=-1) != 0], task.run.ranges))
