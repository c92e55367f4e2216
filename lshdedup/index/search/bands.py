"""Sorted band tables, called runs: building and merging them in bounded memory."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

# The stored runs are of main. 21 bands of 6 values make a candidate of 99.8% of the pages at 0.8.
BANDS, ROWS, BANDED_THRESHOLD = 21, 6, 0.8
PIECE = 2**22  # entries sorted at a time
LOW = np.uint64(0xFFFFFFFF)

Run = NDArray[np.uint64]


def band_run(
    signatures: NDArray[np.uint16], column: NDArray[np.int32], pages: NDArray[np.int64], bands: int, rows: int
) -> Run:
    """The unsorted entries of those pages that have the region."""
    from lshdedup.index.search.kernels import band_entries

    pages = pages[column[pages] >= 0]
    return band_entries(signatures, column[pages].astype(np.int64), pages, bands, rows)


def merged(runs: Sequence[Run], retired: NDArray[np.bool_] | None = None) -> Iterator[Run]:
    """The runs' entries in order, piece by piece, without those of retired pages."""
    pieces = sum(map(len, runs)) // PIECE + 1
    edges = np.array([piece * 2**64 // pieces for piece in range(pieces)], np.uint64)
    cuts = [[*np.searchsorted(run, edges), len(run)] for run in runs]
    for piece in range(pieces):
        entries = np.concatenate([run[cut[piece] : cut[piece + 1]] for run, cut in zip(runs, cuts, strict=True)])
        if retired is not None:
            entries = entries[~retired[entries & LOW]]
        entries.sort()
        yield entries


def temporary_run(
    signatures: NDArray[np.uint16], column: NDArray[np.int32], pages: NDArray[np.int64], bands: int, rows: int
) -> Run:
    """A run for another threshold or region."""
    step = PIECE // bands
    return sorted_run(
        np.sort(band_run(signatures, column, pages[start : start + step], bands, rows))
        for start in range(0, len(pages), step)
    )


def sorted_run(pieces: Iterator[Run]) -> Run:
    """One run from sorted pieces. A large one lives in a nameless file."""
    first = list(islice(pieces, 2))
    if len(first) < 2:
        run = first[0] if first else np.empty(0, np.uint64)
        run.flags.writeable = False  # as mapped runs are, so that one compiled kernel serves both
        return run
    whole, lengths = _spilled(chain(first, pieces))
    return _spilled(merged(np.split(whole, np.cumsum(lengths)[:-1])))[0]


def _spilled(pieces: Iterable[Run]) -> tuple[Run, list[int]]:
    with tempfile.TemporaryFile() as file:
        lengths = [file.write(piece.data) // piece.itemsize for piece in pieces]
        file.flush()
        return np.asarray(np.memmap(file, np.uint64, "r")) if sum(lengths) else np.frombuffer(b"", np.uint64), lengths
