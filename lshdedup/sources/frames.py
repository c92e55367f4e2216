"""Tables that a program hands over: data frames, relations and datasets."""

from collections.abc import Iterable, Iterator
from itertools import compress, groupby
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.pages import Record
from lshdedup.sources.columnar import BATCH_ROWS, FAILURES, batch_records, cause_of, next_rows
from lshdedup.sources.columns import Columns
from lshdedup.sources.memory import is_a
from lshdedup.sources.source import ReadOptions, Source, valid_text
from lshdedup.sources.types import UNFIT, conformed, storable

DATASET_ROWS = 1000  # as in the files of Hugging Face datasets, so that a batch is a slice and no copy


def read_frames(source: Source, frames: Iterable[Any] | None, options: ReadOptions) -> Iterator[Record]:
    """Rows are numbered through, and copied whole to the source's spool if it has one. Without frames, that is read."""
    if frames is None:
        return batch_records(source, spooled_batches(source), options)
    only_for = None if source.spool or options.carry else options
    batches = (batch for frame in frames for batch in _batches(frame, only_for))
    return batch_records(source, _numbered(_spool(batches, source.spool) if source.spool else batches), options)


def spooled_batches(source: Source) -> Iterator[tuple[int, pa.RecordBatch]]:
    """Each with the number of its first row."""

    def batches(file: Any) -> Iterator[pa.RecordBatch]:
        while file.tell() < file.size():
            yield from pa.ipc.open_stream(file)

    if source.spool:
        with pa.memory_map(storage.native(source.spool)) as file:
            yield from _numbered(batches(file))


def kept_rows(table: Any, kept: NDArray[np.bool_]) -> Any:
    """The rows for which `kept` is true, as the type that `table` has."""
    kind = type(table).__name__
    is_pandas, is_dataset = is_a(table, "pandas", "DataFrame"), is_a(table, "datasets", "Dataset")
    takes_mask = is_a(table, "polars", "DataFrame") or isinstance(table, pa.Table | pa.RecordBatch)
    if not (is_pandas or is_dataset or takes_mask or isinstance(table, list | tuple)):
        raise LshdedupError(
            f"filter needs a table or list whose rows stay in one order, and a {kind} is none. "
            "Collect it first, with collect, to_arrow_table, read_all or list, and give that to both dedup and filter."
        )
    if len(table) != len(kept):
        raise LshdedupError(
            f"There are decisions on {len(kept):,} pages, and the {kind} has {len(table):,} rows; "
            "give filter the very rows that dedup was given."
        )
    if is_pandas:
        return table.take(np.flatnonzero(kept))
    if is_dataset:
        return table.select(np.flatnonzero(kept))
    return table.filter(kept) if takes_mask else type(table)(compress(table, kept))


def _batches(frame: Any, only_for: ReadOptions | None) -> Iterator[pa.RecordBatch]:
    """With `only_for`, the columns that those options do not need may be left out."""
    if is_a(frame, "pandas", "DataFrame"):
        parts: Iterable[Any] = _from_pandas(frame, only_for)
    elif is_a(frame, "datasets", "Dataset"):  # its own table knows nothing of a shuffle or a filter
        parts = frame.with_format("arrow").iter(DATASET_ROWS)
    elif is_a(frame, "polars", "DataFrame") or is_a(frame, "polars", "LazyFrame"):
        if only_for:  # its export joins each column's chunks, which is a copy
            frame = frame.select(Columns(frame.collect_schema().names(), only_for).names)
        parts = frame.collect_batches() if is_a(frame, "polars", "LazyFrame") else [frame]
    else:
        parts = [frame]
    try:
        for part in parts:
            yield from pa.RecordBatchReader.from_stream(part)
    except FAILURES as error:
        raise LshdedupError(f"The {type(frame).__name__} cannot be read as a table: {cause_of(error)}.") from error


def _from_pandas(frame: Any, only_for: ReadOptions | None) -> Iterator[pa.Table]:
    """pandas' own export would copy the whole frame at once, and fail on any column of mixed types."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    frame = frame.set_axis([valid_text(str(name)) for name in frame.columns], axis=1)
    frame = frame.loc[:, ~frame.columns.duplicated()]
    if only_for and len(frame):
        frame = frame[Columns(frame.columns, only_for).names]
    # Only Python objects are copied by the conversion, so any other frame is converted at once.
    copied = any(kind.name == "object" or getattr(kind, "storage", None) == "python" for kind in frame.dtypes)
    start, rows = 0, 64 if copied else len(frame)
    while len(part := frame.iloc[start : start + rows]):
        try:
            table = pa.Table.from_pandas(part, preserve_index=False, nthreads=1)
        except UNFIT:
            table = pa.table({name: _from_series(part[name]) for name in part.columns})
        yield table
        start, rows = start + rows, 4 * next_rows(table, rows)


def _from_series(series: Any) -> Any:
    try:
        return pa.array(series, from_pandas=True)
    except UNFIT:
        cells = zip(series, series.isna(), strict=True)
        return pa.array([None if missing else valid_text(str(cell)) for cell, missing in cells], pa.large_string())


def _spool(batches: Iterable[pa.RecordBatch], path: str) -> Iterator[pa.RecordBatch]:
    """Pass the batches on, and keep a copy: one Arrow stream for each run of batches with the same columns."""
    with storage.open_write(path) as file:
        for schema, run in groupby(batches, key=lambda batch: batch.schema):
            plain = pa.schema([each.with_type(storable(each.type, pa.null())) for each in schema])
            plain = schema if plain == schema else plain  # its metadata describes the types that it had
            with pa.ipc.new_stream(file, plain) as stream:
                for batch in run:
                    for start in range(0, len(batch) or 1, BATCH_ROWS):
                        stream.write_batch(conformed(batch.slice(start, BATCH_ROWS), plain))
                    yield batch


def _numbered(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    number = 1
    for batch in batches:
        yield number, batch
        number += len(batch)
