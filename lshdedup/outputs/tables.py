"""A table of results as one file."""

import csv
import io
import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from typing import BinaryIO

import orjson
import pyarrow as pa

from lshdedup import storage
from lshdedup.errors import LshdedupError
from lshdedup.outputs.parquet import write_batches
from lshdedup.outputs.staging import writing
from lshdedup.sources.batches import FAILURES
from lshdedup.sources.parquet import open_parquet
from lshdedup.sources.source import suffix_of

ROWS = 8192
FIRST_LINE = 2**20
FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def check_table_path(path: str | os.PathLike[str]) -> str:
    """For refusing a bad name before the work that fills the file."""
    name = storage.normalise(path)
    suffix, packed = suffix_of(name)
    if packed or suffix not in WRITERS:
        raise LshdedupError(f"Cannot tell the format of {name}; end the name with .parquet, .csv or .jsonl.")
    if (entry := storage.describe(name)) and entry.kind != "file":
        raise LshdedupError(f"{name} is not a regular file; choose another name.")
    return name


def write_table(table: pa.Table, path: str | os.PathLike[str]) -> None:
    """Write Parquet, CSV or JSON Lines, as the suffix says. The file appears whole.

    It replaces only a table with the same columns: any other file may be the dump that the pages came from.
    """
    name = check_table_path(path)
    with writing(name):
        if (entry := storage.describe(name)) and entry.size and _columns_of(name) != table.column_names:
            raise LshdedupError(f"{name} exists and is not an earlier result; remove it or choose another name.")
        with storage.publish(name) as out:
            WRITERS[suffix_of(name)[0]](table, out)


def _columns_of(name: str) -> list[str]:
    suffix = suffix_of(name)[0]
    with storage.open_read(name) as file, suppress(*FAILURES, csv.Error, TypeError):
        if suffix == "parquet":
            return list(open_parquet(file).schema_arrow.names)
        line = file.readline(FIRST_LINE)
        return next(csv.reader([line.decode("utf-8-sig")])) if suffix == "csv" else list(orjson.loads(line))
    return []


def _write_parquet(table: pa.Table, out: BinaryIO) -> None:
    write_batches(out, table.schema, table.to_batches(ROWS))


def _write_jsonl(table: pa.Table, out: BinaryIO) -> None:
    for batch in table.to_batches(ROWS):
        options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
        out.write(b"".join(orjson.dumps(row, option=options) for row in batch.to_pylist()))


def _write_csv(table: pa.Table, out: BinaryIO) -> None:
    def write(rows: Iterable[Iterable[object]]) -> None:
        text = io.StringIO()
        # Text is always quoted, or a spreadsheet that splits at semicolons would start a new cell inside it.
        csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(map(_cell, row) for row in rows)
        out.write(text.getvalue().encode())

    write([table.column_names])
    for batch in table.to_batches(ROWS):
        write(zip(*batch.to_pydict().values(), strict=True))


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = value.isoformat() if isinstance(value, datetime) else str(value)
    return f"'{text}" if text.startswith(("\t", "\r", "\n")) or text.lstrip().startswith(FORMULA_STARTS) else text


WRITERS = {"parquet": _write_parquet, "csv": _write_csv, "jsonl": _write_jsonl}
