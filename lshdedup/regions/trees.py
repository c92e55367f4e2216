"""The model's second stage: boosted oblivious trees, in which all nodes of a level ask the same question."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from lshdedup.compiled import kernel
from lshdedup.regions.cues import Floats, belief
from lshdedup.tokens.vectors import WORD, address, spread

DEPTH = 6
LEAVES = 2**DEPTH
LANES = 32  # blocks that go through a tree together
WIDTH = 16  # lanes in one vector


class Trees(NamedTuple):
    features: NDArray[np.uint8]  # [trees, DEPTH]
    thresholds: Floats  # [trees, DEPTH]: a feature above the threshold of level n sets bit n of the leaf's number
    leaves: Floats  # [trees, LEAVES]


@kernel
def believe(rows: Floats, features: NDArray[np.uint8], thresholds: Floats, leaves: Floats, beliefs: Floats) -> None:
    """Fill beliefs [blocks] from rows [blocks, features]."""
    columns = np.zeros((rows.shape[1] + 1, LANES), np.float32)
    scores = rows.shape[1]  # the row of `columns` that holds them
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for lane in range(count):
            for feature in range(rows.shape[1]):
                columns[feature, lane] = rows[np.uintp(first + lane), feature]
            columns[scores, lane] = 0
        for tree in range(len(leaves)):
            _add_tree(columns, features, thresholds, leaves, tree, scores)
        for lane in range(count):
            beliefs[first + lane] = belief(columns[scores, lane])


@intrinsic
def _add_tree(typing: Any, columns: Any, features: Any, thresholds: Any, leaves: Any, tree: Any, scores: Any) -> Any:
    """For each lane of columns [features, LANES], add the value of its leaf in one tree to the row `scores`."""
    floats, numbers = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def place(argument: int, row: Any, length: int, at: int, kind: Any) -> Any:
            at = builder.add(builder.mul(row, WORD(length)), WORD(at))
            return address(context, builder, signature.args[argument], values[argument], at, kind)

        def look_up(leaf: Any) -> Any:
            if "+avx512f" in context.codegen().magic_tuple()[2]:  # the 64 leaves fit in four registers
                quarters = [builder.load(place(3, values[4], LEAVES, at, floats), align=4) for at in (0, 16, 32, 48)]
                shape = ir.FunctionType(floats, [floats, numbers, floats])
                choose = cgutils.get_or_insert_function(builder.module, shape, "llvm.x86.avx512.vpermi2var.ps.512")
                low, high = (builder.call(choose, [quarters[at], leaf, quarters[at + 1]]) for at in (0, 2))
                return builder.select(builder.icmp_unsigned("<", leaf, numbers([32] * WIDTH)), low, high)
            found, first = floats(None), place(3, values[4], LEAVES, 0, floats.element)
            for lane in map(numbers.element, range(WIDTH)):
                value = builder.load(builder.gep(first, [builder.extract_element(leaf, lane)]))
                found = builder.insert_element(found, value, lane)
            return found

        reached = dict.fromkeys(range(0, LANES, WIDTH), numbers(None))
        for level in range(DEPTH):
            feature = builder.zext(builder.load(place(1, values[4], DEPTH, level, ir.IntType(8))), WORD)
            threshold = spread(builder, builder.load(place(2, values[4], DEPTH, level, floats.element)), WIDTH)
            for at, leaf in reached.items():
                column = builder.load(place(0, feature, LANES, at, floats), align=4)
                above = builder.fcmp_ordered(">", column, threshold)
                reached[at] = builder.select(above, builder.or_(leaf, numbers([1 << level] * WIDTH)), leaf)
        for at, leaf in reached.items():
            total = place(0, values[5], LANES, at, floats)
            builder.store(builder.fadd(builder.load(total, align=4), look_up(leaf)), total, align=4)
        return context.get_dummy_value()

    return types.none(columns, features, thresholds, leaves, types.int64, types.int64), build
