"""The sorted tables of passage hashes, called runs: their layout, and making and merging them in bounded memory.

An entry takes 6 bytes, as its hash alone would. In a run of up to 2**b pages, a hash's top b bits name its bucket, and
leave room for the page's number in that run:

    entry = (hash << b | number) % 2**48

A file holds the entries in order, a directory of where each bucket starts, the pages' serial numbers, and their count.
"""

from collections.abc import Iterable, Iterator, Sequence
from mmap import mmap
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup.errors import DamagedTablesError
from lshdedup.sketches.winnowing import HASH_BITS

ENTRY = np.dtype([("low", "<u4"), ("high", "<u2")])
PIECE = 2**21  # entries sorted at a time
SORTED_PAGES = 2 ** (64 - HASH_BITS)  # so many can be numbered beside a whole hash in one integer
# The hashes of one shingle, which share 28 bits, must lie in one bucket. A page takes at least 14 bytes.
LARGEST_RUN = 14 * 2**28  # bytes
LEAST_BITS = 12  # runs are merged in at most 2**12 pieces, so each piece is of whole buckets


class PassageRun(NamedTuple):
    data: NDArray[np.uint8]  # the whole file
    directory: NDArray[np.uint32]  # (2**b + 1) into the entries
    serials: NDArray[np.int32]  # by the pages' numbers in this run

    @classmethod
    def of(cls, file: mmap | bytes) -> Self:
        numbers = np.frombuffer(file, np.uint32)
        serials = len(numbers) - 1 - int(numbers[-1])
        directory = serials - 1 - 2 ** _bits(int(numbers[-1]))
        entry_bytes = 4 * directory  # with up to 2 bytes that align the directory
        if entry_bytes < 0 or numbers[serials - 1] != entry_bytes // ENTRY.itemsize:
            raise DamagedTablesError
        return cls(numbers.view(np.uint8), numbers[directory:serials], numbers[serials:-1].view(np.int32))

    @property
    def entries(self) -> NDArray[Any]:
        return self.data[: int(self.directory[-1]) * ENTRY.itemsize].view(ENTRY)


def widened(entries: NDArray[Any]) -> NDArray[np.uint64]:
    """Entries or stored hashes as integers."""
    values = entries["high"].astype(np.uint64)
    values <<= 32
    values |= entries["low"]
    return values


def new_run(serials: NDArray[np.integer], hashes: pa.LargeBinaryArray) -> Iterator[NDArray[Any]]:
    """The parts of the file for up to SORTED_PAGES pages, given their stored hashes."""
    ends = np.frombuffer(hashes.buffers()[1], np.int64)[hashes.offset : hashes.offset + len(hashes) + 1]
    values = widened(np.frombuffer(hashes.buffers()[2][ends[0] : ends[-1]], ENTRY))
    values <<= _bits(len(serials))
    values |= np.repeat(np.arange(len(serials), dtype=np.uint16), np.diff(ends) // ENTRY.itemsize)
    return _file(serials, [(2**HASH_BITS, values)])


def merged_run(runs: Sequence[PassageRun], retired: NDArray[np.bool_]) -> Iterator[NDArray[Any]]:
    """The parts of one file for the pages of these runs, without those that are retired."""
    serials = np.concatenate([run.serials for run in runs])
    live = ~retired[serials]
    bits = _bits(int(live.sum()))
    numbers = np.split(np.where(live, np.cumsum(live) - 1, -1), np.cumsum([len(run.serials) for run in runs])[:-1])
    # The hashes of a piece share their top bits, so those may overflow when a page's number is shifted in.
    shared = max(bits + HASH_BITS - 64, (sum(len(run.entries) for run in runs) // PIECE).bit_length())
    step = 2 ** (HASH_BITS - shared)

    def piece(start: int) -> NDArray[np.uint64]:
        parts = []
        for run, renumbered in zip(runs, numbers, strict=True):
            hashes, pages = _between(run, start, start + step)
            pages = renumbered[pages]
            hashes <<= bits
            hashes |= pages.view(np.uint64)
            parts.append(hashes if live.all() else hashes[pages >= 0])
        return np.concatenate(parts)

    return _file(serials[live], ((start + step, piece(start)) for start in range(0, 2**HASH_BITS, step)))


def _bits(count: int) -> int:
    """Those that it takes to number so many pages."""
    return max((count - 1).bit_length(), LEAST_BITS)


def _file(serials: NDArray[np.integer], pieces: Iterable[tuple[int, NDArray[np.uint64]]]) -> Iterator[NDArray[Any]]:
    """Each piece has the hash before which it ends, and its unsorted values `hash << b | number`."""
    bits = _bits(len(serials))
    directory = np.empty(2**bits + 1, np.uint32)
    count = bucket = 0
    for stop, values in pieces:
        values.sort()
        buckets = np.arange(bucket, stop >> (HASH_BITS - bits), dtype=np.uint64)
        directory[buckets] = count + np.searchsorted(values, buckets << HASH_BITS)
        entries = np.empty(len(values), ENTRY)
        entries["low"], entries["high"] = values, values >> 32
        yield entries
        count, bucket = count + len(values), bucket + len(buckets)
    directory[-1] = count
    yield np.zeros(count % 2, np.uint16)  # aligns what follows
    yield from (directory, serials.astype(np.int32), np.array([len(serials)], np.uint32))


def _between(run: PassageRun, start: int, stop: int) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
    """The run's hashes in a range, and the number of each one's page."""
    bits = _bits(len(run.serials))
    first, end = start >> (HASH_BITS - bits), stop >> (HASH_BITS - bits)
    buckets, counts = np.arange(first, end, dtype=np.uint64), np.diff(run.directory[first : end + 1])
    hashes = widened(run.entries[run.directory[first] : run.directory[end]])
    pages = hashes & (2**bits - 1)
    hashes >>= bits
    hashes |= np.repeat(buckets << (HASH_BITS - bits), counts)
    return hashes, pages.view(np.int64)
