"""Sorted band tables, called runs, of all pages and of the kept ones. They are built and merged in bounded memory.

Those of the kept pages have the keys of a batch run, so a shard meets the candidates that it would.
"""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs, Signatures
from lshdedup.index.search.files import KEPT, Tables
from lshdedup.matching.clustering import CROWD, MOST_CONFIRMED
from lshdedup.matching.groups import choose_bands
from lshdedup.matching.mains import Profiles
from lshdedup.settings import DEFAULT_THRESHOLD, MAIN
from lshdedup.sketches.batch import NO_REGION

# The stored runs are of main. 21 bands of 6 values make a candidate of 99.8% of the pages at 0.8.
BANDS, ROWS, BANDED_THRESHOLD = 21, 6, 0.8
PIECE = 2**22  # entries sorted at a time
LOW = np.uint64(0xFFFFFFFF)
MOST_SCANNED = 2 * CROWD  # of a bucket's kept pages, the first so many are candidates

Run = NDArray[np.uint64]  # each entry is a key plus a page's number
Shape = tuple[int, int]  # the number of bands, and of values in each


def sorted_pieces(
    pages: NDArray[np.int64], entries_of: Callable[[NDArray[np.int64]], Run], shape: Shape
) -> Iterator[Run]:
    """A sorted run for each stretch of the pages, which have an entry for each band and at most two more."""
    step = PIECE // (shape[0] + 2)
    for start in range(0, len(pages), step):
        entries = entries_of(pages[start : start + step])
        entries.sort()
        yield entries


def numbered(keys: NDArray[np.uint64], pages: NDArray[np.int64]) -> Run:
    """Turns a row of keys for each page into their entries, in place."""
    keys += pages.astype(np.uint64)[:, None]
    return keys.ravel()


def _band_entries(tables: Tables, region: int, pages: NDArray[np.int64], shape: Shape) -> Run:
    pages = pages[tables.pages[pages, region] != NO_REGION]
    return numbered(tables.signatures.band_keys(tables.pages[pages, region], *shape), pages)


def new_bands(tables: Tables, first_new: int) -> Iterator[Run]:
    """Besides its bands, each page has an entry under the hash of its id, and one under that of its bytes."""

    def entries_of(pages: NDArray[np.int64]) -> Run:
        hashes = np.column_stack([tables.lookups[pages], tables.contents[pages]]) & ~LOW
        return np.concatenate([_band_entries(tables, MAIN, pages, (BANDS, ROWS)), numbered(hashes, pages)])

    return sorted_pieces(first_new + np.flatnonzero(~tables.retired[first_new:]), entries_of, (BANDS, ROWS))


def runs_with(tables: Tables, wanted: NDArray[np.bool_], threshold: float, region: int = MAIN) -> tuple[Runs, Shape]:
    """The stored runs. For a lower threshold or another region, a temporary run of the `wanted` versions joins them."""
    if region == MAIN and threshold >= BANDED_THRESHOLD:
        return tables.runs, (BANDS, ROWS)
    shape = choose_bands(threshold)
    pieces = sorted_pieces(np.flatnonzero(wanted), lambda some: _band_entries(tables, region, some, shape), shape)
    return Runs([*tables.runs.arrays, sorted_run(pieces)], len(wanted)), shape


