"""From numba's typed code to LLVM's, in fewer instructions: each is built, printed and parsed before it is dropped."""

from collections import Counter
from functools import cached_property
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.lowering import Lower
from numba.core.types.containers import BaseTuple
from numba.core.types.misc import Module
from numba.np.arrayobj import load_item, store_item


class Lowering(Lower):
    """Counts no references to arguments, which the caller holds throughout, and finds an array's item directly."""

    @cached_property
    def _borrowed(self) -> dict[str, int]:
        """The place of each argument that keeps its value and its type."""
        if self.generator_info is not None:  # a generator outlives the call
            return {}
        assignments = [each for block in self.blocks.values() for each in block.find_insts(ir.Assign)]
        times = Counter(each.target.name for each in assignments)
        places = {each.target.name: each.value.index for each in assignments if isinstance(each.value, ir.Arg)}
        return {
            name: place
            for name, place in places.items()
            if times[name] == 1 and self.typeof(name) == self.fndesc.argtypes[place]
        }

    def lower_inst(self, statement: Any) -> None:
        if type(statement) is ir.Del:
            self.delvar(statement.value)
        elif type(statement) is not ir.Assign:
            super().lower_inst(statement)
        elif (name := statement.target.name) not in self._borrowed:
            self.storevar(self.lower_assign(self.typeof(name), statement), name)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self.varmap and not self._is_counted(name):
            self.builder.store(value, self.varmap[name])
        else:
            super().storevar(value, name, argidx)

    def loadvar(self, name: str) -> Any:
        return self.fnargs[self._borrowed[name]] if name in self._borrowed else super().loadvar(name)

    def delvar(self, name: str) -> None:
        if name not in self._borrowed and self._is_counted(name):
            super().delvar(name)

    def _is_counted(self, name: str) -> bool:
        kind = self.typeof(name)
        return not isinstance(kind, types.Number | types.Boolean | types.Function | types.Dispatcher | Module)

    def lower_getitem(self, kind: Any, expression: Any, array: Any, index: Any, signature: Any) -> Any:
        if (place := self._place_of_item(array, index, signature)) is None:
            return super().lower_getitem(kind, expression, array, index, signature)
        item = load_item(self.context, self.builder, signature.args[0], place)
        return self.context.cast(self.builder, item, signature.return_type, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        if (place := self._place_of_item(array, index, signature)) is None:
            return super().lower_setitem(array, index, value, signature)
        kind, _, given = signature.args
        item = self.context.cast(self.builder, self._cast_var(value, given), given, kind.dtype)
        return store_item(self.context, self.builder, kind, item, place)

    def _place_of_item(self, array: Any, index: Any, signature: Any) -> Any:
        """The address of one number in a contiguous array, or None if the index means anything else."""
        kind, wanted = signature.args[:2]
        is_tuple = isinstance(wanted, BaseTuple)
        axes = tuple(wanted) if is_tuple else (wanted,)
        if (
            self.context.enable_boundscheck
            or type(kind) is not types.Array
            or kind != self.typeof(array.name)
            or (kind.layout, kind.ndim) != ("C", len(axes))
            or not isinstance(kind.dtype, types.Number | types.Boolean)
            or not (axes and all(isinstance(axis, types.Integer) for axis in axes))
        ):
            return None
        builder, fields = self.builder, self.context.data_model_manager[kind]
        whole, given = self.loadvar(array.name), self._cast_var(index, wanted)
        offset = None
        for number, at in enumerate(cgutils.unpack_tuple(builder, given) if is_tuple else [given]):
            size = builder.extract_value(whole, [fields.get_field_position("shape"), number])
            at = self.context.cast(builder, at, axes[number], types.intp if axes[number].signed else types.uintp)
            if axes[number].signed:  # a negative index counts from the end
                at = builder.select(builder.icmp_signed("<", at, at.type(0)), builder.add(at, size), at)
            offset = at if offset is None else builder.add(builder.mul(offset, size), at)
        return builder.gep(builder.extract_value(whole, fields.get_field_position("data")), [offset])
