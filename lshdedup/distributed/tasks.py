"""What a stage is given on a node.

A stage is a function of a `Task` and of tables. Each table's parameter has the name of the channel that it comes by.
A page goes by its number: its place among all the run's pages, from 0.
"""

import os
import secrets
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.distributed.exchange import SECTION_BYTES, Outbox, Section, receive
from lshdedup.errors import LshdedupError
from lshdedup.matching.job import Job
from lshdedup.matching.ranking import rank
from lshdedup.regions.rules import Rules
from lshdedup.scratch import Scratch
from lshdedup.settings import Settings
from lshdedup.sources import Source
from lshdedup.sql import connect

MARKER = "shared"  # a file by which a node knows that it sees the driver's scratch folder
# A node without these would ask Amazon for a bucket that is elsewhere. Credentials are never sent.
S3_SETTINGS = ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_NO_SIGN_REQUEST")
MEMORY_FOR_A_PAGE = 4096  # in the task that sends or sorts its band keys

Stage = Callable[..., None]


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

    def __init__(self, run: Run, number: int, outbox: Outbox, stack: ExitStack) -> None:
        self.run, self.job, self.number, self.send, self._stack = run, run.job, number, outbox.send, stack
        self.scratch = stack.enter_context(Scratch())  # on the node's own disk
        self.counts: Counter[str] = Counter()  # for the driver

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


def perform(run: Run, stage: Stage, number: int, mail: list[list[Section]], arguments: dict[str, Any]) -> Receipt:
    if run.edition != edition():
        raise LshdedupError(f"A node has lshdedup {edition()}, not {run.edition}; install the same on every node.")
    os.environ.update(run.s3)
    with suppress(OSError):  # a node needs it only for relative paths, which are checked where they are used
        os.chdir(run.working_folder)
    if storage.describe(storage.join(run.folder, MARKER)) is None:
        raise LshdedupError(f"A node does not see {run.folder}; give --scratch a shared folder or an s3:// URL.")
    name, room = (
        f"{stage.__name__}/{number}-{secrets.token_hex(6)}",
        min(SECTION_BYTES * run.ranges, run.job.memory // 6),
    )
    try:
        with storage.open_write(storage.join(run.folder, name)) as file, ExitStack() as stack:
            task = Task(run, number, outbox := Outbox(file, name, room), stack)
            stage(task, *(receive(run.folder, sections) for sections in mail), **arguments)
            outbox.flush()
            return Receipt(outbox.sections, task.counts)
    except OSError as error:
        raise StorageError(
            f"A node cannot read or write its files: {storage.explain(error)}; check the space and the permissions"
            " of --scratch, --out and the node's TMPDIR, and run again."
        ) from error


class StorageError(LshdedupError):
    """A failure that may pass, or that another node may not have."""
