"""Files and arrays that last as long as one job."""

import fcntl
import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError

IN_MEMORY_BYTES = 32 * 2**20
PREFIX = "lshdedup-"
CLAIM = ".lshdedup-scratch"  # a file that names the machine, and is locked for as long as the job lives


class Scratch:
    """A folder under `parent`, or the system's temporary folder, that is removed on exit.

    If the process is killed, the next `Scratch` that this user makes in the same place removes it.
    """

    def __init__(self, parent: str | Path | None = None, prefix: str = PREFIX) -> None:
        parent = Path(tempfile.gettempdir() if parent is None else parent)
        if prefix == PREFIX and os.fsencode(parent).decode(errors="ignore") != str(parent):  # for DuckDB and Arrow
            raise LshdedupError(f"The path of the scratch folder {parent} is not UTF-8; name another folder.")
        for folder in parent.glob(f"{prefix}*"):
            with suppress(OSError):  # it has no claim, or its job lives
                _remove_if_dead(folder)
        self.path = Path(tempfile.mkdtemp(prefix=prefix, dir=parent))
        self._claim = open(self.path / CLAIM, "wb", buffering=0)  # noqa: SIM115
        with suppress(OSError):  # without a lock, the claim names no machine and the folder is never swept
            fcntl.flock(self._claim, fcntl.LOCK_EX)
            self._claim.write(b"\n".join(_names_of_machine()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._claim:
            _remove(self.path)
        with suppress(OSError):  # NFS keeps a deleted file in its folder until it is closed
            self.path.rmdir()

    def array(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """Zeros. A large array is backed by a nameless file, so the system can page it out."""
        size = int(np.prod(shape)) * np.dtype(dtype).itemsize
        if size <= IN_MEMORY_BYTES:
            return np.zeros(shape, dtype)
        with tempfile.TemporaryFile(dir=self.path) as file:
            # Writing the zeros claims the space: a full disk is an error here, and would be a crash later.
            zeros = bytes(2**20)
            for start in range(0, size, len(zeros)):
                file.write(zeros[: size - start])
            file.flush()
            return np.asarray(np.memmap(file, dtype, "r+", shape=shape))


def _names_of_machine() -> list[bytes]:
    """Its host name, which outlasts a restart, and the id of its kernel's boot, which its containers share."""
    names = [os.fsencode(os.uname().nodename)]
    with suppress(OSError):
        names.append(Path("/proc/sys/kernel/random/boot_id").read_bytes().strip())
    return names


def _remove_if_dead(folder: Path) -> None:
    """Another machine's folders stay, since its locks may not show here."""
    if folder.is_symlink() or folder.lstat().st_uid != os.geteuid():
        return
    with open(folder / CLAIM, "r+b") as claim:
        if set(claim.read().split(b"\n")) & set(_names_of_machine()):  # written only once the lock is held
            fcntl.flock(claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _remove(folder)


def _remove(folder: Path) -> None:
    """The claim goes last, so that a removal which is cut short can be finished."""
    with suppress(OSError):
        for entry in sorted(folder.iterdir(), key=lambda entry: entry.name == CLAIM):
            storage.discard(storage.normalise(entry))
        folder.rmdir()
