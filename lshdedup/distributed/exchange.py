"""Tables that pass between tasks through shared storage.

A task writes one file, with a section for each receiver, and returns only where the sections lie. Each attempt has a
file of its own, so one that was given up for dead can spoil nothing.
"""

import secrets
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.distributed.channels import Channel
from lshdedup.matching.corpus import take_rows
from lshdedup.results import spilled

SECTION_BYTES = 16 * 2**20
READS_AT_ONCE = 8  # a bucket answers slowly, but answers many
PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)

Section = tuple[str, int, int]  # a file's name, an offset and a length


@dataclass
class Receipt:
    """All that the driver hears from a task."""

    file: str
    sections: dict[str, NDArray[np.int64]] = field(default_factory=dict)  # by channel: (k, 3) receiver, offset, length
    written: int = 0
    read: int = 0
    counts: dict[str, int] = field(default_factory=dict)


class Inbox:
    def __init__(self, folder: str, sections: Mapping[str, Sequence[Section]]) -> None:
        self._folder, self._sections = folder, sections
        self.bytes_read = 0

    def stream(self, channel: Channel) -> Iterator[pa.RecordBatch]:
        """The rows in the order of their senders, in batches of about SECTION_BYTES."""
        return map(pa.concat_batches, batched(self._received(channel), lambda batch: batch.nbytes, SECTION_BYTES))

    def table(self, channel: Channel) -> pa.Table:
        return spilled((pa.table(batch) for batch in self.stream(channel)), channel.schema)

    def _received(self, channel: Channel) -> Iterator[pa.RecordBatch]:
        sections = self._sections[channel.name]
        with ThreadPoolExecutor(READS_AT_ONCE) as pool:
            for start in range(0, len(sections), READS_AT_ONCE):
                for data in pool.map(self._fetch, sections[start : start + READS_AT_ONCE]):
                    self.bytes_read += len(data)
                    yield from pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False))

    def _fetch(self, section: Section) -> pa.Buffer:
        name, offset, length = section
        system, key = storage.filesystem(storage.join(self._folder, name))
        with system.open_input_file(key) as file:
            file.seek(offset)
            data = file.read_buffer(length)
        if len(data) < length:
            raise OSError(f"{name} is cut off")
        return data


class Outbox:
    def __init__(self, folder: str, name: str, stack: ExitStack) -> None:
        self._folder, self._stack = folder, stack
        self._name = f"{name}-{secrets.token_hex(6)}"
        self._file: BinaryIO | None = None
        self._size = 0
        self._sections: dict[str, list[tuple[int, int, int]]] = defaultdict(list)
        self._held: dict[tuple[Channel, int], tuple[list[pa.RecordBatch], int]] = {}

    def send(
        self, channel: Channel, table: pa.Table, to: NDArray[Any] | int, rows: NDArray[np.int64] | None = None
    ) -> None:
        """Send each row, or each of `rows`, to the task that `to` names for it. Rows keep their order."""
        table = table.select(channel.schema.names).cast(channel.schema)
        rows = np.arange(len(table)) if rows is None else rows
        if not len(rows):
            return
        to = np.broadcast_to(to, len(rows))
        order = np.argsort(to.astype(np.min_scalar_type(to.max())), kind="stable")  # small types sort in linear time
        step = 1 + SECTION_BYTES * len(table) // (table.nbytes + 1)
        for places in np.split(order, np.flatnonzero(np.diff(to[order])) + 1):
            for start in range(0, len(places), step):
                self._write(channel, take_rows(table, rows[places[start : start + step]]), int(to[places[0]]))

    def append(self, channel: Channel, batch: pa.RecordBatch, to: int = 0) -> None:
        """Add to a table that comes in many small batches, and goes whole to one receiver."""
        batches, size = self._held.get((channel, to), ([], 0))
        batches.append(batch := batch.select(channel.schema.names))
        self._held[channel, to] = batches, size + batch.nbytes
        if size + batch.nbytes >= SECTION_BYTES:
            self._flush(channel, to)

    def finish(self) -> Receipt:
        for channel, to in list(self._held):
            self._flush(channel, to)
        sections = {name: np.array(spans, np.int64) for name, spans in self._sections.items()}
        return Receipt(self._name, sections, self._size)

    def _flush(self, channel: Channel, to: int) -> None:
        self._write(channel, pa.table(pa.concat_batches(self._held.pop((channel, to))[0])), to)

    def _write(self, channel: Channel, table: pa.Table, to: int) -> None:
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, channel.schema, options=PACKED) as writer:
            writer.write_table(table)
        data = sink.getvalue()
        if self._file is None:
            self._file = self._stack.enter_context(storage.open_write(storage.join(self._folder, self._name)))
        self._file.write(data)
        self._sections[channel.name].append((to, self._size, len(data)))
        self._size += len(data)


class Post:
    """The driver's list of the sections that wait for a receiver."""

    def __init__(self) -> None:
        self._files: list[str] = []
        self._waiting: dict[str, list[NDArray[np.int64]]] = defaultdict(list)

    def add(self, receipt: Receipt) -> None:
        for name, spans in receipt.sections.items():
            self._waiting[name].append(np.column_stack([spans, np.full(len(spans), len(self._files))]))
        self._files.append(receipt.file)

    def mail(self, receivers: int, *channels: Channel) -> Iterator[dict[str, list[Section]]]:
        """For each receiver in turn, its sections of each channel."""
        sections = {channel.name: self._sections(channel, receivers) for channel in channels}
        return ({name: next(own) for name, own in sections.items()} for _ in range(receivers))

    def _sections(self, channel: Channel, receivers: int) -> Iterator[list[Section]]:
        """Those of each receiver in turn, in the order in which they were added."""
        spans = np.concatenate([np.empty((0, 4), np.int64), *self._waiting[channel.name]])
        spans = spans[np.argsort(spans[:, 0], kind="stable")]
        return (
            [(self._files[file], offset, length) for _, offset, length, file in own.tolist()]
            for own in np.split(spans, np.searchsorted(spans[:, 0], np.arange(1, receivers)))
        )

    def forget(self, channel: Channel) -> None:
        self._waiting[channel.name].clear()
