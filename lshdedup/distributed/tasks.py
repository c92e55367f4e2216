"""What a stage is given on a node."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.distributed.channels import Channel
from lshdedup.distributed.exchange import Inbox, Outbox, Receipt, Section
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


@cache
def edition() -> str:
    """Equal for installations that read a page alike."""
    return f"{version('lshdedup')} (region rules {Rules().version('')}, {Settings()})"


@dataclass(frozen=True)
class Run:
    """What every task knows. Consecutive shards make up a part, and keys are split into ranges by their hash."""

    job: Job
    folder: str
    archives: tuple[Source, ...] = ()
    starts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))  # (parts + 1) first pages
    shard_starts: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))  # (shards + 1) likewise
    ranges: int = 1
    task_pages: int = 1  # about how many a task can hold
    edition: str = field(default_factory=edition)
    working_folder: str = field(default_factory=os.getcwd)
    s3: dict[str, str] = field(default_factory=lambda: {k: v for k, v in os.environ.items() if k in S3_SETTINGS})

    def part_of(self, pages: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.searchsorted(self.starts, pages, "right") - 1

    def range_of(self, keys: NDArray[Any]) -> NDArray[np.int64]:
        mixed = keys.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
        return (mixed * np.uint64(self.ranges) >> np.uint64(32)).astype(np.int64)


class Task:
    """One call of a stage. `number` is that of its shard, part or range."""

    def __init__(self, run: Run, number: int, inbox: Inbox, outbox: Outbox, stack: ExitStack) -> None:
        self.run, self.job, self.number = run, run.job, number
        self.inbox, self.outbox, self._stack = inbox, outbox, stack
        self.counts: dict[str, int] = {}  # for the driver

    @cached_property
    def scratch(self) -> Scratch:
        """On the node's own disk."""
        return self._stack.enter_context(Scratch())

    @cached_property
    def database(self) -> duckdb.DuckDBPyConnection:
        return self._stack.enter_context(connect(self.job.memory, 1, self.scratch.path / "spill"))

    def rank(self, pages: pa.Table) -> NDArray[np.int64]:
        """Any pages, if they stand in the order of their numbers, rank among themselves as in the whole run."""
        return rank(self.database, pages, self.job)

    def send_home(self, channel: Channel, table: pa.Table, by: str = "page") -> None:
        """Send each row to the part that holds its page."""
        self.outbox.send(channel, table, self.run.part_of(table[by].to_numpy()))


def perform(
    run: Run, stage: Callable[..., None], name: str, number: int, mail: Mapping[str, Sequence[Section]], *more: object
) -> Receipt:
    if run.edition != edition():
        raise LshdedupError(f"A node has lshdedup {edition()}, not {run.edition}; install the same on every node.")
    os.environ.update(run.s3)
    with suppress(OSError):  # a node needs it only for relative paths, which are checked where they are used
        os.chdir(run.working_folder)
    if storage.describe(storage.join(run.folder, MARKER)) is None:
        raise LshdedupError(f"A node does not see {run.folder}; give --scratch a shared folder or an s3:// URL.")
    try:
        with ExitStack() as stack:
            task = Task(run, number, Inbox(run.folder, mail), Outbox(run.folder, name, stack), stack)
            stage(task, *more)
            return replace(task.outbox.finish(), read=task.inbox.bytes_read, counts=task.counts)
    except OSError as error:
        raise StorageError(
            f"A node cannot read or write its files: {storage.explain(error)}; check the space and the permissions"
            " of --scratch, --out and the node's TMPDIR, and run again."
        ) from error


class StorageError(LshdedupError):
    """A failure that may pass, or that another node may not have."""
