"""Bringing the runs of passage hashes level with the database."""

from pathlib import Path

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.search.files import Manifest, Tables, append, new_file
from lshdedup.index.search.passage_runs import PIECE, SORTED_PAGES, fit_one_run, merged_run, new_run
from lshdedup.index.store.passages import backfilled_since, lacking_passages, read_hashes
from lshdedup.settings import MAIN

PIECE_WORDS = 8 * PIECE  # which have about as many hashes


def extend_passages(db: Database, folder: Path, manifest: Manifest, first_new: int, since: int) -> None:
    """Enter the versions from `first_new` on, and the earlier ones whose main gained its hashes after a generation."""
    tables = Tables(folder, manifest)
    mains = tables.pages[:, MAIN]
    serials = np.arange(first_new, len(mains), dtype=np.int32)
    if len(tables.unhashed) and len(backfilled := backfilled_since(db, since)):
        serials = np.concatenate([tables.unhashed[np.isin(mains[tables.unhashed], backfilled)], serials])
    serials = serials[~tables.retired[serials] & (mains[serials] >= 0)]
    serials = serials[np.argsort(mains[serials], kind="stable")]  # so that each piece reads its own range of regions
    words = tables.sketches[mains[serials], 1].clip(PIECE_WORDS // SORTED_PAGES + 1)
    pieces = (np.cumsum(words) - words) // PIECE_WORDS
    for piece in np.split(serials, np.flatnonzero(np.diff(pieces)) + 1) if len(serials) else ():
        missing = _add_run(db, folder, manifest, piece, mains[piece])
        lacking = np.isin(mains[missing], lacking_passages(db, mains[missing]))
        append(folder, manifest.columns["unhashed"], [missing[lacking]])


def _add_run(
    db: Database, folder: Path, manifest: Manifest, serials: NDArray[np.int32], mains: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Returns the versions whose main has no hashes."""
    table = read_hashes(db, mains)
    regions = table["region"].to_numpy()
    held, order = np.isin(mains, regions), np.argsort(regions)
    if held.any():
        rows = order[np.searchsorted(regions, mains[held], sorter=order)]
        hashes = table["hashes"].cast(pa.large_binary()).combine_chunks().take(rows)
        manifest.passage_runs.append(new_file("passages"))
        append(folder, manifest.passage_runs[-1], new_run(serials[held], hashes))
    return serials[~held]


def merge_passages(folder: Path, manifest: Manifest, first: int) -> None:
    """Merge the runs from this one on, or as many of the last ones as a run has room for."""
    tables, file = Tables(folder, manifest), new_file("passages")
    while not fit_one_run(tables.passage_runs[first:]):
        first += 1
    if first < len(manifest.passage_runs) - 1:
        append(folder, file, merged_run(tables.passage_runs[first:], tables.retired))
        manifest.passage_runs[first:] = [file]
