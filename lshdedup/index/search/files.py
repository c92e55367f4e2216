"""The files under `search/`, and the manifest that says how much of each is valid."""

import hashlib
import json
import mmap
import os
import uuid
import weakref
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lshdedup.errors import UnknownPageError
from lshdedup.index.search.bands import LOW
from lshdedup.index.search.passage_runs import PassageRun
from lshdedup.settings import REGIONS, SIGNATURE_LENGTH

FOLDER = "search"
MANIFEST = "manifest"
LAYOUT = 6
ALWAYS_CHECKED_BYTES = 2**20

# Each column's type and the shape of a row. Regions stand at their numbers, and versions at their serial numbers.
COLUMNS: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
    "signatures": (np.uint16, (SIGNATURE_LENGTH,)),  # of each region
    "sketches": (np.uint64, (2,)),  # each region's key and word count
    "pages": (np.int32, (len(REGIONS),)),  # each version's regions
    "names": (np.uint64, (2,)),  # the hash of each version's id, and where it ends in `ids`
    "ids": (np.uint8, ()),
    "retired": (np.int32, ()),  # the serial numbers that searches skip
    "unhashed": (np.int32, ()),  # those whose main lacked its passage hashes when they were entered
    "guards": (np.uint64, (4,)),  # of each version; see guards.py
    "judged": (np.int32, ()),  # the serial numbers that count as kept only by the next table
    "kept": (np.int64, (4,)),  # each kept page's main, turn, guard and label
    "withdrawn": (np.int32, ()),  # the numbers of those that no longer count
}


@dataclass
class File:
    """Bytes are only ever appended, and those past `size` do not count."""

    name: str
    size: int = 0
    checksum: int = 0
    modified: int = 0


@dataclass
class Manifest:
    meta: dict[str, str]  # of the database, as of these files
    columns: dict[str, File]
    runs: list[File] = field(default_factory=list)
    passage_runs: list[File] = field(default_factory=list)
    kept_runs: list[File] = field(default_factory=list)
    banded: int = 0  # the versions from this serial number on are in no run yet
    stamp: list[int] = field(default_factory=list)  # of the database file
    layout: int = LAYOUT

    @classmethod
    def blank(cls, meta: dict[str, str]) -> Self:
        return cls(meta | {"generation": "0"}, {name: new_file(name) for name in COLUMNS})

    @property
    def files(self) -> list[File]:
        return [*self.columns.values(), *self.runs, *self.passage_runs, *self.kept_runs]


def lookup_of(text: str) -> int:
    """As DuckDB's md5_number_lower."""
    return int.from_bytes(hashlib.md5(text.encode(), usedforsecurity=False).digest()[8:], "little")


def new_file(kind: str) -> File:
    return File(f"{kind}-{uuid.uuid4().hex[:12]}")


def read_manifest(folder: Path, growing: bool = False) -> Manifest | None:
    """None if it, or a file that it lists, is missing or damaged. `growing` trusts files that are being extended."""
    try:
        checksum, _, text = (folder / MANIFEST).read_bytes().partition(b"\n")
        if int(checksum) != zlib.crc32(text) or (stored := json.loads(text))["layout"] != LAYOUT:
            return None
        columns = {name: File(**file) for name, file in stored.pop("columns").items()}
        runs = {kind: [File(**file) for file in stored[kind]] for kind in ("runs", "passage_runs", "kept_runs")}
        manifest = Manifest(columns=columns, **stored | runs)
        return manifest if all(_is_whole(folder, file, growing) for file in manifest.files) else None
    except (OSError, ValueError):
        return None


def _is_whole(folder: Path, file: File, growing: bool) -> bool:
    """A large file is read through only if something has touched it since it was written."""
    status = (folder / file.name).stat()
    if status.st_size < file.size:
        return False
    untouched = status.st_mtime_ns == file.modified or (growing and status.st_size > file.size)
    if untouched and file.size > ALWAYS_CHECKED_BYTES:
        return True
    file.modified = status.st_mtime_ns
    return zlib.crc32(_map(folder, file)) == file.checksum


def publish(folder: Path, manifest: Manifest) -> None:
    """Replace the manifest in one step, then delete what it does not list. Readers keep the files that they mapped."""
    text = json.dumps(asdict(manifest)).encode()
    draft = folder / f"{MANIFEST}.draft"
    draft.write_bytes(b"%d\n%s" % (zlib.crc32(text), text))
    draft.replace(folder / MANIFEST)
    sweep(folder, manifest.files)


