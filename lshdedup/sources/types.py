"""One Arrow type for a column that has several, as it may from one file or batch to the next."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any

import orjson
import pyarrow as pa

from lshdedup.sources.columnar import FAILURES, values_of
from lshdedup.sources.source import valid_text

TEXT = pa.string()
MOST_FIELDS = 256  # objects with more keys between them are maps, and a column for each key would be mostly nulls
DEEPEST = 20  # readers of Parquet limit how deep a type may be
ONLY_AS_TEXT = (pa.UnionType, pa.RunEndEncodedType, pa.ListViewType, pa.LargeListViewType, pa.UuidType)
# A slice of a view, which polars exports, drags all the column's bytes along, and Parquet refuses some.
VIEWS = {"string_view": pa.large_string(), "binary_view": pa.large_binary()}
UNFIT = (*FAILURES, OverflowError, TypeError, RecursionError)


def common_type(a: pa.DataType, b: pa.DataType) -> pa.DataType:
    """The narrowest type that holds the values of both, or else text."""
    if a == b or pa.types.is_null(b):
        return a
    if pa.types.is_null(a):
        return b
    if pa.types.is_dictionary(a) or pa.types.is_dictionary(b):
        return common_type(*(each.value_type if pa.types.is_dictionary(each) else each for each in (a, b)))
    if pa.types.is_struct(a) and pa.types.is_struct(b):
        fields = common_fields([a, b])
        return pa.struct(fields) if len(fields) <= MOST_FIELDS else TEXT
    if pa.types.is_list(a) and pa.types.is_list(b):
        return pa.list_(common_type(a.value_type, b.value_type))
    if all(pa.types.is_timestamp(each) or pa.types.is_date(each) for each in (a, b)):
        zones = {getattr(each, "tz", None) for each in (a, b)}
        return pa.timestamp("us", zones.pop() if len(zones) == 1 else "UTC")
    if {a, b} == {pa.int64(), pa.uint64()}:
        return pa.decimal128(20)
    with suppress(pa.ArrowException):
        return pa.unify_schemas([pa.schema({"": a}), pa.schema({"": b})], promote_options="permissive")[0].type
    return TEXT


def common_fields(schemas: Iterable[Iterable[pa.Field]]) -> dict[str, pa.DataType]:
    types: dict[str, pa.DataType] = {}
    for schema in schemas:
        for field in schema:
            types[field.name] = common_type(types.get(field.name, pa.null()), field.type)
    return types


def storable(kind: pa.DataType, for_null: pa.DataType = TEXT) -> pa.DataType:
    """A type that Parquet can hold and that its usual readers all load. What has none becomes text."""
    try:
        return for_null if pa.types.is_null(kind) else _portable(kind, 0)
    except TypeError:
        return TEXT


def _portable(kind: pa.DataType, depth: int) -> pa.DataType:
    """Hugging Face datasets refuses a whole file for one map or extension type. Raises TypeError."""
    if isinstance(kind, ONLY_AS_TEXT) or pa.types.is_interval(kind) or depth > DEEPEST + 1:
        raise TypeError(kind)
    if isinstance(kind, pa.BaseExtensionType):
        return _portable(kind.storage_type, depth)
    if pa.types.is_fixed_size_binary(kind):
        return pa.binary()
    if pa.types.is_decimal(kind) and kind.bit_width < 128:
        return pa.decimal128(kind.precision, kind.scale)
    if pa.types.is_dictionary(kind):
        return pa.dictionary(kind.index_type, _portable(kind.value_type, depth), kind.ordered)
    inner = [(each := kind.field(place)).with_type(_portable(each.type, depth + 1)) for place in range(kind.num_fields)]
    if pa.types.is_struct(kind):
        if not 0 < len(inner) <= MOST_FIELDS:
            raise TypeError(kind)
        return pa.struct(inner)
    if pa.types.is_map(kind) or pa.types.is_large_list(kind):
        return pa.list_(inner[0].type) if pa.types.is_map(kind) else pa.large_list(inner[0])
    return pa.list_(inner[0], getattr(kind, "list_size", -1)) if inner else VIEWS.get(str(kind), kind)


def type_of(values: Sequence[Any], depth: int = 0) -> pa.DataType:
    """That of Python values. Arrow alone would give up on a whole object if one of its keys had several types."""
    present = [value for value in values if value is not None]
    kinds = set(map(type, present))
    if depth > DEEPEST or (len(kinds) > 1 and not kinds <= {int, float}):
        return TEXT
    if kinds == {list}:
        return pa.list_(type_of([item for value in present for item in value], depth + 1))
    if kinds == {dict}:
        keys = dict.fromkeys(key for value in present for key in value)
        if len(keys) > MOST_FIELDS or not all(isinstance(key, str) and valid_text(key) == key for key in keys):
            return TEXT
        return pa.struct({key: type_of([value.get(key) for value in present], depth + 1) for key in keys})
    try:
        return TEXT if kinds == {str} else pa.float64() if float in kinds else pa.array(present).type
    except UNFIT:
        return TEXT


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with the columns and types of a schema that was made to hold it."""
    own = dict(zip(reversed(batch.schema.names), reversed(batch.columns), strict=True))
    return pa.record_batch([as_type(own.get(each.name, pa.nulls(len(batch))), each.type) for each in schema], schema)


def as_type(values: pa.Array | Sequence[Any], kind: pa.DataType) -> pa.Array:
    """The values in a type that `common_type` or `storable` has made of their own. As text, what is nested is JSON."""
    if isinstance(values, pa.Array):
        if values.type == kind:
            return values
        if pa.types.is_null(values.type):
            return pa.nulls(len(values), kind)
        if values.type != pa.uuid():  # a cast would take its 16 bytes for text
            with suppress(*UNFIT):
                return values.cast(kind, safe=not pa.types.is_floating(kind) and not pa.types.is_timestamp(kind))
        values = values_of(values)
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return pa.array([None if value is None else _text(value) for value in values], kind)
    if pa.types.is_floating(kind):  # Arrow refuses to round an integer, and `float` a huge one unless it is text
        return pa.array([value if isinstance(value, float | None) else float(str(value)) for value in values], kind)
    if not (pa.types.is_list(kind) or (pa.types.is_struct(kind) and kind.num_fields)):
        return pa.array(values, kind)
    missing = pa.array([value is None for value in values], pa.bool_())
    if pa.types.is_struct(kind):
        parts = [as_type([(value or {}).get(each.name) for value in values], each.type) for each in kind]
        return pa.StructArray.from_arrays(parts, fields=list(kind), mask=missing)
    items = as_type([item for value in values for item in value or ()], kind.value_type)
    return pa.ListArray.from_arrays([0, *accumulate(len(value or ()) for value in values)], items, kind, mask=missing)


def _text(value: object) -> str:
    if isinstance(value, str):
        return valid_text(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, bool | dict | list):
        with suppress(TypeError):
            return orjson.dumps(value, str, orjson.OPT_NON_STR_KEYS).decode()
    return valid_text(str(value))
