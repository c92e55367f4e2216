"""The files under `search/`, and the manifest that says how much of each is valid."""

import hashlib
import json
import mmap
import os
import uuid
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lshdedup.errors import DamagedTablesError, LshdedupError
from lshdedup.index.search.band_lookup import Runs, Signatures
from lshdedup.index.search.passage_runs import PassageRun
from lshdedup.index.store.bundles import NO_PLACE, PLACE, Place, read_bundles
from lshdedup.regions.rules import Rules, stored_rules
from lshdedup.settings import MAIN, PASSAGE_WORDS, REGIONS, SIGNATURE_LENGTH
from lshdedup.sketches.batch import NO_REGION
from lshdedup.sketches.evidence import Evidence
from lshdedup.sketches.evidence.packing import restore_evidence

FOLDER = "search"
MANIFEST = "manifest"
LAYOUT = 12
ALWAYS_CHECKED_BYTES = 2**20
MOST_SIBLINGS = 12  # for each region of a frame
STRETCH = 4096  # versions that were stored one after another, as a site's pages mostly are

SKETCH = np.dtype([("key", np.uint64), ("words", np.uint64)])  # a hash of a region's words, and their count
# A hash of a version's id, where that id ends in `ids`, and the first 8 bytes of its SHA-256.
NAME = np.dtype([("lookup", np.uint64), ("end", np.uint64), ("content", np.uint64)])
KEPT = np.dtype({"names": ["main", "turn", "serial", "guard", "label", "content"], "formats": 3 * ["i8"] + 3 * ["u8"]})

# Each column's type and the shape of a row. Regions stand at their numbers, and versions at their serial numbers.
COLUMNS: dict[str, tuple[DTypeLike, tuple[int, ...]]] = {
    "signatures": (np.uint16, (SIGNATURE_LENGTH,)),  # of each region
    "sketches": (SKETCH, ()),  # of each region
    "pages": (np.int32, (len(REGIONS),)),  # each version's regions
    "names": (NAME, ()),  # of each version
    "ids": (np.uint8, ()),
    "retired": (np.int32, ()),  # the serial numbers that searches skip
    "places": (PLACE, ()),  # of each version's evidence
    "judged": (np.int32, ()),  # the serial numbers that count as kept only by the next table
    "kept": (KEPT, ()),  # of each kept page
    "withdrawn": (np.int32, ()),  # the numbers of those that no longer count
}
RUNS = "bands", "kept-bands", "passages"


@dataclass
class File:
    """Bytes are only ever appended, and those past `size` do not count."""

    name: str
    size: int = 0
    checksum: int = 0
    modified: int = 0

    @classmethod
    def new(cls, kind: str) -> Self:
        return cls(f"{kind}-{uuid.uuid4().hex[:12]}")

    def is_whole(self, folder: Path, growing: bool) -> bool:
        """A large file is read through only if something has touched it since it was written."""
        status = (folder / self.name).stat()
        if status.st_size < self.size:
            return False
        untouched = status.st_mtime_ns == self.modified or (growing and status.st_size > self.size)
        if untouched and self.size > ALWAYS_CHECKED_BYTES:
            return True
        self.modified = status.st_mtime_ns
        return self.has_its_checksum(folder)

    def has_its_checksum(self, folder: Path) -> bool:
        return zlib.crc32(self.mapped(folder)) == self.checksum

    def append(self, folder: Path, pieces: Iterable[NDArray[Any]]) -> Self:
        """The pieces are on the disk when it returns."""
        with open(folder / self.name, "ab") as out:
            if out.tell() > (size := self.size):  # left by a write that was never committed
                out.truncate(size)
            for piece in pieces:
                data = np.ascontiguousarray(piece).reshape(-1).view(np.uint8).data
                self.size += out.write(data)
                self.checksum = zlib.crc32(data, self.checksum)
            out.flush()
            if self.size > size:
                os.fsync(out.fileno())
            self.modified = os.fstat(out.fileno()).st_mtime_ns
        return self

    def mapped(self, folder: Path) -> mmap.mmap | bytes:
        if not self.size:
            return b""
        with open(folder / self.name, "rb") as source:
            return mmap.mmap(source.fileno(), self.size, access=mmap.ACCESS_READ)


