"""Building the search tables from the database: only what they lack, or all of it."""

from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database
from numpy.typing import NDArray

from lshdedup.index.search.bands import BANDS, LOW, PIECE, ROWS, band_run, merged
from lshdedup.index.search.files import COLUMNS, File, Manifest, Tables, append, new_file, sweep, sync
from lshdedup.index.search.guards import NUMBERS, guard_rows
from lshdedup.index.search.passage_building import extend_passages, merge_passages
from lshdedup.index.store.details import read_details
from lshdedup.index.store.kept import judged_since, withdrawn_since
from lshdedup.index.store.meta import keeps_passages, read_meta
from lshdedup.index.store.regions import signatures_of
from lshdedup.index.store.scans import live_regions, region_sketches, retired_since
from lshdedup.settings import MAIN, REGIONS, SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION

STEP = 2**17  # rows read at a time
UNBANDED = 128  # so few recent pages are quicker to scan than to sort
MOST_RUNS = 32  # before merging interrupts a long write
GROWTH = 1.5  # each run is kept this much larger than all the later ones together


def build(db: Database, folder: Path, manifest: Manifest | None, more_to_come: bool = False) -> Manifest:
    """Extend the files, and return the manifest that will make the additions count."""
    meta = read_meta(db)
    if folder.is_file():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    sweep(folder, manifest.files if manifest else ())  # what a failed write left may be filling the disk
    if manifest is None or not _continues(manifest.meta, meta):
        manifest = Manifest.blank(meta)
    synced = {file.name: file.size for file in manifest.files if file.modified}
    for file in manifest.columns.values():
        append(folder, file, [])

    regions, versions = (_length(manifest, name) for name in ("sketches", "pages"))
    for start in range(regions, int(meta["next_region"]), STEP):
        _append(folder, manifest, _regions(db, start, min(start + STEP, int(meta["next_region"]))))
    for start in range(versions, int(meta["next_serial"]), STEP):
        stop = min(start + STEP, int(meta["next_serial"]))
        _append(folder, manifest, _versions(db, start, stop, manifest.columns["ids"].size))
    since = int(manifest.meta["generation"])
    _append(folder, manifest, {"retired": retired_since(db, since, versions)})
    _append(folder, manifest, {"judged": judged_since(db, since), "withdrawn": withdrawn_since(db, since)})
    if "next_kept" in meta and manifest.meta["generation"] != meta["generation"]:
        from lshdedup.index.search.kept import extend_kept, merge_kept

        extend_kept(db, folder, manifest, meta, _length(manifest, "kept"))
        if (first := _first_to_merge(manifest.kept_runs, False)) is not None:
            merge_kept(folder, manifest, first)

    _extend_runs(folder, manifest)
    if (first := _first_to_merge(manifest.runs, more_to_come)) is not None:
        _merge_runs(folder, manifest, first)
    if keeps_passages(meta):
        extend_passages(db, folder, manifest, versions, since)
    if (first := _first_to_merge(manifest.passage_runs, more_to_come)) is not None:
        merge_passages(folder, manifest, first)
    for file in manifest.files:
        if synced.get(file.name) != file.size:
            sync(folder, file)
    manifest.meta = meta
    return manifest


def _continues(old: dict[str, str], new: dict[str, str]) -> bool:
    """Whether the database is a later state of the one that the tables came from, and not a backup or a fork of it."""
    return old["epoch"] == new["epoch"] and old["history"].split()[-1] in new["history"].split()


def _length(manifest: Manifest, column: str) -> int:
    dtype, shape = COLUMNS[column]
    return manifest.columns[column].size // np.dtype((dtype, shape)).itemsize


def _append(folder: Path, manifest: Manifest, columns: dict[str, NDArray[Any]]) -> None:
    for name, values in columns.items():
        append(folder, manifest.columns[name], [values.astype(COLUMNS[name][0], copy=False)])


def _regions(db: Database, start: int, stop: int) -> dict[str, NDArray[Any]]:
    signatures = np.zeros((stop - start, SIGNATURE_LENGTH), np.uint16)
    sketches = np.zeros((stop - start, 2), np.uint64)
    for batch in region_sketches(db, start, stop):
        places = batch["region"].to_numpy() - start
        signatures[places] = signatures_of(batch["signature"])
        sketches[places, 0], sketches[places, 1] = batch["key"].to_numpy(), batch["words"].to_numpy()
    return {"signatures": signatures, "sketches": sketches}


def _versions(db: Database, start: int, stop: int, ids_size: int) -> dict[str, NDArray[Any]]:
    table = live_regions(db, start, stop)
    places = table["serial"].to_numpy() - start
    pages = np.full((stop - start, len(REGIONS)), NO_REGION, np.int32)
    pages[places] = np.column_stack([table[name].to_numpy() for name in REGIONS])
    ids = table["id"].cast(pa.large_binary()).combine_chunks()
    ends = np.frombuffer(ids.buffers()[1], np.int64)[ids.offset : ids.offset + len(ids) + 1]
    names = np.zeros((stop - start, 2), np.uint64)
    names[places, 0], names[places, 1] = table["lookup"].to_numpy(), np.diff(ends)
    names[:, 1] = np.cumsum(names[:, 1]) + np.uint64(ids_size)
    guards, keys = np.zeros((stop - start, NUMBERS), np.uint64), table["details"].to_pylist()
    details = read_details(db, keys)
    guards[places] = guard_rows(table["guard"].to_numpy(), table["title"].to_pylist(), [details[key] for key in keys])
    retired = np.ones(stop - start, np.bool_)
    retired[places] = False
    return {
        "pages": pages,
        "names": names,
        "guards": guards,
        "ids": np.frombuffer(ids.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]],
        "retired": np.flatnonzero(retired) + start,
    }


def _extend_runs(folder: Path, manifest: Manifest) -> None:
    """Besides its bands, each page has an entry under the hash of its id."""
    stop = _length(manifest, "pages")
    if stop - manifest.banded <= UNBANDED:
        return
    tables = Tables(folder, manifest)
    step = PIECE // (BANDS + 1)
    for start in range(manifest.banded, stop, step):
        pages = np.flatnonzero(~tables.retired[start : start + step]) + start
        bands = band_run(tables.signatures, tables.pages[:, MAIN], pages, BANDS, ROWS)
        entries = np.concatenate([bands, tables.names[pages, 0] & ~LOW | pages.astype(np.uint64)])
        entries.sort()
        manifest.runs.append(new_file("bands"))
        append(folder, manifest.runs[-1], [entries])
    manifest.banded = stop


def _first_to_merge(runs: list[File], more_to_come: bool) -> int | None:
    if more_to_come and len(runs) <= MOST_RUNS:
        return None
    sizes = [file.size for file in runs]
    return next((run for run in range(len(sizes) - 1) if sizes[run] <= GROWTH * sum(sizes[run + 1 :])), None)


def _merge_runs(folder: Path, manifest: Manifest, first: int) -> None:
    tables, file = Tables(folder, manifest), new_file("bands")
    append(folder, file, merged(tables.runs[first:], tables.retired if tables.retired.any() else None))
    manifest.runs[first:] = [file]
