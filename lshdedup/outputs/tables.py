"""A table of results as one file."""

import codecs
import csv
import os
import posixpath
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

import orjson
import pyarrow as pa
import pyarrow.parquet as pq

from lshdedup import storage
from lshdedup.batching import batched
from lshdedup.errors import LshdedupError
from lshdedup.outputs.staging import try_writing, writing
from lshdedup.sources.columnar import DECISIONS_MARK, FAILURES, open_parquet
from lshdedup.sources.formats import suffix_of

ROWS = 8192
GROUP_BYTES = 32 * 2**20
FIRST_LINE = 2**20
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def check_table_path(path: str | os.PathLike[str], columns: Sequence[str] | None = None) -> str:
    """For refusing a bad name before the work that fills the file.

    Only a table with the same `columns` may be replaced: any other file may be the dump that the pages came from.
    """
    name = storage.normalise(path)
    suffix, packed = suffix_of(name)
    if packed or suffix not in ("parquet", "csv", "jsonl"):
        raise LshdedupError(f"Cannot tell the format of {name}; end the name with .parquet, .csv or .jsonl.")
    entry = check_file_place(name)
    with writing(name):
        if entry and entry.size and columns is not None and _columns_of(name) != list(columns):
            raise LshdedupError(f"{name} exists and is not an earlier result; remove it or choose another name.")
    return name


def check_file_place(name: str) -> storage.Entry | None:
    """Refuse a place where no file can be written. Returns the file that is there now."""
    if (entry := storage.describe(name)) and entry.kind != "file":
        raise LshdedupError(f"{name} is not a regular file; choose another name.")
    if storage.is_remote(name):
        with writing(name):
            try_writing(posixpath.dirname(name))
    else:
        folder = next(filter(os.path.exists, Path(storage.native(name)).absolute().parents))
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise LshdedupError(f"Cannot write {name}: {folder} is no folder that may be written to.")
    return entry


def write_table(table: pa.Table, path: str | os.PathLike[str]) -> None:
    """Write Parquet, CSV or JSON Lines, as the suffix says. The file appears whole."""
    name = check_table_path(path, table.column_names)
    suffix, batches = suffix_of(name)[0], table.to_batches(ROWS)
    rows = (row for batch in batches for row in batch.to_pylist())
    with writing(name), storage.publish(name) as out:
        if suffix == "parquet":
            write_batches(out, table.schema, batches)
        elif suffix == "csv":
            _write_csv(table.column_names, rows, out)
        else:
            out.writelines(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z) for row in rows)


def write_decisions(table: pa.Table, path: str) -> None:
    """As Parquet they bear a mark, by which a later run knows that they are no pages."""
    write_table(table.replace_schema_metadata(DECISIONS_MARK | (table.schema.metadata or {})), path)


def write_batches(out: BinaryIO, schema: pa.Schema, batches: Iterable[pa.RecordBatch], **settings: Any) -> None:
    # Arrow looks at a page's size only once for each `write_batch_size` values, and a value may be a whole web page.
    with pq.ParquetWriter(out, schema, **{"compression": "zstd", "write_batch_size": 64, **settings}) as writer:
        filled = filter(len, batches)  # Hugging Face datasets cannot load a row group without rows
        for group in batched(filled, lambda batch: batch.nbytes, GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group, schema))
            group.clear()  # or it would stay in memory while the next is gathered


def _columns_of(name: str) -> list[str]:
    suffix = suffix_of(name)[0]
    with storage.open_read(name) as file, suppress(*FAILURES, csv.Error, TypeError):
        if suffix == "parquet":
            return list(open_parquet(file).schema_arrow.names)
        line = file.readline(FIRST_LINE)
        return next(csv.reader([line.decode("utf-8-sig")])) if suffix == "csv" else list(orjson.loads(line))
    return []


def _write_csv(names: list[str], rows: Iterable[dict[str, object]], out: BinaryIO) -> None:
    """Text is always quoted, or a spreadsheet that splits at semicolons would start a new cell inside it."""
    writer = csv.writer(codecs.getwriter("utf-8")(out), quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(names)
    writer.writerows(map(_cell, row.values()) for row in rows)


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = value.isoformat() if isinstance(value, datetime) else str(value)
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(FORMULA_STARTS) else text
