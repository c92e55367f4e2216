"""Parquet. Each row is a record."""

from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lshdedup.pages import Record
from lshdedup.sources.columns import find_columns, row_record
from lshdedup.sources.source import ReadOptions, Source, valid_text

BATCH_BYTES = 2 * 2**20
BATCH_ROWS = 2048
FAILURES = (pa.ArrowException, OSError, ValueError)
DECISIONS_MARK = {b"lshdedup": b"decisions"}  # in the schema of decisions.parquet, which holds no pages


def open_parquet(file: BinaryIO) -> pq.ParquetFile:
    # Without these two, a row group's columns are read whole, and a row group may be the whole file.
    return pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20, page_checksum_verification=True)


def holds_decisions(table: pq.ParquetFile) -> bool:
    return DECISIONS_MARK.items() <= (table.schema_arrow.metadata or {}).items()


def read_batches(table: pq.ParquetFile, columns: list[str] | None = None) -> Iterator[tuple[int, pa.RecordBatch | str]]:
    """Batches, each with the number of its first row. A str says why the rest of a row group cannot be read."""
    start, rows = 1, 1
    for group in range(table.num_row_groups):
        number, start = start, start + table.metadata.row_group(group).num_rows
        try:
            for batch in table.iter_batches(rows, [group], columns, use_threads=False):
                if number + len(batch) > start:
                    raise ValueError("a row group has more rows than it declares")
                yield number, batch
                number += len(batch)
                # The footer's sizes are of encoded values and can be far too low, so go by what has come out.
                rows = max(1, min(2 * rows, BATCH_ROWS, BATCH_BYTES * len(batch) // (batch.nbytes + 1)))
                table.reader.set_batch_size(rows)
            if number < start:
                raise ValueError("a row group has fewer rows than it declares")
        except FAILURES as error:
            if number < start:
                yield number, f"rows {number:,} to {start - 1:,} cannot be read ({_cause(error)})"


def read_parquet(source: Source, file: BinaryIO, options: ReadOptions) -> Iterator[Record]:
    try:
        table = open_parquet(file)
        names = table.schema_arrow.names
    except FAILURES as error:
        yield source.entry(1, "error", f"it is not a whole Parquet file ({_cause(error)})")
        return
    if holds_decisions(table):
        yield source.entry(1, "skipped")
        return
    columns = find_columns(names, options)
    for first, batch in read_batches(table, columns.names):
        if isinstance(batch, str):
            yield source.entry(first, "error", batch)
            continue
        found = batch.schema.names
        cells = zip(*(_values(batch.column(found.index(name))) for name in columns.names), strict=True)
        names = columns.names
        for number, row in enumerate(cells, first):
            yield row_record(source, number, dict(zip(names, row, strict=True)), columns, options)


def _values(column: pa.Array) -> list[Any]:
    if pa.types.is_timestamp(column.type):  # Python's times have no nanoseconds, and stored ones are UTC
        column = column.cast(pa.timestamp("us"), safe=False)
    try:
        return list(column.to_pylist())
    except UnicodeDecodeError:
        return [_value(cell) for cell in column.cast(pa.large_binary())]
    except (*FAILURES, OverflowError):
        return [_value(cell) for cell in column]


def _value(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except (*FAILURES, OverflowError):
        return None


def _cause(error: Exception) -> str:
    return valid_text(" ".join(str(error).split()).rstrip("."))[:200]
