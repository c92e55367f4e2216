"""Building the search tables from the database: only what they lack, or all of it."""

from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lshdedup.errors import DamagedTablesError
from lshdedup.index.search.bands import KeptPages, kept_shape, merged, new_bands
from lshdedup.index.search.files import COLUMNS, KEPT, NAME, RUNS, SKETCH, File, Manifest, Tables, checked, sweep
from lshdedup.index.search.passage_runs import LARGEST_RUN, PIECE, SORTED_PAGES, merged_run, new_run
from lshdedup.index.store.bundles import PLACE
from lshdedup.index.store.meta import keeps_passages, read_meta
from lshdedup.index.store.regions import read_hashes, read_sketches, signatures_of
from lshdedup.index.store.versions import LIVE
from lshdedup.matching.corpus import contents_of
from lshdedup.settings import MAIN, REGIONS, SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sql import Database, fetch_array, fetch_table, run

STEP = 2**17  # rows read at a time
MOST_RUNS = 32  # before merging interrupts a long write
GROWTH = 1.5  # each run is kept this much larger than all the later ones together
PIECE_WORDS = 8 * PIECE  # which have about as many hashes

Parts = Iterable[NDArray[Any]]  # of one run's file
Columns = dict[str, NDArray[Any]]  # new rows, by their files


def build(db: Database, folder: Path, manifest: Manifest | None, more_to_come: bool = False) -> Manifest:
    """Extend the files, and return the manifest that will make the additions count."""
    meta = read_meta(db)
    if folder.is_file():
        folder.unlink()
    folder.mkdir(exist_ok=True)
    sweep(folder, manifest.files if manifest else ())  # what a failed write left may be filling the disk
    old = manifest.meta if manifest else {}  # the database must be a later state of theirs, and not a backup or a fork
    if manifest and old["epoch"] == meta["epoch"] and old["history"].split()[-1] in meta["history"].split():
        with suppress(DamagedTablesError):
            return _extend(db, folder, manifest, meta, more_to_come)
    blank = Manifest(meta | {"generation": "0"}, {name: File.new(name) for name in COLUMNS}, {k: [] for k in RUNS})
    return _extend(db, folder, blank, meta, more_to_come)


def _extend(db: Database, folder: Path, manifest: Manifest, meta: dict[str, str], more_to_come: bool) -> Manifest:
    for file in manifest.columns.values():
        file.append(folder, [])
    before, manifest.meta = manifest.meta, meta
    since = int(before["generation"])

    def fill(column: str, counter: str, read: Callable[[Database, int, int], Columns]) -> int:
        """Read the rows that a column lacks, up to the database's counter. Returns how many it had."""
        length, end = manifest.columns[column].size // np.dtype(COLUMNS[column]).itemsize, int(meta.get(counter, 0))
        for start in range(length, end, STEP):
            _append(folder, manifest, read(db, start, min(start + STEP, end)))
        return length

    fill("sketches", "next_region", _regions)
    versions = fill("pages", "next_serial", partial(_versions, manifest.columns["ids"]))
    gained = f"FROM store.evidence WHERE place >= {int(before.get('evidence_bytes', 0))} AND serial < {versions:d}"
    if before.get("evidence") != meta.get("evidence") or run(db, f"SELECT 1 {gained} LIMIT 1"):
        manifest.columns["places"] = File.new("places").append(folder, [])  # earlier versions' evidence has changed
    fill("places", "next_serial", _places)
    logged = f"SELECT * EXCLUDE (generation) FROM store.{{}} WHERE generation > {since:d}"
    retired, judged, withdrawn = (fetch_array(db, logged.format(log)) for log in ("retired", "judged", "withdrawn"))
    _append(folder, manifest, {"retired": retired[retired < versions], "judged": judged, "withdrawn": withdrawn})
    kept = fill("kept", "next_kept", _kept)

    tables = Tables(folder, manifest)
    if kept_shape(meta) != kept_shape(before):  # another threshold needs other bands
        manifest.runs["kept-bands"], kept = [], 0
    new_runs = {
        "bands": ([each] for each in new_bands(tables, versions)),
        "kept-bands": ([each] for each in KeptPages.of_tables(tables).entries(kept)),
        "passages": _new_passages(tables, db, versions, since) if keeps_passages(meta) else (),
    }
    for kind, runs in new_runs.items():
        manifest.runs[kind] += [File.new(kind).append(folder, parts) for parts in runs]
    merge_runs(folder, manifest, more_to_come)
    return manifest


