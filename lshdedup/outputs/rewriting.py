"""Writing one source again, without some of its records."""

import json
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby
from typing import Any, BinaryIO

import orjson
import pyarrow as pa

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.outputs.tables import write_batches
from lshdedup.pages import Page
from lshdedup.regions import body
from lshdedup.sources import delimited, jsonl
from lshdedup.sources.archives.frames import read_frames
from lshdedup.sources.columnar import BATCH_ROWS, Batches, arrow_batches, open_arrow, open_parquet, parquet_batches
from lshdedup.sources.compression import Stream, compressor
from lshdedup.sources.formats import DUMPS, IN_MEMORY, suffix_of
from lshdedup.sources.frames import spooled_batches
from lshdedup.sources.lines import Lines
from lshdedup.sources.listing import read_state
from lshdedup.sources.memory import plain, spooled_pages
from lshdedup.sources.source import ReadOptions, Source, valid_text
from lshdedup.sources.types import common_fields, conformed, storable

STEP = 2**20
WRITABLE_CODECS = ("SNAPPY", "GZIP", "BROTLI", "ZSTD", "LZ4")


@dataclass(frozen=True, slots=True)
class Rewrite:
    source: Source
    dropped: bytes  # 1 at the number of each record that goes; it may end with the last of them
    destination: str


class Selection:
    """The numbers of the records that stay. `check` may raise to stop the work."""

    def __init__(self, dropped: bytes, check: Callable[[], None]) -> None:
        self._dropped, self._check = dropped, check
        self.complete = True  # until a part of the source cannot be unpacked

    def __contains__(self, number: Any) -> bool:
        self._check()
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


def rewrite(task: Rewrite, options: ReadOptions, check: Callable[[], None] = lambda: None) -> None:
    """Safe to run again after a failure. `check` is called often, and may raise to stop the work."""
    source = task.source
    check()
    if source.size is not None:
        now = storage.describe(source.file)
        if now is None or now.modified != source.modified or (now.size != source.size and not source.member):
            raise LshdedupError(f"{source.path} changed during the run; run again once nothing is writing to it.")
    kept = Selection(task.dropped, check)
    if source.format in IN_MEMORY:
        with storage.publish(task.destination) as out:
            (_write_pages if source.format == "pages" else _write_frames)(source, kept, out)
    elif source.format == "other" and (state := read_state(source)):
        with storage.publish(task.destination) as out:
            # Under the old fingerprint, datasets would find results that it cached for the input's rows.
            out.write(orjson.dumps(state | {"_fingerprint": None}, option=orjson.OPT_INDENT_2))
    elif source.size is not None and 1 not in task.dropped:
        _copy(source, task.destination, check)
    elif source.format in DUMPS:
        with source.open() as file, storage.publish(task.destination) as out:
            if source.format in ("parquet", "arrow"):
                (_rewrite_parquet if source.format == "parquet" else _rewrite_arrow)(file, kept, out)
            else:
                _rewrite_stream(source, Stream(file), kept, out, options)
        if not kept.complete:  # what cannot be unpacked cannot be written again, and must not be lost
            _copy(source, f"{task.destination}.damaged", check)


def _rewrite_stream(source: Source, stream: Stream, kept: Selection, out: BinaryIO, options: ReadOptions) -> None:
    """It gets the input's compression. In an archive each record does by itself, so that replay tools can seek."""
    codec = stream.codec if source.size is not None or suffix_of(source.path)[1] else None
    member: Any = codec and compressor(codec)
    current = 0

    def write(number: int, data: bytes) -> None:
        nonlocal member, current
        if number in kept:
            if codec and current not in (0, number):
                out.write(member.flush())
                member = compressor(codec)
            current = number
            out.write(member.compress(data) if codec else data)

    if source.format == "archive":
        deque(read_frames(stream, options.limits, write), maxlen=0)
    else:
        lines = Lines(stream, source.format, options.limits)
        is_csv = source.format == "csv"
        pieces = delimited.split(lines, delimited.find_header(lines, options)) if is_csv else jsonl.split(lines)
        texts: Iterable[Any] = (text for number, text, _ in pieces if number in kept)
        texts = jsonl.without_first_comma(texts) if not is_csv and jsonl.ARRAY_START.match(lines.head) else texts
        for some in batched(chain([lines.mark], map(lines.encode, texts)), len, STEP):
            write(0, b"".join(some))
    out.write(member.flush() if codec else b"")
    kept.complete = not stream.lossy


def _write_pages(source: Source, kept: Selection, out: BinaryIO) -> None:
    from w3lib.encoding import html_to_unicode

    def spell(value: Any) -> Any:
        """What JSON has no type for. Bytes in a row are most likely its page."""
        if isinstance(value, bytes):
            return html_to_unicode(None, value)[1]
        return valid_text(str(value)) if plain(value) is value else plain(value)

    for number, page in enumerate(spooled_pages(source), 1):
        if number not in kept:
            continue
        if isinstance(page, Page):
            html = html_to_unicode(None, page.html, url=page.url)[1] if isinstance(page.html, bytes) else page.html
            text = body.decode_text(page.text, None) if isinstance(page.text, bytes) else page.text
            cells = {"id": page.id, "url": page.url, "at": page.at, "html": html, "text": text}
            page = {name: valid_text(str(value)) for name, value in cells.items() if value is not None}
        try:
            out.write(orjson.dumps(page, spell, orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS))
        except TypeError:  # a lone surrogate, or an integer of over 64 bits
            out.write(f"{json.dumps(page, default=spell, skipkeys=True)}\n".encode())


def _copy(source: Source, destination: str, check: Callable[[], None]) -> None:
    try:
        opened = source.open()
    except PermissionError:  # the run has named it as unreadable
        return
    with opened as file, storage.open_write(destination) as out:
        while data := file.read(STEP):
            check()
            out.write(data)
    if source.modified and not storage.is_remote(destination):
        with suppress(OSError):  # not every file system allows it
            os.utime(storage.native(destination), ns=(source.modified, source.modified))


def _rewrite_parquet(file: BinaryIO, kept: Selection, out: BinaryIO) -> None:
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


def _rewrite_arrow(file: BinaryIO, kept: Selection, out: BinaryIO) -> None:
    """A stream stays a stream, and a file a file."""
    reader = open_arrow(file)
    new = pa.ipc.new_stream if isinstance(reader, pa.RecordBatchReader) else pa.ipc.new_file
    with new(out, reader.schema, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True)) as writer:
        for batch in kept.among(arrow_batches(file)):
            writer.write_batch(batch)


def _write_frames(source: Source, kept: Selection, out: BinaryIO) -> None:
    """The rows of data frames. A column's type may differ from batch to batch, as one of Python objects does."""
    schemas = [schema for schema, _ in groupby(batch.schema for _, batch in spooled_batches(source))]
    schema = pa.schema({name: storable(kind) for name, kind in common_fields(schemas).items()})
    if schemas and schemas[0].types == schema.types:
        schema = schema.with_metadata(schemas[0].metadata or {})  # by which pandas and datasets restore their types
    write_batches(out, schema, (conformed(batch, schema) for batch in kept.among(spooled_batches(source))))
