"""What a stage is given on a node, and how its tables pass to other tasks through shared storage.

A stage is a function of a `Task` and of tables. Each table's parameter has the name of the channel that it comes by.
A page goes by its number: its place among all the run's pages, from 0.

A task writes one file, with sections for each receiver, and returns only where the sections lie. Each attempt has a
file of its own, so one that was given up for dead can spoil nothing.

Pages reach the task that compares them in three steps: one stage asks, the parts serve, and the next stage gathers.
A part keeps two channels, since few stages need the larger: `pages`, with their signatures, and `evidence`.
"""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from importlib.metadata import version
from itertools import chain, pairwise
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.matching.corpus import PART_ROWS, Corpus, Part, take_rows
from lshdedup.matching.groups import Groups
from lshdedup.matching.job import Job
from lshdedup.matching.mains import PROFILE
from lshdedup.matching.ranking import rank
from lshdedup.regions.rules import Rules
from lshdedup.results import spilled
from lshdedup.scratch import Scratch
from lshdedup.settings import Settings
from lshdedup.sources.source import Source
from lshdedup.sql import connect

SECTION_BYTES = 16 * 2**20
READS_AT_ONCE = 8  # a bucket answers slowly, but answers many
PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
NOBODY = -1  # the receiver of a section without rows, which tells a channel's columns to tasks that get no other
MARKER = "shared"  # a file by which a node knows that it sees the driver's scratch folder
# A node without these would ask Amazon for a bucket that is elsewhere. Credentials are never sent.
S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_NO_SIGN_REQUEST")
MEMORY_FOR_A_PAGE = 4096  # in the task that sends or sorts its band keys

Stage = Callable[..., None]

STORED = ("pages", "evidence")  # they last until a stage writes them anew; other channels are read once


class Section(NamedTuple):
    channel: str
    to: int
    file: str
    offset: int
    length: int


@cache
def edition() -> str:
    """Equal for installations that read a page alike."""
    return f"{version('lshdedup')} (region rules {Rules().version('')}, {Settings()})"


@dataclass
class Run:
    """What every task knows. Consecutive shards make up a part, and keys are split into ranges by their hash."""

    job: Job
    folder: str
    archives: tuple[Source, ...]
    starts: Sequence[int] = (0,)  # (parts + 1) first pages
    shard_starts: Sequence[int] = (0,)  # (shards + 1) likewise
    ranges: int = 1
    edition: str = field(default_factory=edition)
    working_folder: str = field(default_factory=os.getcwd)
    s3: dict[str, str] = field(default_factory=lambda: {k: v for k, v in os.environ.items() if k in S3_SETTINGS})

    @property
    def task_pages(self) -> int:
        """About how many a task can hold."""
        return self.job.memory // MEMORY_FOR_A_PAGE

    def part_of(self, pages: NDArray[np.int64] | pa.ChunkedArray) -> NDArray[np.int64]:
        return np.searchsorted(self.starts, pages, "right") - 1

    def range_of(self, keys: NDArray[Any] | pa.ChunkedArray) -> NDArray[np.int64]:
        mixed = np.array(keys, np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
        return (mixed * np.uint64(self.ranges) >> np.uint64(32)).astype(np.int64)


class Receipt(NamedTuple):
    """All that the driver hears from a task."""

    sections: list[Section]
    counts: Counter[str]


class Task:
    """One call of a stage. `number` is that of its shard, part or range."""

    def __init__(self, run: Run, number: int, name: str, stack: ExitStack) -> None:
        self.run, self.job, self.number, self._name, self._stack = run, run.job, number, name, stack
        self._file = stack.enter_context(storage.open_write(storage.join(run.folder, name)))
        self.scratch = stack.enter_context(Scratch())  # on the node's own disk
        self.sections: list[Section] = []
        self.counts: Counter[str] = Counter()  # for the driver
        self._held: dict[str, list[pa.Table]] = {}  # held back, so that each receiver gets few sections
        self._held_bytes = 0

    @property
    def first(self) -> int:
        """The number of this part's first page."""
        return self.run.starts[self.number]

    @cached_property
    def database(self) -> duckdb.DuckDBPyConnection:
        return self._stack.enter_context(connect(self.job.memory, 1, self.scratch.path / "spill"))

    def rank(self, pages: pa.Table) -> NDArray[np.int64]:
        """Any pages, if they stand in the order of their numbers, rank among themselves as in the whole run."""
        return rank(self.database, pages, self.job)

    def send_home(self, channel: str, table: pa.Table, by: str = "page") -> None:
        """Send each row to the part that holds its page."""
        self.send(channel, table, self.run.part_of(table[by]))

    def spread(self, channel: str, table: pa.Table, by: str = "key") -> None:
        """Send each row to the range of its key."""
        self.send(channel, table, self.run.range_of(table[by]))

    def send(self, channel: str, table: pa.Table, to: NDArray[Any] | int) -> None:
        """Send each row to the task that `to` names for it. Rows keep their order."""
        if channel not in self._held:
            self._write(channel, table.schema.empty_table(), NOBODY)
            self._held[channel] = []
        for batch in table.append_column("to", [np.full(len(table), to, np.int32)]).to_batches(_rows_that_fit(table)):
            self._held[channel].append(pa.table(batch))
            self._held_bytes += batch.nbytes
            if self._held_bytes >= min(SECTION_BYTES * self.run.ranges, self.job.memory // 6):
                self.flush()

    def flush(self) -> None:
        for channel, held in self._held.items():
            if held:
                table = pa.concat_tables(held).sort_by("to")
                held.clear()
                to = table["to"].to_numpy()
                starts = np.union1d(np.flatnonzero(np.diff(to)) + 1, np.arange(0, len(to), _rows_that_fit(table)))
                for start, stop in pairwise([*starts, len(to)]):
                    self._write(channel, table[start:stop].drop_columns("to"), int(to[start]))
        self._held_bytes = 0

    def _write(self, channel: str, table: pa.Table, to: int) -> None:
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), table.schema, options=PACKED) as writer:
            writer.write_table(table)
        offset = self._file.tell()
        self.sections.append(Section(channel, to, self._name, offset, self._file.write(sink.getvalue())))


