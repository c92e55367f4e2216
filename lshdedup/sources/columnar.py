"""Rows in Arrow batches: from Parquet, an Arrow file (Feather) or stream (as datasets saves), or a data frame."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lshdedup.pages import Record
from lshdedup.sources.columns import Columns, as_label, row_record
from lshdedup.sources.source import ReadOptions, Source, valid_text

BATCH_BYTES = 2 * 2**20
BATCH_ROWS = 2048
FAILURES = (pa.ArrowException, OSError, ValueError)

# Batches, each with the number of its first row. A str in place of one says why rows from there on cannot be read.
Batches = Iterable[tuple[int, pa.RecordBatch | str]]
DECISIONS_MARK = {b"lshdedup": b"decisions"}  # in the schema of decisions.parquet, which holds no pages
TEXTS_MARK = {b"lshdedup": b"texts"}  # in the schema of what --main-text writes
FILE_START = b"ARROW1"
STREAM_END = b"\xff\xff\xff\xff\0\0\0\0"


def batch_records(source: Source, batches: Batches, options: ReadOptions) -> Iterator[Record]:
    """Only the columns that make a page become Python objects, and only a few megabytes of them at a time."""
    found = None
    for first, batch in batches:
        if isinstance(batch, str):
            yield source.entry(first, "error", batch)
            continue
        if batch.schema.names != found:
            columns = Columns(found := batch.schema.names, options)
            names, others, columns.others = columns.names, columns.others, []  # those stay in Arrow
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


def read_columnar(source: Source, file: BinaryIO, options: ReadOptions) -> Iterator[Record]:
    if source.format == "arrow":
        yield from batch_records(source, arrow_batches(file), options)
        return
    try:
        table = open_parquet(file)
        names = table.schema_arrow.names
    except FAILURES as error:
        yield source.entry(1, "error", f"it is not a whole Parquet file ({cause_of(error)})")
        return
    if DECISIONS_MARK.items() <= (table.schema_arrow.metadata or {}).items():
        yield source.entry(1, "skipped")
        return
    needed = Columns(names, options).names
    yield from batch_records(source, parquet_batches(table, None if options.carry else needed), options)


def open_parquet(file: BinaryIO, int96_unit: str = "us") -> pq.ParquetFile:
    """In nanoseconds, which are Arrow's choice for INT96, a time outside the years 1677 to 2262 would overflow."""
    return pq.ParquetFile(
        file,
        pre_buffer=False,  # without this and the next, a row group's columns are read whole, and it may be the file
        buffer_size=2**20,
        page_checksum_verification=True,
        coerce_int96_timestamp_unit=int96_unit,
    )


def parquet_batches(table: pq.ParquetFile, columns: list[str] | None = None) -> Batches:
    """A fault costs the rest of its row group."""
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
                rows = next_rows(batch, 2 * rows)
                table.reader.set_batch_size(rows)
            if number < start:
                raise ValueError("a row group has fewer rows than it declares")
        except FAILURES as error:
            if number < start:
                yield number, f"rows {number:,} to {start - 1:,} cannot be read ({cause_of(error)})"


def open_arrow(file: BinaryIO) -> Any:
    """A reader of either format. A local file is mapped, since one batch may be all of it."""
    file.seek(0)
    opener = pa.ipc.open_file if file.read(len(FILE_START)) == FILE_START else pa.ipc.open_stream
    file.seek(0)
    local = isinstance(getattr(file, "raw", None), io.FileIO)
    return opener(pa.memory_map(file.name) if local else file, options=pa.ipc.IpcReadOptions(use_threads=False))


def arrow_batches(file: BinaryIO) -> Batches:
    number = 1
    try:
        reader = open_arrow(file)
        stream = isinstance(reader, pa.RecordBatchReader)
        for batch in reader if stream else map(reader.get_batch, range(reader.num_record_batches)):
            batch.validate(full=True)  # nothing else checks the offsets that the file holds
            yield number, batch
            number += len(batch)
        file.seek(-len(STREAM_END), io.SEEK_END)
        if stream and file.read() != STREAM_END:
            raise ValueError("it is cut off")
    except FAILURES as error:
        yield number, f"the Arrow file cannot be read from row {number:,} on ({cause_of(error)})"
