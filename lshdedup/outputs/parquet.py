"""Writing Parquet and Arrow in bounded memory."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import count, groupby
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.sources import Source
from lshdedup.sources.batches import BATCH_ROWS, Batches
from lshdedup.sources.columnar import arrow_batches, open_arrow, open_parquet, parquet_batches
from lshdedup.sources.frames import spooled_batches
from lshdedup.sources.types import common_fields, conformed, storable

GROUP_BYTES = 32 * 2**20
WRITABLE_CODECS = ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4")


class Selection:
    """The numbers of the records that stay. `check` may raise to stop the work."""

    def __init__(self, dropped: bytes, check: Callable[[], None]) -> None:
        self._dropped, self.check = dropped, check
        self.complete = True  # until a part of the source cannot be unpacked

    def __contains__(self, number: Any) -> bool:
        self.check()
        return number >= len(self._dropped) or not self._dropped[number]

    def among(self, batches: Batches) -> Iterator[pa.RecordBatch]:
        for first, batch in batches:
            if isinstance(batch, str):
                self.complete = False
                continue
            for start in range(0, len(batch), BATCH_ROWS):  # a filter copies, and a batch may be a whole file
                part = batch.slice(start, BATCH_ROWS)
                keep = [number in self for number in range(first + start, first + start + len(part))]
                try:
                    yield part if all(keep) else part.filter(pa.array(keep))
                except pa.ArrowNotImplementedError:  # a few types can only be sliced
                    rows = [part.slice(place, 1) for place, stays in enumerate(keep) if stays]
                    yield pa.concat_batches([part[:0], *rows])


def write_batches(out: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], **settings: Any) -> None:
    # Arrow looks at a page's size only once for each `write_batch_size` values, and a value may be a whole web page.
    with pq.ParquetWriter(out, schema, **{"compression": "zstd", "write_batch_size": 64, **settings}) as writer:
        filled = filter(len, batches)  # Hugging Face datasets cannot load a row group without rows
        for group in batched(filled, lambda batch: batch.nbytes, GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group, schema))
            group.clear()  # or it would stay in memory while the next is gathered


def write_files(path: str, schema: pa.Schema, batches: Iterator[pa.RecordBatch], **settings: Any) -> None:
    """One file, except that in a bucket what an object cannot hold goes on in NAME-2.parquet and so forth."""
    waiting = next(batches, None)

    def until_full(out: BinaryIO) -> Iterator[pa.RecordBatch]:
        nonlocal waiting
        while waiting is not None:
            yield waiting
            waiting = next(batches, None)
            if storage.is_remote(path) and out.tell() > storage.LARGEST_OBJECT:
                return

    for number in count(1):
        with storage.publish(path if number == 1 else f"{path.removesuffix('.parquet')}-{number}.parquet") as out:
            write_batches(out, schema, until_full(out), **settings)
        if waiting is None:
            return


def rewrite_parquet(file: BinaryIO, kept: Selection, out: BinaryIO) -> None:
    """Keeps the schema, its metadata and the compression."""
    table = open_parquet(file)
    if int96 := {column.path for column in table.schema if column.physical_type == "INT96"}:
        with suppress(pa.ArrowInvalid):  # nanoseconds are exact, unless a year is out of their range
            schema = open_parquet(file, "ns").schema_arrow
            names = [name for name in schema.names if any(f"{path}.".startswith(f"{name}.") for path in int96)]
            for _, batch in parquet_batches(table, names):
                if not isinstance(batch, str):
                    batch.cast(pa.schema(map(schema.field, batch.schema.names)))
            table = open_parquet(file, "ns")
    codec = table.metadata.row_group(0).column(0).compression
    compression, rows = codec if codec in WRITABLE_CODECS else "none", kept.among(parquet_batches(table))
    write_batches(out, table.schema_arrow, rows, compression=compression, use_deprecated_int96_timestamps=bool(int96))


def rewrite_arrow(file: BinaryIO, kept: Selection, out: BinaryIO) -> None:
    """A stream stays a stream, and a file a file."""
    reader = open_arrow(file)
    new = pa.ipc.new_stream if isinstance(reader, pa.RecordBatchReader) else pa.ipc.new_file
    with new(out, reader.schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as writer:
        for batch in kept.among(arrow_batches(file)):
            writer.write_batch(batch)


def write_frames(source: Source, kept: Selection, out: BinaryIO) -> None:
    """The rows of data frames. A column's type may differ from batch to batch, as one of Python objects does."""
    schemas = [schema for schema, _ in groupby(batch.schema for _, batch in spooled_batches(source))]
    schema = pa.schema({name: storable(kind) for name, kind in common_fields(schemas).items()})
    if schemas and schemas[0].types == schema.types:
        schema = schema.with_metadata(schemas[0].metadata or {})  # by which pandas and datasets restore their types
    write_batches(out, schema, (conformed(batch, schema) for batch in kept.among(spooled_batches(source))))