def sweep(folder: Path, listed: Iterable[File]) -> None:
    for name in set(os.listdir(folder)) - {MANIFEST, *(file.name for file in listed)}:
        with suppress(OSError):
            (folder / name).unlink()


def append(folder: Path, file: File, pieces: Iterable[NDArray[Any]]) -> None:
    with open(folder / file.name, "ab") as out:
        if out.tell() > file.size:  # left by a write that was never committed
            out.truncate(file.size)
        for piece in pieces:
            data = np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
            file.size += out.write(data)
            file.checksum = zlib.crc32(data, file.checksum)
        out.flush()
        file.modified = os.fstat(out.fileno()).st_mtime_ns


def sync(folder: Path, file: File) -> None:
    with open(folder / file.name, "ab") as out:
        os.fsync(out.fileno())


def _map(folder: Path, file: File) -> mmap.mmap | bytes:
    if not file.size:
        return b""
    with open(folder / file.name, "rb") as source:
        return mmap.mmap(source.fileno(), file.size, access=mmap.ACCESS_READ)


def _close(handles: list[int]) -> None:
    for handle in handles:
        os.close(handle)


class Tables:
    """The search tables as one manifest lists them. They never change, and outlive their files' names."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._handles: list[int] = []
        weakref.finalize(self, _close, self._handles)
        self._handles.extend(os.open(folder / file.name, os.O_RDONLY) for file in manifest.files)
        maps = {file.name: _map(folder, file) for file in manifest.files}
        self._sizes = [file.size for file in manifest.files]
        self._rows = [maps[manifest.columns[name].name] for name in ("signatures", "sketches", "kept")]
        self._ids = maps[manifest.columns["ids"].name]
        self.signatures, self.sketches, self.pages, self.names, _, retired, self.unhashed, self.guards, *verdicts = (
            np.frombuffer(maps[manifest.columns[name].name], dtype).reshape(-1, *shape)
            for name, (dtype, shape) in COLUMNS.items()
        )
        self.runs = [np.frombuffer(maps[file.name], np.uint64) for file in manifest.runs]
        self.passage_runs = [PassageRun.of(maps[file.name]) for file in manifest.passage_runs]
        self.retired = np.zeros(len(self.pages), np.bool_)
        self.retired[retired] = True
        self.judged, self.kept, self._withdrawn = verdicts
        self.kept_runs = [np.frombuffer(maps[file.name], np.uint64) for file in manifest.kept_runs]

    @cached_property
    def unjudged(self) -> NDArray[np.bool_]:
        """Which versions are live, and were neither kept nor dropped by a run or an offer."""
        unjudged = ~self.retired
        unjudged[self.judged] = False
        return unjudged

    @cached_property
    def withdrawn(self) -> NDArray[np.bool_]:
        withdrawn = np.zeros(len(self.kept), np.bool_)
        withdrawn[self._withdrawn] = True
        return withdrawn

    def expect_few_reads(self) -> None:
        """Ask the system not to read ahead in the large tables, which for scattered rows would read them whole."""
        for rows in self._rows:
            if isinstance(rows, mmap.mmap):
                rows.madvise(mmap.MADV_RANDOM)

    def resized(self) -> bool:
        """Whether a file has grown or been cut. Reading past a new end would kill the process."""
        return list(map(os.lseek, self._handles, repeat(0), repeat(os.SEEK_END))) != self._sizes

    @cached_property
    def uncovered(self) -> int:
        """The number of live pages whose passages cannot be found yet."""
        waiting = self.unhashed[~self.retired[self.unhashed]]
        for run in self.passage_runs if len(waiting) else ():
            waiting = waiting[~np.isin(waiting, run.serials)]
        return len(waiting)

    def serial_of(self, id: str) -> int:
        lookup, banded = np.uint64(lookup_of(id)), self.manifest.banded
        serials = (banded + np.flatnonzero(self.names[banded:, 0] == lookup)).tolist()
        for run in self.runs:
            serials += (run[run.searchsorted(lookup & ~LOW) : run.searchsorted(lookup | LOW)] & LOW).tolist()
        for serial in serials:
            if not self.retired[serial] and self.id_of(serial) == id:
                return int(serial)
        raise UnknownPageError(f"The index has no current page with the id {id!r}; give it as `add` printed it.")

    def id_of(self, serial: int) -> str:
        start = self.names.item(serial - 1, 1) if serial else 0
        return self._ids[start : self.names.item(serial, 1)].decode()