def _append(folder: Path, manifest: Manifest, columns: Columns) -> None:
    for name, values in columns.items():
        manifest.columns[name].append(folder, [values.astype(COLUMNS[name][0], copy=False)])


def _regions(db: Database, start: int, stop: int) -> Columns:
    signatures = np.zeros((stop - start, SIGNATURE_LENGTH), np.uint16)
    sketches = np.zeros(stop - start, SKETCH)
    for batch in read_sketches(db, np.arange(start, stop)).to_batches():
        places = batch["region"].to_numpy() - start
        signatures[places] = signatures_of(batch["signature"])
        sketches["key"][places], sketches["words"][places] = batch["key"].to_numpy(), batch["words"].to_numpy()
    return {"signatures": signatures, "sketches": sketches}


def _versions(ids_file: File, db: Database, start: int, stop: int) -> Columns:
    regions = ", ".join(f"coalesce({name}, {NO_REGION}) AS {name}" for name in REGIONS)
    live = f"store.versions WHERE serial >= {start:d} AND serial < {stop:d} AND {LIVE}"
    table = fetch_table(db, f"SELECT serial, lookup, id, sha256, {regions} FROM {live} ORDER BY serial")
    places = table["serial"].to_numpy() - start
    pages = np.full((stop - start, len(REGIONS)), NO_REGION, np.int32)
    pages[places] = np.column_stack([table[name].to_numpy() for name in REGIONS])
    ids = table["id"].cast(pa.large_binary()).combine_chunks()
    ends = np.frombuffer(ids.buffers()[1], np.int64)[ids.offset : ids.offset + len(ids) + 1]
    names = np.zeros(stop - start, NAME)
    names["lookup"][places], names["end"][places] = table["lookup"].to_numpy(), np.diff(ends)
    names["content"][places] = contents_of(table["sha256"])
    names["end"] = np.cumsum(names["end"]) + np.uint64(ids_file.size)
    retired = np.ones(stop - start, np.bool_)
    retired[places] = False
    return {
        "pages": pages,
        "names": names,
        "ids": np.frombuffer(ids.buffers()[2] or b"", np.uint8)[ends[0] : ends[-1]],
        "retired": np.flatnonzero(retired) + start,
    }


def _places(db: Database, start: int, stop: int) -> Columns:
    """For each version in this range of serial numbers, so that its evidence can be read without the database."""
    query = f"SELECT serial, place, bytes, checksum FROM store.evidence WHERE serial >= {start:d} AND serial < {stop:d}"
    found, places = db.execute(query).fetchnumpy(), np.zeros(stop - start, PLACE)
    for name in ("place", "bytes", "checksum"):
        places[name][found["serial"] - start] = found[name]
    return {"places": places}


def _kept(db: Database, start: int, stop: int) -> Columns:
    """A page that was withdrawn has no main."""
    query = "SELECT number, main, turn, serial, guard, label, content FROM store.kept"
    numbers, *columns = db.sql(f"{query} WHERE number >= {start:d} AND number < {stop:d}").fetchnumpy().values()
    rows = np.full((stop - start, len(columns)), NO_REGION, np.int64)
    rows[numbers - start] = np.column_stack([np.asarray(column).astype(np.int64) for column in columns])
    return {"kept": rows.view(KEPT).ravel(), "withdrawn": start + np.flatnonzero(rows[:, 0] == NO_REGION)}


def _new_passages(tables: Tables, db: Database, first_new: int, since: int) -> Iterator[Parts]:
    """For the versions from `first_new` on, and the earlier ones whose main gained its hashes after a generation."""
    mains, all_words, serials = tables.pages[:, MAIN], tables.signatures.words, np.arange(first_new, len(tables.pages))
    if len(backfilled := fetch_array(db, f"SELECT region FROM store.passages WHERE backfilled > {since:d}")):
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
            if not all(file.has_its_checksum(folder) for file in runs[due]):  # or the damage would get a valid one
                raise DamagedTablesError
            runs[due] = [File.new(kind).append(folder, _merged(Tables(folder, manifest), kind, due))]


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
