"""Vector operations for kernels, where the optimiser would not find them. They are plain LLVM, so portable.

None checks bounds: callers pad their arrays by the width that is read or written.
"""

from functools import reduce
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from lshdedup.compiled import inlined

WIDTH = 64  # bytes
BYTES = ir.VectorType(ir.IntType(8), WIDTH)
WORD = ir.IntType(64)


def address(context: Any, builder: Any, kind: Any, array: Any, at: Any, target: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [at]), target.as_pointer())


def spread(builder: Any, value: Any, lanes: int) -> Any:
    """A vector with the value in each lane."""
    vector, places = ir.VectorType(value.type, lanes)(None), ir.VectorType(ir.IntType(32), lanes)(None)
    return builder.shuffle_vector(builder.insert_element(vector, value, ir.IntType(32)(0)), vector, places)


@intrinsic
def copy_bytes(typing: Any, source: Any, at: Any, target: Any, to: Any) -> Any:
    """Copy 64 bytes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        text = builder.load(address(context, builder, source, values[0], values[1], BYTES), align=1)
        builder.store(text, address(context, builder, target, values[2], values[3], BYTES), align=1)
        return context.get_dummy_value()

    return types.none(source, types.int64, target, types.int64), build


@intrinsic
def matching_bytes(typing: Any, source: Any, at: Any, wanted: Any) -> Any:
    """A bit for each of 64 bytes that equals one of a tuple of numbers."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        text = builder.load(address(context, builder, source, values[0], values[1], BYTES), align=1)
        bytes_ = [builder.trunc(builder.extract_value(values[2], place), BYTES.element) for place in range(len(wanted))]
        found = [builder.icmp_unsigned("==", text, spread(builder, byte, WIDTH)) for byte in bytes_]
        return builder.bitcast(reduce(builder.or_, found), WORD)

    return types.int64(source, types.int64, wanted), build


@intrinsic
def bytes_between(typing: Any, source: Any, at: Any, low: Any, high: Any) -> Any:
    """A bit for each of 64 bytes that is at least `low` and at most `high`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        text = builder.load(address(context, builder, source, values[0], values[1], BYTES), align=1)
        least, most = (spread(builder, builder.trunc(value, BYTES.element), WIDTH) for value in values[2:])
        return builder.bitcast(builder.icmp_unsigned("<=", builder.sub(text, least), builder.sub(most, least)), WORD)

    return types.int64(source, types.int64, types.int64, types.int64), build


@intrinsic
def eight_bytes(typing: Any, source: Any, at: Any) -> Any:
    """Eight bytes as one number, on a little-endian processor."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, source, values[0], values[1], WORD), align=1)

    return types.uint64(source, types.int64), build


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest set bit, or 64."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.uint64), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.ctpop(values[0])

    return types.int64(types.uint64), build


@inlined
def mix(value: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64: a one-to-one scramble of 64 bits that keeps 0 as 0."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))
