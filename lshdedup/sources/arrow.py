"""Arrow's own two formats: the file, also called Feather, and the stream, which Hugging Face datasets saves."""

import io
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow as pa

from lshdedup.pages import Record
from lshdedup.sources.batches import FAILURES, batch_records, cause_of
from lshdedup.sources.source import ReadOptions, Source

FILE_START = b"ARROW1"
STREAM_END = b"\xff\xff\xff\xff\0\0\0\0"


def read_arrow(source: Source, file: BinaryIO, options: ReadOptions) -> Iterator[Record]:
    return batch_records(source, read_batches(file), options)


def open_arrow(file: BinaryIO) -> Any:
    """A reader of either format. A local file is mapped, since one batch may be all of it."""
    file.seek(0)
    opener = pa.ipc.open_file if file.read(len(FILE_START)) == FILE_START else pa.ipc.open_stream
    file.seek(0)
    local = isinstance(getattr(file, "raw", None), io.FileIO)
    return opener(pa.memory_map(file.name) if local else file, options=pa.ipc.IpcReadOptions(use_threads=False))


def read_batches(file: BinaryIO) -> Iterator[tuple[int, pa.RecordBatch | str]]:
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
