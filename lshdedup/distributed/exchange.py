"""Tables that pass between tasks through shared storage, in channels that have names.

A task writes one file, with sections for each receiver, and returns only where the sections lie. Each attempt has a
file of its own, so one that was given up for dead can spoil nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, pairwise
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.results import spilled

SECTION_BYTES = 16 * 2**20
READS_AT_ONCE = 8  # a bucket answers slowly, but answers many
PACKED = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
NOBODY = -1  # the receiver of a section without rows, which tells a channel's columns to tasks that get no other


class Section(NamedTuple):
    channel: str
    to: int
    file: str
    offset: int
    length: int


class Outbox:
    """It holds up to `room` bytes back, so that each receiver gets few sections."""

    def __init__(self, file: BinaryIO, name: str, room: int) -> None:
        self._file, self._name, self._room = file, name, room
        self._held: dict[str, list[pa.Table]] = defaultdict(list)
        self._held_bytes = 0
        self.sections: list[Section] = []

    def send(self, channel: str, table: pa.Table, to: NDArray[Any] | int) -> None:
        """Send each row to the task that `to` names for it. Rows keep their order."""
        if channel not in self._held:
            self._write(channel, table.schema.empty_table(), NOBODY)
            self._held[channel] = []
        for batch in table.append_column("to", [np.full(len(table), to, np.int32)]).to_batches(_rows_that_fit(table)):
            self._held[channel].append(pa.table(batch))
            self._held_bytes += batch.nbytes
            if self._held_bytes >= self._room:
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
