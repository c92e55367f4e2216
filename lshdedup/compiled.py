"""How kernels are compiled."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile for this processor on first use, cache the result on disk, and run without the GIL."""
    return _compiled(function, forceinline=False)


def inlined(function: Function) -> Function:
    """A small piece of kernels, which the optimiser copies into each caller."""
    return _compiled(function, forceinline=True)


def _compiled(function: Function, forceinline: bool) -> Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", forceinline=forceinline)(function)
    dispatcher._cache = _LeanCache(function)
    return cast(Function, dispatcher)


class _LeanCache(FunctionCache):
    """numba's cache, without its setting up the whole compiler (and importing SciPy) merely to load machine code.

    That is half of each process's start-up. It leans on numba's internals, so pyproject.toml bounds the version.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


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
