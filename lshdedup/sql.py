"""Connecting to DuckDB, and showing it Arrow columns."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

FEW_RANGES = 12
THREAD_BYTES = 128 * 2**20  # what each thread needs in order to sort


def connect(memory: int, workers: int, spill: Path) -> Database:
    """An empty database in memory, which spills to disk and never fetches an extension."""
    budget = max(memory // 2, THREAD_BYTES)  # the rest is for workers and arrays
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{budget}B",
        "threads": min(workers, budget // THREAD_BYTES),
        "temp_directory": str(spill),
    }
    db = duckdb.connect(config=config)
    db.execute("SET enable_progress_bar = false")
    return db


class _Stream:
    """DuckDB reads a table through pyarrow.dataset, which is slow to import, but a stream by itself."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._table.__arrow_c_stream__(requested_schema)


@contextmanager
def shown(db: Database, name: str, table: pa.Table) -> Iterator[None]:
    """Show a table to SQL under this name."""
    db.register(name, _Stream(table))
    yield
    db.unregister(name)


def given(db: Database, **columns: object) -> AbstractContextManager[None]:
    """Show columns to SQL as the table `given`."""
    return shown(db, "given", pa.table(columns))


def rows_among(db: Database, columns: str, table: str, key: str, numbers: Iterable[int | None]) -> list[Any]:
    """The rows of a table whose `key` is one of these numbers, none of which is negative.

    For a join or an IN, DuckDB unpacks every row group that may match, but for a range only the rows around a match.
    So a few rows are found ten times as fast by a query for each range.
    """
    wanted = {number for number in numbers if number is not None}
    firsts, lasts = (sorted(number for number in wanted if number + step not in wanted) for step in (-1, 1))
    select = f"SELECT {columns} FROM {table}"
    if len(firsts) > FEW_RANGES:
        with given(db, wanted=pa.array(wanted, pa.uint64() if lasts[-1] >> 31 else pa.int32())):
            return db.execute(f"{select} SEMI JOIN given ON {key} = wanted").fetchall()
    ranges = (f"{select} WHERE {key} BETWEEN {a:d} AND {b:d}" for a, b in zip(firsts, lasts, strict=True))
    return db.execute(" UNION ALL ".join(ranges)).fetchall() if wanted else []
