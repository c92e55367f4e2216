"""How kernels are compiled."""

import os
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile for this processor on first use, cache the result on disk, and run without the GIL."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """A small piece of kernels, which the optimiser copies into each caller."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", forceinline=True)(function))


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
