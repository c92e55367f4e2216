"""Rows that come as Arrow batches, whether from Parquet, from an Arrow file or from a data frame."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import pyarrow as pa

from lshdedup.pages import Record
from lshdedup.sources.cells import as_label
from lshdedup.sources.columns import find_columns, row_record
from lshdedup.sources.source import ReadOptions, Source, valid_text

BATCH_BYTES = 2 * 2**20
BATCH_ROWS = 2048
FAILURES = (pa.ArrowException, OSError, ValueError)

# Batches, each with the number of its first row. A str in place of one says why rows from there on cannot be read.
Batches = Iterable[tuple[int, pa.RecordBatch | str]]


def batch_records(source: Source, batches: Batches, options: ReadOptions) -> Iterator[Record]:
    """Only the columns that make a page become Python objects, and only a few megabytes of them at a time."""
    found = None
    for first, batch in batches:
        if isinstance(batch, str):
            yield source.entry(first, "error", batch)
            continue
        if batch.schema.names != found:
            columns = find_columns(found := batch.schema.names, options)
            names, others, columns = columns.names, columns.others, replace(columns, others=())
            places = {name: place for place, name in reversed(list(enumerate(found)))}
        needed, carried = (batch.select([places[name] for name in some]) for some in (names, others))
        step = next_rows(needed, BATCH_ROWS)
        for start in range(0, len(batch), step):
            cells = zip(*map(values_of, needed.slice(start, step).columns), strict=True)
            for number, row in enumerate(cells, first + start):
                record = row_record(source, number, dict(zip(names, row, strict=True)), columns, options)
                if others:
                    record.cells = carried, number - first
                yield record


def cell_of(record: Record, column: str) -> str | None:
    """As text, a cell of a record that carries its row, or None if it has no such column."""
    cells = record.cells or {}
    if isinstance(cells, tuple):
        batch, place = cells
        cells = {name: values[place] for name, values in zip(batch.schema.names, batch.columns, strict=True)}
    spellings = {name.strip().casefold(): value for name, value in cells.items()}
    known = {"id": record.id, "url": record.url} | spellings | cells
    for name in (column, column.strip().casefold()):
        if name in known:
            return as_label(_value(known[name]) if isinstance(known[name], pa.Scalar) else known[name]).strip()
    return None


def next_rows(batch: pa.RecordBatch | pa.Table, most: int) -> int:
    """How many rows like these make a batch."""
    return int(max(1, min(most, BATCH_ROWS, BATCH_BYTES * len(batch) // (batch.nbytes + 1))))


def values_of(column: pa.Array) -> list[Any]:
    """A value that Python cannot hold is None, and text that is not UTF-8 is bytes."""
    if pa.types.is_timestamp(column.type):  # Python's times have no nanoseconds, and stored ones are UTC
        column = column.cast(pa.timestamp("us"), safe=False)
    try:
        return list(column.to_pylist())
    except (*FAILURES, OverflowError) as error:
        if isinstance(error, UnicodeDecodeError) and not pa.types.is_nested(column.type):
            column = column.cast(pa.large_binary())
        return [_value(cell) for cell in column]


def cause_of(error: Exception) -> str:
    return valid_text(" ".join(str(error).split()).rstrip("."))[:200]


def _value(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except (*FAILURES, OverflowError):
        return None
