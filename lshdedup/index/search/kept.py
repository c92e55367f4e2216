"""Band tables of the kept pages. They have the keys of a batch run, so a shard meets the candidates that it would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.index.search.bands import LOW, PIECE, Run, merged, sorted_run
from lshdedup.index.search.files import Manifest, Tables, append, new_file
from lshdedup.index.search.kernels import find_buckets
from lshdedup.index.store.kept import kept_rows
from lshdedup.matching import similarity as s
from lshdedup.matching.bands import choose_bands
from lshdedup.matching.greedy import MOST_CONFIRMED
from lshdedup.matching.groups import CROWD
from lshdedup.matching.keys import MULTIPLIER, band_key
from lshdedup.matching.similarity import estimate
from lshdedup.settings import DEFAULT_THRESHOLD

MAIN, TURN, GUARD, LABEL = range(4)  # the columns of a row of `Tables.kept`
CARRY = np.uint64(2**31)  # clear in each key, so that adding a page's number leaves the high half alone
MOST_SCANNED = 2 * CROWD  # of a bucket's pages, the first so many are candidates
STEP = 2**17


class Candidates(NamedTuple):
    """Pairs, by query and then from the highest estimate down."""

    queries: NDArray[np.int64]
    pages: NDArray[np.int64]
    estimates: NDArray[np.float64]
    partial: NDArray[np.int64]  # the queries whose search a cap cut short


@dataclass(frozen=True)
class KeptPages:
    """Pages that count as kept, by their numbers. Besides its bands, each has an entry for its words and label."""

    rows: NDArray[np.int64]  # (n, 4)
    signatures: NDArray[np.uint16]  # at their MAIN, as are
    sketches: NDArray[np.uint64]  # their keys and word counts
    withdrawn: NDArray[np.bool_]  # (n)
    runs: Sequence[Run]
    shape: tuple[int, int]  # the number of bands, and of values in each

    @classmethod
    def of_tables(cls, tables: Tables, threshold: float) -> Self:
        """The stored runs have the bands of the last shard's threshold. For other bands, all pages are sorted anew."""
        shape = choose_bands(threshold)
        pages = cls(tables.kept, tables.signatures, tables.sketches, tables.withdrawn, tables.kept_runs, shape)
        return pages if shape == stored_shape(tables.manifest.meta) else pages._sorted()

    @classmethod
    def of_arrays(cls, values: NDArray[np.uint16], numbers: NDArray[np.uint64], threshold: float) -> Self:
        """From those of a corpus."""
        places = np.arange(len(values))
        rows = np.column_stack([places, 0 * places, numbers[:, [s.GUARD, s.LABEL]].view(np.int64)])
        values, sketches = as_if_mapped(values), as_if_mapped(numbers[:, [s.KEY, s.WORDS]])
        return cls(rows, values, sketches, np.zeros(len(rows), np.bool_), [], choose_bands(threshold))._sorted()

    def candidates(
        self, values: NDArray[np.uint16], numbers: NDArray[np.uint64], least: float, turns: int | None = None
    ) -> Candidates:
        """For some pages of a corpus, those of the first so many turns whose estimate reaches `least`."""
        keys = bucket_keys(np.array(values), numbers[:, [s.KEY, s.GUARD, s.LABEL]].copy(), *self.shape)
        owners, pages, full = members(self.runs, keys.ravel(), MOST_SCANNED)
        real = (pages >= 0) & (pages < len(self.rows))
        pairs = np.unique(owners[real] // keys.shape[1] << 32 | pages[real])
        queries, pages = pairs >> 32, pairs & 0xFFFFFFFF
        rows = self.rows[pages]
        counts = ~self.withdrawn[pages] & (rows[:, GUARD].view(np.uint64) == numbers[queries, s.GUARD])
        counts &= turns is None or rows[:, TURN] < turns
        queries, pages, rows = queries[counts], pages[counts], rows[counts]
        estimates = estimates_of(values, numbers, queries, self.signatures, self.sketches, rows[:, MAIN])
        other_label = rows[:, LABEL].view(np.uint64) != numbers[queries, s.LABEL]
        order = np.lexsort((rows[:, TURN], other_label, -estimates, queries))
        order = order[estimates[order] >= least]
        beyond = np.arange(len(order)) - np.searchsorted(queries[order], queries[order]) >= MOST_CONFIRMED
        partial, order = np.union1d(full // keys.shape[1], queries[order[beyond]]), order[~beyond]
        return Candidates(queries[order], pages[order], estimates[order], partial)

    def entries(self, start: int, stop: int) -> Iterator[Run]:
        """A sorted run for each stretch of these numbers."""
        step = PIECE // (self.shape[0] + 1)
        for first in range(start, stop, step):
            pages = first + np.flatnonzero(~self.withdrawn[first : min(first + step, stop)])
            mains = self.rows[pages, MAIN]
            own = np.column_stack([self.sketches[mains, 0], self.rows[pages, GUARD:].view(np.uint64)])
            keys = bucket_keys(self.signatures[mains], own.copy(), *self.shape)
            yield np.sort((keys + pages.astype(np.uint64)[:, None]).ravel())

    def _sorted(self) -> Self:
        run = sorted_run(self.entries(0, len(self.rows)))
        return type(self)(self.rows, self.signatures, self.sketches, self.withdrawn, [run], self.shape)


def members(
    runs: Sequence[Run], keys: NDArray[np.uint64], most: int
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The first so many pages under each key, with the place of that key; and the places of the keys that have more."""
    room, owners, pages = np.full(len(keys), most + 1), [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    for run in filter(len, runs):
        starts, counts = find_buckets(run, keys & ~LOW, room)
        room -= counts
        counts -= (room == 0) & (counts > 0)
        owners.append(np.repeat(np.arange(len(keys)), counts))
        places = np.arange(len(owners[-1])) + (starts - np.cumsum(counts) + counts)[owners[-1]]
        pages.append((run[places] - keys[owners[-1]]).view(np.int64))
    return np.concatenate(owners), np.concatenate(pages), np.flatnonzero(room == 0)


def estimates_of(
    values: NDArray[np.uint16],
    numbers: NDArray[np.uint64],
    queries: NDArray[np.int64],
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
    regions: NDArray[np.integer],
) -> NDArray[np.float64]:
    """For each pair of a query and a stored region. The first two columns of `numbers` are as those of `sketches`."""
    own = np.array(values), numbers[:, : s.WORDS + 1].copy()
    return _estimates(*own, queries, signatures, sketches, regions.astype(np.int64))


def stored_shape(meta: dict[str, str]) -> tuple[int, int]:
    return choose_bands(float(meta.get("kept_threshold", DEFAULT_THRESHOLD)))


def extend_kept(db: Database, folder: Path, manifest: Manifest, meta: dict[str, str], known: int) -> None:
    """Enter the kept pages from the number `known` on."""
    shape, stop = stored_shape(meta), int(meta["next_kept"])
    for start in range(known, stop, STEP):
        rows = kept_rows(db, start, min(start + STEP, stop))
        append(folder, manifest.columns["kept"], [rows])
        append(folder, manifest.columns["withdrawn"], [(start + np.flatnonzero(rows[:, MAIN] < 0)).astype(np.int32)])
    if shape != stored_shape(manifest.meta):
        manifest.kept_runs, known = [], 0
    if known < stop:
        tables = Tables(folder, manifest)
        pages = KeptPages(tables.kept, tables.signatures, tables.sketches, tables.withdrawn, [], shape)
        for run in pages.entries(known, stop):
            manifest.kept_runs.append(new_file("kept-bands"))
            append(folder, manifest.kept_runs[-1], [run])


def merge_kept(folder: Path, manifest: Manifest, first: int) -> None:
    tables, file = Tables(folder, manifest), new_file("kept-bands")
    append(folder, file, merged(tables.kept_runs[first:]))
    manifest.kept_runs[first:] = [file]


def as_if_mapped(array: NDArray[Any]) -> NDArray[Any]:
    """So that one compiled kernel serves for both."""
    array = np.ascontiguousarray(array).view()
    array.flags.writeable = False
    return array


@kernel
def bucket_keys(
    values: NDArray[np.uint16],  # (n, 128)
    own: NDArray[np.uint64],  # (n, 3) each page's key, guard and label
    bands: int,
    rows: int,
) -> NDArray[np.uint64]:
    """(n, bands + 1) hashes. By the last, a copy is found even if all its buckets are crowds.

    An entry is a key plus a page's number, and a bucket is its high half. Among ten million pages one key in twenty
    meets a stranger there. Taking the key off that entry leaves a number that no page has, so nothing is read for it.
    """
    found = np.empty((len(values), bands + 1), np.uint64)
    for page in range(len(values)):
        key, guard, label = own[page, 0], own[page, 1], own[page, 2]
        for band in range(bands):
            found[page, band] = band_key(values[page], band, rows, guard) & ~CARRY
        found[page, bands] = ((key + guard) * MULTIPLIER + label) * MULTIPLIER & ~CARRY
    return found


@kernel
def _estimates(
    values: NDArray[np.uint16],
    own: NDArray[np.uint64],
    queries: NDArray[np.int64],
    signatures: NDArray[np.uint16],
    sketches: NDArray[np.uint64],
    regions: NDArray[np.int64],
) -> NDArray[np.float64]:
    found = np.zeros(len(queries), np.float64)
    for pair in range(len(queries)):
        a, b = queries[pair], regions[pair]
        if 0 <= b < len(signatures) and sketches[b, 1] > 0:
            found[pair] = estimate(values[a], signatures[b], own[a, 0], sketches[b, 0], own[a, 1], sketches[b, 1])
    return found