@dataclass
class Manifest:
    meta: dict[str, str]  # of the database, as of these files
    columns: dict[str, File]
    runs: dict[str, list[File]]  # by their kind
    stamp: list[int] = field(default_factory=list)  # of the database file
    layout: int = LAYOUT

    @property
    def files(self) -> list[File]:
        return [*self.columns.values(), *chain(*self.runs.values())]


def read_manifest(folder: Path, growing: bool = False) -> Manifest | None:
    """None if it, or a file that it lists, is missing or damaged. `growing` trusts files that are being extended."""
    try:
        checksum, _, text = (folder / MANIFEST).read_bytes().partition(b"\n")
        if int(checksum) != zlib.crc32(text) or (stored := json.loads(text))["layout"] != LAYOUT:
            return None
        columns = {name: File(**file) for name, file in stored["columns"].items()}
        runs = {kind: [File(**file) for file in files] for kind, files in stored["runs"].items()}
        manifest = Manifest(stored["meta"], columns, runs, stored["stamp"])
        return manifest if all(file.is_whole(folder, growing) for file in manifest.files) else None
    except (OSError, ValueError):
        return None


def checked(numbers: NDArray[Any], count: int) -> NDArray[Any]:
    """For numbers that were read from a file, and must each name one of `count` rows."""
    if len(numbers) and not 0 <= numbers.min() <= numbers.max() < count:
        raise DamagedTablesError
    return numbers


def publish(folder: Path, manifest: Manifest, stamp: list[int]) -> None:
    """Replace the manifest in one step, then delete what it does not list. Readers keep the files that they mapped."""
    manifest.stamp = stamp
    text = json.dumps(asdict(manifest)).encode()
    draft = folder / f"{MANIFEST}.draft"
    draft.write_bytes(b"%d\n%s" % (zlib.crc32(text), text))
    draft.replace(folder / MANIFEST)
    sweep(folder, manifest.files)


def sweep(folder: Path, listed: Iterable[File]) -> None:
    for name in set(os.listdir(folder)) - {MANIFEST, *(file.name for file in listed)}:
        with suppress(OSError):
            (folder / name).unlink()


def _marked(numbers: NDArray[np.int32], count: int) -> NDArray[np.bool_]:
    marks = np.zeros(count, np.bool_)
    marks[checked(numbers, count)] = True
    return marks


