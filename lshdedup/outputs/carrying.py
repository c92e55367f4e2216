"""The input's other columns, on their way to the main text.

Their types are known only when all input has been read, since a later row or file may widen one. So each run of rows
waits as an Arrow stream of its own, in the first of its rows, and gets the common types when it is written.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa

from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.sources.source import valid_text
from lshdedup.sources.types import as_type, common_fields, conformed, storable, type_of

MOST_COLUMNS = 2000
PREFIX = "input_"


def packed_cells(records: Sequence[Record]) -> pa.Array:
    """A value for each record, which is null unless a run begins there."""
    packed: list[bytes | None] = []
    for _, group in groupby((record.cells for record in records), key=_run_of):
        run = list(group)
        if isinstance(run[0], tuple):
            batch = _from_arrow(run[0][0].slice(run[0][1], len(run)))
        else:
            batch = _from_dicts(run) if run[0] else pa.record_batch({"": pa.nulls(len(run))}).select([])
        with pa.ipc.new_stream(sink := pa.BufferOutputStream(), batch.schema) as stream:
            stream.write_batch(batch)
        packed += [sink.getvalue().to_pybytes(), *[None] * (len(run) - 1)]
    return pa.array(packed, pa.large_binary())


def schemas_in(packed: pa.Array) -> Iterator[pa.Schema]:
    return (pa.ipc.open_stream(each.as_buffer()).schema for each in packed.drop_null())


def joined(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """Every column, with a type that holds all its values."""
    fields = common_fields(schemas)
    _check_count(len(fields))
    return pa.schema(fields)


def as_written(carried: pa.Schema, taken: Sequence[str]) -> pa.Schema:
    """The columns as Parquet can hold them, under names that differ from `taken` in more than their letter case."""
    names = {name.casefold() for name in (*taken, *carried.names)}
    fields = {}
    for field in carried:
        name = field.name
        if name.casefold() in taken:
            while name.casefold() in names:
                name = PREFIX + name
            names.add(name.casefold())
        fields[name] = storable(field.type)
    return pa.schema(fields)


def unpacked_cells(packed: pa.Array, carried: pa.Schema) -> list[pa.Array]:
    """A column for each of `carried`, with a value for each row."""
    schema = pa.schema({field.name: storable(field.type) for field in carried})
    runs = (pa.ipc.open_stream(each.as_buffer()).read_next_batch() for each in packed.drop_null())
    return list(pa.concat_batches([conformed(run, schema) for run in runs]).columns) if schema else []


def _run_of(cells: Any) -> object:
    return id(cells[0]) if isinstance(cells, tuple) else type(cells)


def _from_dicts(rows: list[Any]) -> pa.RecordBatch:
    names = dict.fromkeys(name for row in rows for name in row)
    _check_count(len(names))
    columns = ((name, [row.get(name) for row in rows]) for name in names)
    return pa.record_batch({_tidy(name): as_type(values, type_of(values)) for name, values in columns})


def _from_arrow(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A slice of a dictionary would bring all its values along, in every run."""
    kinds = (kind.value_type if pa.types.is_dictionary(kind) else kind for kind in batch.schema.types)
    columns = (as_type(column, storable(kind, pa.null())) for column, kind in zip(batch.columns, kinds, strict=True))
    return pa.record_batch(dict(zip(map(_tidy, batch.schema.names), columns, strict=True)))


def _tidy(name: str) -> str:
    return valid_text(name.strip())


def _check_count(columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise LshdedupError(f"--main-text carries up to {MOST_COLUMNS:,} columns, and the input has more; drop some.")
