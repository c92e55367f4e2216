"""Writing Parquet in bounded memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from lshdedup.sources.parquet import open_parquet, read_batches

GROUP_BYTES = 32 * 2**20
WRITABLE_CODECS = ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4")


def write_batches(out: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], **settings: Any) -> None:
    # Arrow looks at a page's size only once for each `write_batch_size` values, and a value may be a whole web page.
    with pq.ParquetWriter(out, schema, **{"compression": "zstd", "write_batch_size": 64, **settings}) as writer:
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            if (size := size + batch.nbytes) >= GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group, schema))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group, schema))


def rewrite_parquet(file: BinaryIO, dropped: Sequence[int], out: BinaryIO, check: Callable[[], None]) -> bool:
    """Keeps the schema, its metadata and the compression. Returns whether every row could be read."""
    table = open_parquet(file)
    keep = np.ones(max(dropped) + 1, bool)
    keep[np.asarray(dropped)] = False
    complete = True

    def kept() -> Iterator[pa.RecordBatch]:
        nonlocal complete
        for first, batch in read_batches(table):
            check()
            if isinstance(batch, str):
                complete = False
            else:
                yield from _select(batch, keep[first : first + len(batch)])

    codec = table.metadata.row_group(0).column(0).compression
    int96 = any(table.schema.column(place).physical_type == "INT96" for place in range(len(table.schema)))
    compression = codec if codec in WRITABLE_CODECS else "none"
    write_batches(out, table.schema_arrow, kept(), compression=compression, use_deprecated_int96_timestamps=int96)
    return complete


def _select(batch: pa.RecordBatch, keep: NDArray[np.bool_]) -> list[pa.RecordBatch]:
    """Rows past the end of `keep` are kept."""
    if keep.all():
        return [batch]
    keep = np.pad(keep, (0, len(batch) - len(keep)), constant_values=True)
    try:
        return [batch.filter(pa.array(keep))]
    except pa.ArrowNotImplementedError:  # a few types can only be sliced
        edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).tolist()
        return [batch[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