def merged(runs: Sequence[Run], retired: NDArray[np.bool_] | None = None) -> Iterator[Run]:
    """The runs' entries in order, piece by piece, without those of retired pages."""
    pieces = sum(map(len, runs)) // PIECE + 1
    edges = np.array([piece * 2**64 // pieces for piece in range(pieces)], np.uint64)
    cuts = [[*np.searchsorted(run, edges), len(run)] for run in runs]
    for piece in range(pieces):
        entries = np.concatenate([run[cut[piece] : cut[piece + 1]] for run, cut in zip(runs, cuts, strict=True)])
        if retired is not None and retired.any():
            entries = entries[~retired[entries & LOW]]
        entries.sort()
        yield entries


def sorted_run(pieces: Iterator[Run]) -> Run:
    """One run from sorted pieces. A large one lives in a nameless file."""
    first = list(islice(pieces, 2))
    if len(first) < 2:
        return first[0] if first else np.empty(0, np.uint64)
    with tempfile.TemporaryFile() as file:
        file.writelines(piece.data for piece in chain(first, pieces))
        file.flush()
        run = np.asarray(np.memmap(file, np.uint64, "r+")) if file.tell() else first[0]
    run.sort()
    return run


class Candidates(NamedTuple):
    """Pairs, by query and then from the highest estimate down."""

    queries: NDArray[np.int64]
    pages: NDArray[np.int64]
    estimates: NDArray[np.float64]
    partial: NDArray[np.int64]  # the queries whose search a cap cut short


@dataclass(frozen=True)
class KeptPages:
    """Pages that count as kept, by their numbers."""

    rows: NDArray[np.void]  # of the type KEPT
    signatures: Signatures  # of their mains
    withdrawn: NDArray[np.bool_]
    runs: Runs
    shape: Shape

    @classmethod
    def of_tables(cls, tables: Tables, threshold: float | None = None) -> Self:
        """The stored bands are of the last shard's threshold. If this one needs others, all pages are sorted anew."""
        stored = kept_shape(tables.manifest.meta)
        shape = stored if threshold is None else choose_bands(threshold)
        pages = cls(tables.kept, tables.signatures, tables.withdrawn, tables.kept_runs, shape)
        return pages if shape == stored else pages._sorted()

    @classmethod
    def of_arrays(cls, values: NDArray[np.uint16], profiles: Profiles, threshold: float) -> Self:
        """From those of a corpus."""
        rows = np.zeros(len(values), KEPT)
        rows["main"] = np.arange(len(rows))
        rows[["guard", "label", "content"]] = profiles[["guard", "label", "content"]]
        withdrawn = np.zeros(len(rows), np.bool_)
        return cls(rows, signatures_in(values, profiles), withdrawn, Runs([], 0), choose_bands(threshold))._sorted()

    def candidates(
        self, values: NDArray[np.uint16], profiles: Profiles, least: float, turns: int | None = None
    ) -> Candidates:
        """For some pages of a corpus, those of the first so many turns whose estimate reaches `least`."""
        own, guards, labels = signatures_in(values, profiles), profiles["guard"], profiles["label"]
        keys = own.kept_keys(np.arange(len(values)), profiles, *self.shape)
        owners, pages, full = self.runs.members(keys.ravel(), MOST_SCANNED)
        pairs = np.unique(owners // keys.shape[1] << 32 | pages)
        queries, pages = pairs >> 32, pairs & 0xFFFFFFFF
        rows = self.rows.take(pages)
        is_copy = rows["content"] == profiles["content"][queries]
        eligible = ~self.withdrawn[pages] & (is_copy | (rows["guard"] == guards[queries]))
        eligible &= turns is None or rows["turn"] < turns
        queries, pages, rows = queries[eligible], pages[eligible], rows.compress(eligible)
        estimates = np.where(is_copy[eligible], 1, own.estimates(queries, self.signatures, rows["main"]))
        order = np.lexsort((rows["turn"], rows["label"] != labels[queries], -estimates, queries))
        order = order[estimates[order] >= least]
        beyond = np.arange(len(order)) - np.searchsorted(queries[order], queries[order]) >= MOST_CONFIRMED
        partial, order = np.union1d(full // keys.shape[1], queries[order[beyond]]), order[~beyond]
        return Candidates(queries[order], pages[order], estimates[order], partial)

    def entries(self, start: int = 0) -> Iterator[Run]:
        """Those of the pages from this number on, as sorted pieces."""
        return sorted_pieces(start + np.flatnonzero(~self.withdrawn[start:]), self._entries_of, self.shape)

    def _entries_of(self, pages: NDArray[np.int64]) -> Run:
        rows = self.rows.take(pages)
        return numbered(self.signatures.kept_keys(rows["main"], rows, *self.shape), pages)

    def _sorted(self) -> Self:
        return replace(self, runs=Runs([sorted_run(self.entries())], len(self.rows), low_halves=True))


def signatures_in(values: NDArray[np.uint16], profiles: Profiles) -> Signatures:
    """From the arrays of a corpus."""
    return Signatures(values, profiles["key"], profiles["words"])


def kept_shape(meta: dict[str, str]) -> Shape:
    return choose_bands(float(meta.get("kept_threshold", DEFAULT_THRESHOLD)))
