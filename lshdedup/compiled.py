"""How kernels are compiled and cached."""

import hashlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])

# An import statement: what follows `from`, if anything, and the names. Parsing the source would slow every start.
IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (\((?:#.*|[^)])*|.*)")


def kernel(function: Function) -> Function:
    """Compile for this processor on first use, cache the result on disk, and run without the GIL."""
    return _compiled(function, forceinline=False)


def inlined(function: Function) -> Function:
    """A small piece of kernels, which the optimiser copies into each caller."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, forceinline: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", forceinline=forceinline)(function)
    dispatcher._cache = _KernelCache(function)
    return cast(Function, dispatcher)


class _KernelCache(FunctionCache):
    """numba's cache, keyed on all the source that a kernel depends on.

    A kernel holds copies of its callees and constants, yet numba looks only at the kernel's own file, and pip leaves
    the cache behind on an upgrade. This class leans on numba's internals, so pyproject.toml bounds the version.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._source = Path(function.__code__.co_filename)
        self._digest = source_digest(function.__module__)
        # With the digest in the files' names, a worker cannot load old code while another is still saving the new.
        name = f"{self._impl.filename_base}.{self._digest}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._impl.locator.get_source_stamp())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load machine code without setting up the compiler and importing SciPy, which would double start-up."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save a kernel, and delete those of its module's earlier versions and of modules that are gone."""
        super().save_overload(signature, compiled)
        for file in Path(self.cache_path).glob("*.nb[ic]"):
            source = self._source.with_stem(file.name.partition(".")[0])
            if not source.exists() or (source == self._source and self._digest not in file.name):
                with suppress(OSError):
                    file.unlink()


@cache
def source_digest(module: str) -> str:
    """A hash of the module's source and of every module of its package that it imports, directly or not.

    Data files are not covered, so kernels take what is read from one, such as the model, as arguments.
    """
    digests: dict[str, bytes] = {}
    waiting = [module]
    while waiting:
        if (name := waiting.pop()) not in digests:
            digests[name], imported = _read_module(name)
            waiting += imported
    return hashlib.sha256(b"".join(digests[name] for name in sorted(digests))).hexdigest()[:16]


@cache
def _read_module(name: str) -> tuple[bytes, list[str]]:
    """The hash of a module's source, and what it imports from its own package. Both are empty if it is no module."""
    package, *below = name.split(".")
    path = os.path.join(os.path.dirname(sys.modules[package].__file__ or ""), *below)
    if is_package := os.path.isdir(path):
        path = os.path.join(path, "__init__")
    if not os.path.isfile(path + ".py"):
        return b"", []
    source = Path(path + ".py").read_bytes()
    imported = []
    for origin, names in IMPORT.findall("\n" + source.decode()):
        prefix = ""
        if origin:
            imported.append(resolve_name(origin, name if is_package else name.rpartition(".")[0]))
            prefix = imported[-1] + "."
        imported += [prefix + word for word in re.findall(r"\w[\w.]*", names)]  # any of them may be a module
    return hashlib.sha256(source).digest(), [each for each in imported if each.partition(".")[0] == package]


class _FirstCompile(event.Listener):
    """Explains the pause when the cache is cold."""

    pending = not os.environ.get("LSHDEDUP_QUIET")

    def on_start(self, compiling: Any) -> None:
        if self.pending and compiling.data["dispatcher"].py_func.__module__.startswith("lshdedup."):
            self.pending = False
            print("lshdedup: compiling for this processor; later runs start at once.", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())
