"""Passage runs for new pages, and merging runs of any kind."""

from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.errors import DamagedTablesError
from lshdedup.index.search.bands import merged
from lshdedup.index.search.files import Manifest, Tables, append, checked, has_its_checksum, new_file
from lshdedup.index.search.passage_runs import LARGEST_RUN, PIECE, SORTED_PAGES, merged_run, new_run
from lshdedup.index.store.regions import backfilled_since, read_hashes
from lshdedup.settings import MAIN
from lshdedup.sketches.batch import NO_REGION

MOST_RUNS = 32  # before merging interrupts a long write
GROWTH = 1.5  # each run is kept this much larger than all the later ones together
PIECE_WORDS = 8 * PIECE  # which have about as many hashes

Parts = Iterable[NDArray[Any]]  # of one run's file


def new_passages(tables: Tables, db: Database, first_new: int, since: int) -> Iterator[Parts]:
    """For the versions from `first_new` on, and the earlier ones whose main gained its hashes after a generation."""
    mains, all_words, serials = tables.pages[:, MAIN], tables.signatures.words, np.arange(first_new, len(tables.pages))
    if len(backfilled := backfilled_since(db, since)):
        serials = np.union1d(tables.uncovered[np.isin(mains[tables.uncovered], backfilled)], serials)
    serials = serials[~tables.retired[serials] & (mains[serials] != NO_REGION)]
    serials = serials[np.argsort(mains[serials], kind="stable")]  # so that each piece reads its own range of regions
    words = all_words[checked(mains[serials], len(all_words))].clip(PIECE_WORDS // SORTED_PAGES + 1)
    pieces = (np.cumsum(words) - words) // PIECE_WORDS
    for piece in filter(len, np.split(serials, np.flatnonzero(np.diff(pieces)) + 1)):
        table = read_hashes(db, mains[piece])
        rows = pc.index_in(mains[piece], table["region"])
        if len(held := piece[np.asarray(rows.is_valid())]):
            yield new_run(held, table["hashes"].cast(pa.large_binary()).take(rows.drop_null()).combine_chunks())


def merge_runs(folder: Path, manifest: Manifest, more_to_come: bool) -> None:
    """Of each kind, merge the runs that have grown too large for those before them."""
    for kind, runs in manifest.runs.items():
        while (len(runs) > MOST_RUNS or not more_to_come) and (due := _due([file.size for file in runs])):
            if not all(has_its_checksum(folder, file) for file in runs[due]):  # or the damage would get a valid one
                raise DamagedTablesError
            runs[due] = [append(folder, new_file(kind), _merged(Tables(folder, manifest), kind, due))]


def _due(sizes: list[int]) -> slice | None:
    for first, size in enumerate(sizes):
        stop = first + bisect(list(accumulate(sizes[first:])), LARGEST_RUN)
        if stop > first + 1 and size <= GROWTH * sum(sizes[first + 1 : stop]):
            return slice(first, stop)
    return None


def _merged(tables: Tables, kind: str, due: slice) -> Parts:
    if kind == "passages":
        return merged_run(tables.passage_runs[due], tables.retired)
    return merged(tables.runs.arrays[due], tables.retired) if kind == "bands" else merged(tables.kept_runs.arrays[due])
