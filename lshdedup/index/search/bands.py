"""Sorted band tables, called runs: building and merging them in bounded memory."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from lshdedup.index.search.band_lookup import Runs
from lshdedup.index.search.files import Tables
from lshdedup.matching.bands import choose_bands
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION

# The stored runs are of main. 21 bands of 6 values make a candidate of 99.8% of the pages at 0.8.
BANDS, ROWS, BANDED_THRESHOLD = 21, 6, 0.8
PIECE = 2**22  # entries sorted at a time
LOW = np.uint64(0xFFFFFFFF)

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
