"""What a stage is given on a node, and how its tables pass to other tasks through shared storage.

A stage is a function of a `Task` and of tables. Each table's parameter has the name of the channel that it comes by.
A page goes by its number: its place among all the run's pages, from 0.

A task writes one file, with sections for each receiver, and returns only where the sections lie. Each attempt has a
file of its own, so one that was given up for dead can spoil nothing.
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
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.matching.ranking import rank
from lshdedup.regions.rules import Rules
from lshdedup.results import spilled
from lshdedup.scratch import Scratch
from lshdedup.settings import Settings
from lshdedup.sources import Source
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
