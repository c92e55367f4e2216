"""A folder that appears whole or not at all, and the marks by which it is known as a result."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.scratch import Scratch
from lshdedup.sources.columnar import DECISIONS_MARK, FAILURES, TEXTS_MARK, open_parquet

DECISIONS = "decisions.parquet"
TEXTS = "pages.parquet"
# In a copy of the corpus whose decisions lie elsewhere. polars loads no folder with any other file that is not
# empty, so this is an empty file, or a folder in which the path of an empty file spells the origin.
MARK = ".lshdedup-result"
ORIGIN = "lshdedup.origin"  # that file's name, or else the key in Parquet's metadata
DRAFT = ".lshdedup-draft-"


@dataclass(frozen=True)
class Origin:
    """The shard whose pages a result holds. It goes with the folder, wherever that is moved."""

    digest: bytes
    index: str  # an absolute path

    def note(self) -> str:
        return self.digest.hex() + self.index


class Staging(ExitStack):
    """A hidden draft beside the destination, which one rename publishes. Closing deletes the draft.

    A bucket, a mount point and the working folder cannot be replaced by a rename. There the draft lies inside, and
    its files move up one by one with decisions.parquet last: the result is whole once the decisions are there.
    """

    def __init__(self, out: str, overwrite: bool) -> None:
        super().__init__()
        self._name, self._overwrite, self._destination = out, overwrite, storage.resolve(out)
        with writing(out):
            self._check()
            self._inside = storage.is_remote(out) or _is_fixed(storage.native(self._destination))
            if storage.is_remote(out):
                try_writing(out)
                self._draft = storage.join(out, DRAFT + os.urandom(6).hex())
                self.callback(storage.discard, self._draft)
            else:
                parent = storage.native(self._destination if self._inside else posixpath.dirname(self._destination))
                os.makedirs(parent, exist_ok=True)
                draft = self.enter_context(Scratch(parent, DRAFT)).path
                (draft / "new").mkdir()
                draft.chmod(0o755)  # a cluster's tasks may run as another user
                self._draft = storage.normalise(draft)
            self.path = storage.join(self._draft, "new")

    def publish(self) -> None:
        old = self._check()  # again, since the run may have taken hours
        if self._inside:
            # The old mark goes first and the new one last, so a mixture never looks whole.
            for name in sorted(old, key=lambda name: name not in (DECISIONS, MARK)):
                storage.remove(storage.join(self._destination, name))
            for name in sorted(names_in(self.path), key=lambda name: name in (DECISIONS, MARK)):
                storage.move(storage.join(self.path, name), storage.join(self._destination, name))
            return
        aside = storage.join(self._draft, "old")
        try:
            with suppress(FileNotFoundError):
                storage.move(self._destination, aside)
            storage.move(self.path, self._destination)
        finally:
            if storage.describe(aside) and not storage.describe(self._destination):
                storage.move(aside, self._destination)

    def _check(self) -> list[str]:
        """The names in the destination, if they may be replaced."""
        if (entry := storage.describe(self._destination)) and entry.kind != "folder":
            raise LshdedupError(f"{self._name} is a file; give --out a new folder.")
        names = names_in(self._destination)
        marks = (_metadata(storage.join(self._destination, name)) if name.startswith("pages") else {} for name in names)
        is_result = MARK in names or is_decisions(storage.join(self._destination, DECISIONS))
        if not (is_result or all(TEXTS_MARK.items() <= mark.items() for mark in marks)):
            raise LshdedupError(f"{self._name} holds files that are not a result of lshdedup; give --out a new folder.")
        if names and not self._overwrite:
            raise LshdedupError(f"{self._name} holds an earlier result; add --overwrite to replace it.")
        return names


@contextmanager
def writing(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = storage.explain(error)
        raise LshdedupError(f"Cannot write {path}: {cause}; check the path, its permissions and the space.") from error


def try_writing(folder: str) -> None:
    """Raises OSError now, and not after hours of work. A bucket tells in no other way whether it may be written to."""
    with storage.open_write(trial := storage.partial_in(folder)):
        pass
    storage.discard(trial)


def names_in(folder: str) -> list[str]:
    """All but drafts. In a folder that `Staging` has accepted, they are those of a result."""
    names = (posixpath.basename(entry.path) for entry in storage.walk(folder, deep=False))
    return [name for name in names if not name.startswith(DRAFT)]


def origin_of(folder: str) -> Origin | None:
    """It is noted in whichever file marks the folder as a result."""
    notes = _metadata(storage.join(folder, DECISIONS)) or _metadata(storage.join(folder, TEXTS))
    note = notes.get(ORIGIN.encode(), b"").decode(errors="replace")
    for entry in storage.walk(mark := storage.join(folder, MARK)):
        if entry.path.endswith(ORIGIN):
            note = posixpath.dirname(entry.path.removeprefix(f"{mark}/"))
    with suppress(ValueError):
        digest, index = note.split("/", 1)
        return Origin(bytes.fromhex(digest), f"/{index}")
    return None


def is_decisions(path: str) -> bool:
    return DECISIONS_MARK.items() <= _metadata(path).items()


def _metadata(path: str) -> dict[bytes, bytes]:
    with suppress(*FAILURES), storage.open_read(path) as file:
        return open_parquet(file).schema_arrow.metadata or {}
    return {}


def _is_fixed(path: str) -> bool:
    if not os.path.isdir(path):
        return False
    return os.path.ismount(path) or os.path.samefile(path, ".") or not os.access(f"{path}/..", os.W_OK)