def perform(run: Run, stage: Stage, number: int, mail: list[list[Section]], arguments: dict[str, Any]) -> Receipt:
    if run.edition != edition():
        raise LshdedupError(f"A node has lshdedup {edition()}, not {run.edition}; install the same on every node.")
    os.environ.update(run.s3)
    with suppress(OSError):  # a node needs it only for relative paths, which are checked where they are used
        os.chdir(run.working_folder)
    if storage.describe(storage.join(run.folder, MARKER)) is None:
        raise LshdedupError(f"A node does not see {run.folder}; give --scratch a shared folder or an s3:// URL.")
    try:
        with ExitStack() as stack:
            task = Task(run, number, f"{stage.__name__}/{number}-{secrets.token_hex(6)}", stack)
            stage(task, *(receive(run.folder, sections) for sections in mail), **arguments)
            task.flush()
            return Receipt(task.sections, task.counts)
    except OSError as error:
        raise StorageError(
            f"A node cannot read or write its files: {storage.explain(error)}; check the space and the permissions"
            " of --scratch, --out and the node's TMPDIR, and run again."
        ) from error


class StorageError(LshdedupError):
    """A failure that may pass, or that another node may not have."""


def _rows_that_fit(table: pa.Table) -> int:
    return int(1 + SECTION_BYTES * len(table) // (table.nbytes + 1))


def receive(folder: str, sections: Sequence[Section]) -> pa.Table:
    """The rows of one or more sections of a channel, mapped from the node's own disk."""

    def others() -> Iterator[pa.Table]:
        for start in range(1, len(sections), READS_AT_ONCE):
            yield from pool.map(partial(_fetch, folder), sections[start : start + READS_AT_ONCE])

    with ThreadPoolExecutor(READS_AT_ONCE) as pool:
        first = _fetch(folder, sections[0])
        return spilled(chain([first], others()), first.schema)


def _fetch(folder: str, section: Section) -> pa.Table:
    system, key = storage.filesystem(storage.join(folder, section.file))
    with system.open_input_file(key) as file:
        file.seek(section.offset)
        data = file.read_buffer(section.length)
    if len(data) < section.length:
        raise OSError(f"{section.file} is cut off")
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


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
