"""Work that numba's compiler repeats for every statement or pass, and that gives the same answer each time.

None of this changes the code that is made. It holds only while a kernel of ours is compiled, under numba's lock.
"""

import gc
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any, TypeVar
from unittest.mock import patch

from llvmlite.binding import ffi
from numba.core import base, ir, transforms
from numba.core.postproc import PostProcessor, VariableLifetime
from numba.core.types import Array, Boolean, Number
from numba.core.types.containers import BaseTuple
from numba.core.types.functions import BaseFunction
from numba.core.types.misc import SliceType

Result = TypeVar("Result")

_LEAVES = {ir.Loc, ir.Const, ir.Global, ir.UndefinedType, str, int, type(None), type(len)}  # they hold no variable
_resolve, _analyse = BaseFunction.get_call_type, PostProcessor.run
_has_loc = cache(base._has_loc)
_signatures: dict[tuple[Any, ...], tuple[Any, Any]] = {}


@contextmanager
def taking_shortcuts() -> Iterator[None]:
    with ExitStack() as stack:
        for owner, name, shortcut in (
            (BaseFunction, "get_call_type", _resolve_once),
            (PostProcessor, "run", _analyse_when_asked),
            (ir.Inst, "_rec_list_vars", _variables_in),
            (base, "_has_loc", _has_loc),
            (ffi.lib._lock, "_cblist", []),  # two events for each call to LLVM, which only time it
        ):
            stack.enter_context(patch.object(owner, name, shortcut))
        if gc.isenabled():  # the compiler makes millions of objects, and keeps most of them
            gc.disable()
            stack.callback(gc.enable)
        yield


def on_roomy_stack(function: Callable[[], Result]) -> Result:
    """Python maps and unmaps a piece of its stack each time that calls cross the end of the last.

    A huge frame gets a piece of twice its size, and the compiler's deep calls then stay within the rest of that.
    """
    return function()


on_roomy_stack.__code__ = on_roomy_stack.__code__.replace(co_stacksize=2**17)


def _resolve_once(function: Any, context: Any, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
    """The signature for `a + b` is otherwise sought among all that `+` can do, several times for each use."""
    if named or not all(map(_is_plain, arguments)):
        return _resolve(function, context, arguments, named)
    if (key := (function, *arguments)) not in _signatures:
        signature: Any = _resolve(function, context, arguments, named)
        _signatures[key] = signature, function._impl_keys[signature.args]
    signature, function._impl_keys[signature.args] = _signatures[key]
    return signature


def _is_plain(kind: Any) -> bool:
    if isinstance(kind, BaseTuple):
        return all(map(_is_plain, kind))
    return isinstance(kind, Number | Boolean | Array | SliceType) and kind.is_precise()


def _analyse_when_asked(self: Any, emit_dels: bool = False, extend_lifetimes: bool = False) -> None:
    """Every pass ends by finding where each variable lives, and only the last has a use for it."""
    code = self.func_ir
    if code.is_generator:
        return _analyse(self, emit_dels, extend_lifetimes)
    code.blocks = transforms.canonicalize_cfg(code.blocks)
    code.variable_lifetime, code.generator_info = VariableLifetime(code.blocks), None
    if emit_dels:
        self._insert_var_dels(extend_lifetimes)


def _variables_in(statement: Any, value: Any) -> list[Any]:
    found = []
    for each in value.values() if type(value) is dict else value:
        if type(each) is ir.Var:
            found.append(each)
        elif type(each) in _LEAVES:
            pass
        elif isinstance(each, list | tuple | dict):
            found += _variables_in(statement, each)
        elif isinstance(each, ir.Inst):
            found += each.list_vars()
    return found