class Tables:
    """The search tables as one manifest lists them. They never change, and outlive their files' names."""

    def __init__(self, folder: Path, manifest: Manifest, index: Path | None = None) -> None:
        """`index` is the index's folder, if the tables lie elsewhere."""
        self.manifest = manifest
        self._evidence_file = (index or folder.parent) / Path(manifest.meta.get("evidence", "none")).name
        maps = {file.name: file.mapped(folder) for file in manifest.files}
        self._maps = [each for each in maps.values() if isinstance(each, mmap.mmap)]
        self._rows = [maps[manifest.columns[name].name] for name in ("signatures", "sketches", "kept")]
        columns = {
            name: np.frombuffer(maps[manifest.columns[name].name], dtype).reshape(-1, *shape)
            for name, (dtype, shape) in COLUMNS.items()
        }
        self.signatures = Signatures(columns["signatures"], columns["sketches"]["key"], columns["sketches"]["words"])
        self.pages, self._places, self.kept = columns["pages"], columns["places"], columns["kept"]
        self.lookups, self._id_ends = columns["names"]["lookup"], columns["names"]["end"]
        self.contents, self._ids = columns["names"]["content"], columns["ids"].data
        self.judged = checked(columns["judged"], len(self.pages))
        self.withdrawn = _marked(columns["withdrawn"], len(self.kept))
        self.retired = _marked(columns["retired"], len(self.pages))
        runs = {kind: [maps[file.name] for file in files] for kind, files in manifest.runs.items()}
        self.runs = Runs(runs["bands"], len(self.pages))
        self.kept_runs = Runs(runs["kept-bands"], len(self.kept), low_halves=True)
        self.passage_runs = list(map(PassageRun.of, runs["passages"]))

    @property
    def rules(self) -> Rules:
        return stored_rules(self.manifest.meta["rules"])

    @cached_property
    def unjudged(self) -> NDArray[np.bool_]:
        """Which versions are live, and were neither kept nor dropped by a run or an offer."""
        return ~self.retired & ~_marked(self.judged, len(self.pages))

    def expect_few_reads(self) -> None:
        """Ask the system not to read ahead in the large tables, which for scattered rows would read them whole."""
        for rows in self._rows:
            if isinstance(rows, mmap.mmap):
                rows.madvise(mmap.MADV_RANDOM)

    def is_cut(self) -> bool:
        """Whether a file has been shortened. Reading past its new end would kill the process."""
        return any(each.size() < len(each) for each in self._maps)

    def evidence_of(self, serials: Iterable[int]) -> dict[int, Evidence]:
        """For those of these versions that have any. None has if a purge has replaced the file since."""
        bundles: dict[Place, list[int]] = {}
        for serial in serials:
            if (place := self._places.item(serial)) != NO_PLACE:
                bundles.setdefault(place, []).append(serial)
        try:
            stored = read_bundles(self._evidence_file, ((*place, wanted) for place, wanted in bundles.items()))
            return {serial: restore_evidence(packed) for serial, packed in stored}
        except FileNotFoundError:
            return {}
        except LshdedupError as error:
            doubt = "Unless the search tables are damaged, which deleting the index's folder `search` mends"
            raise LshdedupError(f"{doubt}: {error}") from error

    @cached_property
    def unpicked(self) -> NDArray[np.int64]:
        """The live pages whose main is in no passage run."""
        lacking = ~self.retired
        for run in self.passage_runs:
            lacking[checked(run.serials, len(lacking))] = False
        serials = np.flatnonzero(lacking)
        return serials[self.pages[serials, MAIN] != NO_REGION]

    @cached_property
    def uncovered(self) -> NDArray[np.int64]:
        """Those of them that are not too short for a passage, but come from an index of format 1."""
        words = self.signatures.words
        return self.unpicked[words[checked(self.pages[self.unpicked, MAIN], len(words))] >= PASSAGE_WORDS]

    def siblings_of(self, serials: ArrayLike) -> NDArray[np.int64]:
        """Other live versions that have the header, menu, aside or footer of one of these, and lie in its stretch.

        A template can be learnt from them without reading the whole index.
        """
        serials = np.asarray(serials, np.int64)
        near = (np.unique(serials // STRETCH)[:, None] * STRETCH + np.arange(STRETCH)).ravel()
        near = near[near < len(self.pages)]
        near = near[~self.retired[near]]
        own, theirs = (np.delete(self.pages[each], MAIN, axis=1) for each in (serials, near))
        shared = np.isin(theirs, own[own != NO_REGION])
        order = np.argsort(theirs[shared], kind="stable")
        regions, holders = theirs[shared][order], near[shared.nonzero()[0]][order]
        is_among_first = np.arange(len(regions)) - np.searchsorted(regions, regions) < MOST_SIBLINGS
        return np.setdiff1d(holders[is_among_first], serials)

    def find_serial(self, id: str) -> int | None:
        """That of the page's live version."""
        lookup = hashlib.md5(id.encode(), usedforsecurity=False).digest()[8:]  # as DuckDB's md5_number_lower
        serials = self.runs.pages_under(np.frombuffer(lookup, "<u8") >> 32 << 32, len(self.pages))
        return next((serial for serial in serials if not self.retired[serial] and self.id_of(serial) == id), None)

    def id_of(self, serial: int) -> str:
        start, end = self._id_ends.item(serial - 1) if serial else 0, self._id_ends.item(serial)
        if not start <= end <= len(self._ids):
            raise DamagedTablesError
        try:
            return str(self._ids[start:end], "utf-8")
        except UnicodeDecodeError:
            raise DamagedTablesError from None
