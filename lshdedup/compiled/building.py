"""Compiling a kernel with no work done twice.

numba makes each function a program of its own: it wraps it for Python and for C, optimises it and generates machine
code, and then does it all again for the copy in each caller. Here every function is first a part, which is only
translated. The parts of a kernel that Python calls are then joined, wrapped and optimised once.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

from llvmlite import binding as llvm
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.environment import Environment
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import BaseNativeLowering, NativeLowering

from lshdedup.compiled.lowering import Lowering
from lshdedup.compiled.shortcuts import on_roomy_stack, taking_shortcuts

OPTIONS = {"nopython": True, "error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class Part(CPUDispatcher):
    """A function as kernels call it."""

    def __init__(self, function: Callable[..., Any], inline: bool) -> None:
        super().__init__(function, targetoptions=dict(OPTIONS))
        self._inline = inline

    def get_call_template(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> Any:
        """numba would translate the function again for each constant. The optimiser folds constants in any case."""
        constants = types.IntegerLiteral, types.BooleanLiteral
        plain = tuple(each.literal_type if isinstance(each, constants) else each for each in arguments)
        return super().get_call_template(plain, named)

    def add_overload(self, translated: Any) -> None:
        if self._inline:
            translated.library.get_function(translated.fndesc.llvm_func_name).add_function_attribute("alwaysinline")
        super().add_overload(translated)

    def executable(self, arguments: tuple[Any, ...]) -> Any:
        """Machine code for Python to call with these types."""
        with _making_parts(), taking_shortcuts():
            on_roomy_stack(lambda: self.compile(arguments))
            part = self.overloads[arguments]
            context, description = part.target_context, copy(part.fndesc)
            # The wrapper keeps Python objects, such as the dtypes of results, in an environment that is found by name.
            # It must not be the part's, since the part's callers are cached with copies that lack those objects.
            description.env_name += "_wrapper"
            environment = Environment.from_fndesc(description)
            library = _Program(context.codegen(), description.qualname)
            library.entry = description.llvm_cpython_wrapper_name
            library.enable_object_caching()
            library.add_linking_library(part.library)
            with context.push_code_library(library):
                context.create_cpython_wrapper(library, description, environment, part.call_helper, True)
            entry = context.get_executable(library, description, environment)
        built = part._replace(
            library=library, entry_point=entry, fndesc=description, environment=environment, type_annotation=""
        )
        for each in built._find_referenced_environments():
            context.codegen().set_env(each.env_name, each)
        return built


@contextmanager
def _making_parts() -> Iterator[None]:
    """Make parts of numba's own helpers too, such as `min` and `np.zeros`, which no setting reaches.

    The caller holds the compiler's lock, so no other program's functions are compiled meanwhile.
    """
    lowering = NativeLowering.lowering_class
    NativeLowering.run_pass, NativeLowering.lowering_class = _translate, Lowering
    try:
        yield
    finally:
        del NativeLowering.run_pass
        NativeLowering.lowering_class = lowering


def _translate(step: Any, state: Any) -> bool:
    """numba's step from typed code to LLVM's, cut short for a function that Python cannot call."""
    flags = state.flags
    if not flags.no_cpython_wrapper:
        return bool(BaseNativeLowering.run_pass(step, state))
    state.library = _Library(state.targetctx.codegen(), state.func_id.func_qualname)
    state.flags = flags.copy()
    state.flags.no_compile = state.flags.no_cfunc_wrapper = True
    BaseNativeLowering.run_pass(step, state)
    state.flags = flags
    if not flags.no_compile:
        key = object().__sizeof__  # numba finds callees by their entry points, so any new built-in function will do
        state.targetctx.insert_user_function(key, state.cr.fndesc, [state.library])
        state.cr = state.cr._replace(cfunc=key)
    return True


class _Tidied(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Just enough to cancel pairs of reference counts. numba runs all its passes, even on mere declarations."""
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:
                passes = llvm.create_new_function_pass_manager()
                passes.add_sroa_pass()
                passes.add_instruction_combine_pass()
                passes.add_simplify_cfg_pass()
                passes.add_refprune_pass()
                passes.run(function, self._codegen._pass_builder())


class _Library(_Tidied):
    """The code of a part and its callees, for linking into others."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Program(_Tidied):
    """All the code of a kernel that Python calls."""

    entry: str

    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            if function.name.startswith("_ZN") and not function.is_declaration and function.name != self.entry:
                function.linkage = "internal"  # lets the optimiser drop unused arguments, and pass constants on
        super()._optimize_final_module()
