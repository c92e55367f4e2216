"""Adding runs for new pages, and merging them: runs of bands, of the kept pages' bands, and of passage hashes."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.errors import DamagedTablesError
from lshdedup.index.search.bands import BANDS, LOW, ROWS, Run, band_entries, merged, numbered, sorted_pieces
from lshdedup.index.search.files import File, Manifest, Tables, append, checked, has_its_checksum, new_file
from lshdedup.index.search.kept import KeptPages, kept_shape
from lshdedup.index.search.passage_runs import PIECE, SORTED_PAGES, fit_one_run, merged_run, new_run
from lshdedup.index.store.passages import backfilled_since, read_hashes
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION

UNBANDED = 128  # so few recent pages are quicker to scan than to sort
MOST_RUNS = 32  # before merging interrupts a long write
GROWTH = 1.5  # each run is kept this much larger than all the later ones together
PIECE_WORDS = 8 * PIECE  # which have about as many hashes


def extend_bands(tables: Tables, folder: Path) -> None:
    """Besides its bands, each page has an entry under the hash of its id, and one under that of its bytes."""

    def entries_of(pages: NDArray[np.int64]) -> Run:
        bands = band_entries(tables.signatures, tables.pages[:, MAIN], pages, (BANDS, ROWS))
        hashes = np.column_stack([tables.lookups[pages], tables.contents[pages]]) & ~LOW
        return np.concatenate([bands, numbered(hashes, pages)])

    manifest = tables.manifest
    if len(tables.pages) - manifest.banded > UNBANDED:
        live = manifest.banded + np.flatnonzero(~tables.retired[manifest.banded :])
        manifest.runs += [_written(folder, "bands", [run]) for run in sorted_pieces(live, entries_of, (BANDS, ROWS))]
        manifest.banded = len(tables.pages)


def extend_kept_bands(tables: Tables, folder: Path, first_new: int, meta_before: dict[str, str]) -> None:
    """Enter the kept pages from the number `first_new` on, or all of them if their threshold needs other bands."""
    manifest = tables.manifest
    if kept_shape(manifest.meta) != kept_shape(meta_before):
        manifest.kept_runs, first_new = [], 0
    if first_new < len(tables.kept):
        runs = KeptPages.as_stored(tables).entries(first_new)
        manifest.kept_runs += [_written(folder, "kept-bands", [run]) for run in runs]


def extend_passages(tables: Tables, folder: Path, db: Database, first_new: int, since: int) -> None:
    """Enter the versions from `first_new` on, and the earlier ones whose main gained its hashes after a generation."""
    manifest, mains, all_words = tables.manifest, tables.pages[:, MAIN], tables.signatures.words
    serials = np.arange(first_new, len(mains))
    if len(backfilled := backfilled_since(db, since)):
        serials = np.union1d(tables.uncovered[np.isin(mains[tables.uncovered], backfilled)], serials)
    serials = serials[~tables.retired[serials] & (mains[serials] != NO_REGION)]
    serials = serials[np.argsort(mains[serials], kind="stable")]  # so that each piece reads its own range of regions
    words = all_words[checked(mains[serials], len(all_words))].clip(PIECE_WORDS // SORTED_PAGES + 1)
    pieces = (np.cumsum(words) - words) // PIECE_WORDS
    for piece in np.split(serials, np.flatnonzero(np.diff(pieces)) + 1) if len(serials) else ():
        table = read_hashes(db, mains[piece])
        regions = table["region"].to_numpy()
        if len(held := piece[np.isin(mains[piece], regions)]):
            order = np.argsort(regions)
            rows = order[np.searchsorted(regions, mains[held], sorter=order)]
            hashes = table["hashes"].cast(pa.large_binary()).combine_chunks().take(rows)
            manifest.passage_runs.append(_written(folder, "passages", new_run(held, hashes)))


def merge_runs(folder: Path, manifest: Manifest, more_to_come: bool) -> None:
    """Of each kind, merge the last runs once they have grown too large for those before them."""
    if (first := _first_to_merge(folder, manifest.runs, more_to_come)) is not None:
        tables = Tables(folder, manifest)
        entries = merged(tables.runs.arrays[first:], tables.retired if tables.retired.any() else None)
        manifest.runs[first:] = [_written(folder, "bands", entries)]
    if (first := _first_to_merge(folder, manifest.kept_runs, False)) is not None:
        entries = merged(Tables(folder, manifest).kept_runs.arrays[first:])
        manifest.kept_runs[first:] = [_written(folder, "kept-bands", entries)]
    if (first := _first_to_merge(folder, manifest.passage_runs, more_to_come)) is not None:
        tables = Tables(folder, manifest)
        while not fit_one_run(runs := tables.passage_runs[first:]):
            first += 1
        if len(runs) > 1:
            manifest.passage_runs[first:] = [_written(folder, "passages", merged_run(runs, tables.retired))]


def _first_to_merge(folder: Path, runs: list[File], more_to_come: bool) -> int | None:
    """The runs from there on are checked, since their damage would get a valid checksum in the merged file."""
    if more_to_come and len(runs) <= MOST_RUNS:
        return None
    sizes = [file.size for file in runs]
    first = next((run for run in range(len(sizes) - 1) if sizes[run] <= GROWTH * sum(sizes[run + 1 :])), None)
    if first is not None and not all(has_its_checksum(folder, file) for file in runs[first:]):
        raise DamagedTablesError
    return first


def _written(folder: Path, kind: str, pieces: Iterable[NDArray[Any]]) -> File:
    append(folder, file := new_file(kind), pieces)
    return file
