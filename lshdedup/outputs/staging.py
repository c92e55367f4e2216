"""A folder that appears whole or not at all."""

import fcntl
import os
import posixpath
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.sources.batches import FAILURES
from lshdedup.sources.columnar import DECISIONS_MARK, TEXTS_MARK, open_parquet

DECISIONS = "decisions.parquet"
TEXTS = "pages.parquet"
MARK = ".lshdedup-result"  # a file in a copy of the corpus whose decisions lie elsewhere
ORIGIN = b"lshdedup.origin"  # the key in Parquet's metadata for what MARK would hold
DRAFT = ".lshdedup-draft-"


@dataclass(frozen=True)
class Origin:
    """The shard whose pages a result holds. It goes with the folder, wherever that is moved."""

    digest: bytes
    index: str

    def note(self) -> bytes:
        return f"{self.digest.hex()} {self.index}".encode()


class Staging:
    """A hidden draft beside the destination, which one rename publishes.

    A bucket, a mount point and the working folder cannot be replaced by a rename. There the draft lies inside, and
    its files move up one by one with decisions.parquet last: the result is whole once the decisions are there.
    """

    def __init__(self, out: str, overwrite: bool) -> None:
        self._name, self._overwrite = out, overwrite
        self.destination = storage.resolve(out)
        self._lock: int | None = None
        with writing(out):
            self._check()
            self._inside = not self._can_rename()
            parent = self.destination if self._inside else posixpath.dirname(self.destination)
            self._draft = storage.join(parent, DRAFT + secrets.token_hex(6))
            self.path = storage.join(self._draft, "new")
            if storage.is_remote(out):
                storage.try_writing(parent)
            else:
                os.makedirs(storage.native(self.path))
                self._lock = _lock(self._draft)
                self._sweep(parent)

    def publish(self) -> None:
        old = self._check()  # again, since the run may have taken hours
        if self._inside:
            # The old mark goes first and the new one last, so a mixture never looks whole.
            for name in sorted(old, key=lambda name: name not in (DECISIONS, MARK)):
                storage.remove(storage.join(self.destination, name))
            for name in sorted(_names(self.path), key=lambda name: name in (DECISIONS, MARK)):
                storage.move(storage.join(self.path, name), storage.join(self.destination, name))
        elif not old:
            with suppress(FileNotFoundError):
                self._sweep(self.destination)
            storage.move(self.path, self.destination)
        else:
            aside = storage.join(self._draft, "old")
            try:
                storage.move(self.destination, aside)
                storage.move(self.path, self.destination)
            except BaseException:
                if storage.describe(aside) and not storage.describe(self.destination):
                    storage.move(aside, self.destination)
                raise

    def close(self) -> None:
        with suppress(OSError, LshdedupError):
            storage.remove(self._draft)
        if self._lock is not None:
            os.close(self._lock)
            self._lock = None

    def _check(self) -> list[str]:
        """The names in the destination, if they may be replaced."""
        entry = storage.describe(self.destination)
        if entry and entry.kind != "folder":
            raise LshdedupError(f"{self._name} is a file; give --out a new folder.")
        names = _names(self.destination) if entry else []
        if names and not _is_result(self.destination, names):
            raise LshdedupError(f"{self._name} holds files that are not a result of lshdedup; give --out a new folder.")
        if names and not self._overwrite:
            raise LshdedupError(f"{self._name} holds an earlier result; add --overwrite to replace it.")
        return names

    def _can_rename(self) -> bool:
        if storage.is_remote(self.destination):
            return False
        path = storage.native(self.destination)
        if not os.path.isdir(path):
            return True
        return not os.path.ismount(path) and not os.path.samefile(path, ".") and os.access(f"{path}/..", os.W_OK)

    def _sweep(self, parent: str) -> None:
        """Delete the drafts of runs that were killed. A live run holds a lock on its own."""
        for name in os.listdir(storage.native(parent)):
            if name.startswith(DRAFT) and (lock := _lock(draft := storage.join(parent, name))) is not None:
                with suppress(OSError):
                    storage.remove(draft)
                os.close(lock)


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = storage.explain(error)
        raise LshdedupError(f"Cannot write {path}: {cause}; check the path, its permissions and the space.") from error


def holds_result(folder: str) -> bool:
    """For a folder that `Staging` has accepted, and in which any file is therefore of a result."""
    return bool(storage.describe(folder) and _names(folder))


def origin_of(folder: str) -> Origin | None:
    """It is noted in whichever file marks the folder as a result."""
    note = (_metadata(storage.join(folder, DECISIONS)) or _metadata(storage.join(folder, TEXTS))).get(ORIGIN, b"")
    with suppress(OSError), storage.open_read(storage.join(folder, MARK)) as file:
        note = file.read(2**16)
    with suppress(ValueError):
        digest, index = note.decode().split(" ", 1)
        return Origin(bytes.fromhex(digest), index)
    return None


def is_decisions(path: str) -> bool:
    return DECISIONS_MARK.items() <= _metadata(path).items()


def _is_result(folder: str, names: list[str]) -> bool:
    if MARK in names or is_decisions(storage.join(folder, DECISIONS)):
        return True
    marks = (_metadata(storage.join(folder, name)) if name.startswith("pages") else {} for name in names)
    return all(TEXTS_MARK.items() <= mark.items() for mark in marks)


def _metadata(path: str) -> dict[bytes, bytes]:
    with suppress(*FAILURES), storage.open_read(path) as file:
        return open_parquet(file).schema_arrow.metadata or {}
    return {}


def _names(folder: str) -> list[str]:
    names = (posixpath.basename(entry.path) for entry in storage.children(folder))
    return [name for name in names if not name.startswith(DRAFT)]


def _lock(folder: str) -> int | None:
    descriptor = None
    try:
        descriptor = os.open(storage.native(folder), os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        if descriptor is not None:
            os.close(descriptor)
        return None
    return descriptor
