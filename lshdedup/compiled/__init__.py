"""How kernels are compiled and cached. This package leans on numba's internals, so pyproject.toml pins the version."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar, cast

from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

from lshdedup.compiled.cache import CachedCode
from lshdedup.compiled.sources import source_digest
from lshdedup.progress import compiling

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile for this processor on first use, cache the result on disk, and run without the GIL."""
    return cast(Function, Kernel(function, inline=False))


def inlined(function: Function) -> Function:
    """A small piece of kernels, which the optimiser copies into each caller."""
    return cast(Function, Kernel(function, inline=True))


class Kernel(CPUDispatcher):
    """A function as Python calls it. Other kernels call its `part`, which has no machine code of its own."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function, targetoptions={"nopython": True})
        self._inline = inline
        self._digest = source_digest(function.__module__)  # now, since an upgrade may replace the files later

    @cached_property
    def part(self) -> Any:
        from lshdedup.compiled.building import Part

        return Part(self.py_func, self._inline)

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_

    def compile(self, arguments: tuple[Any, ...]) -> Any:
        """numba calls this with the types of arguments that it has not met yet."""
        with global_compiler_lock:
            if arguments not in self.overloads:
                cached = CachedCode(self.py_func, self._digest, arguments, self.targetctx)
                self.add_overload(cached.load() or self._build(arguments, cached))
            return self.overloads[arguments].entry_point

    def _build(self, arguments: tuple[Any, ...], cached: CachedCode) -> Any:
        with compiling.kernel(f"{self.__module__}.{self.__name__}"), cached.turn():
            if (built := cached.load()) is None:  # or another process has compiled it while this one waited
                built = self.part.executable(arguments)
                cached.save(built)
            return built

    def _compilation_chain_init_hook(self) -> None:
        """numba would search all installed packages for extensions here, even to load a cached kernel."""
