"""Machine code on disk. The cache only saves time, so no fault of a folder or a file in it stops a run."""

import hashlib
import os
import pickle
import stat
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numba
from numba.core import config, serialize
from numba.core.compiler import CompileResult
from numba.core.environment import _rebuild_env
from numba.core.runtime import rtsys

from lshdedup.compiled.sources import source_digest

TURN_SECONDS = 120  # the longest wait for another process, which may have been suspended
STALE_SECONDS = 14 * 24 * 3600  # another installation may share the folder, so its files are not deleted at once
CHECKSUM_BYTES = 4

used_folders: set[Path | None] = set()  # where this process's kernels are; None if one could be saved nowhere


def folders() -> Iterator[Path]:
    """Where kernels are kept, best first. All are read, and the first that takes a new kernel gets it."""
    if config.CACHE_DIR:
        yield Path(config.CACHE_DIR, "lshdedup")
    else:
        yield Path(__file__).parent.parent / "__pycache__" / "kernels"
        if os.path.isabs(home := os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")):
            yield Path(home, "lshdedup")
    with suppress(OSError):
        yield _private_folder()


def _private_folder() -> Path:
    """A folder among the temporary files. What lies in it is run, so nobody else may be able to write there."""
    folder = Path(tempfile.gettempdir(), f"lshdedup.kernels.{os.geteuid()}")
    folder.mkdir(0o700, exist_ok=True)  # before the check, so that nobody can make it between the check and the use
    status = folder.lstat()
    if not stat.S_ISDIR(status.st_mode) or status.st_uid != os.geteuid() or status.st_mode & 0o022:
        raise PermissionError(folder)
    return folder


class CachedCode:
    """The file of one kernel for one list of argument types. Its name stands for all that the code depends on."""

    def __init__(self, function: Callable[..., Any], digest: str, arguments: tuple[Any, ...], context: Any) -> None:
        self._context = context
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        code = function.__code__.co_firstlineno, function.__code__.co_code, cells and serialize.dumps(cells), arguments
        compiler = numba.__version__, sys.implementation.cache_tag, int(config.OPT), config.BOUNDSCHECK
        key = hashlib.sha256(repr((code, compiler, context.codegen().magic_tuple())).encode()).hexdigest()[:16]
        self._name = f"{function.__module__}-{digest}-{function.__name__}-{key}"

    def load(self) -> Any:
        """The kernel, or None. This does not set up the compiler, which would double a process's start-up."""
        for folder in folders():
            file = folder / f"{self._name}.kernel"
            try:
                saved = file.read_bytes()
            except OSError:
                continue
            if len(saved) > CHECKSUM_BYTES and saved[:CHECKSUM_BYTES] == _checksum(saved[CHECKSUM_BYTES:]):
                with suppress(OSError):
                    os.utime(file)  # it is still in use
                used_folders.add(folder)
                rtsys.initialize(self._context)
                return CompileResult._rebuild(self._context, *pickle.loads(saved[CHECKSUM_BYTES:]))
        return None

    def save(self, built: Any) -> None:
        if built.library.has_dynamic_globals:  # addresses that hold in this process alone
            return
        *parts, environments = built._reduce()
        content = serialize.dumps((*parts, tuple(map(_Constants, environments))))
        for folder in _made(folders()):
            draft = folder / f"{self._name}.{os.urandom(4).hex()}.draft"
            try:
                draft.write_bytes(_checksum(content) + content)
                draft.replace(folder / f"{self._name}.kernel")
            except OSError:
                _delete(draft)
            else:
                used_folders.add(folder)
                return _delete_stale(folder)
        used_folders.add(None)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Wait while another process compiles the same, so that many workers compile it once."""
        from filelock import FileLock

        with ExitStack() as stack:
            for folder in _made(folders()):
                with suppress(OSError, NotImplementedError):  # the time ran out, or the file system has no locks
                    lock = stack.enter_context(FileLock(folder / f"{self._name}.lock", TURN_SECONDS))
                    stack.callback(_delete, Path(lock.lock_file))
                break
            yield


class _Constants:
    """A callee's Python objects without its module, which machine code never reads. Some of numba's import SciPy."""

    def __init__(self, environment: Any) -> None:
        self._saved = "builtins", environment.consts, environment.env_name

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_env, self._saved


def _made(folders: Iterator[Path]) -> Iterator[Path]:
    """Those of the folders that exist or can be made, and may be written to."""
    for folder in folders:
        with suppress(OSError):
            folder.mkdir(0o755, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            yield folder


def _checksum(content: bytes) -> bytes:
    return zlib.crc32(content).to_bytes(CHECKSUM_BYTES)


def _delete(file: Path) -> None:
    with suppress(OSError):
        file.unlink()


def _delete_stale(folder: Path) -> None:
    """Delete the files that have long been unused, and whose source has changed or is gone."""
    for file in folder.glob("*-*-*-*.*"):
        module, digest = file.name.split("-")[:2]
        with suppress(OSError, KeyError):  # the second if the file is of another package
            if time.time() - file.stat().st_mtime > STALE_SECONDS and digest != source_digest(module):
                file.unlink()
