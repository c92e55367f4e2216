"""Connecting to DuckDB, and showing it Arrow columns."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeAlias

import duckdb
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Database: TypeAlias = duckdb.DuckDBPyConnection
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


@contextmanager
def shown(db: Database, name: str, table: pa.Table) -> Iterator[None]:
    """Show a table to SQL under this name."""
    # DuckDB reads a table through pyarrow.dataset, which is slow to import, but a stream by itself.
    db.register(name, SimpleNamespace(__arrow_c_stream__=table.__arrow_c_stream__))
    yield
    db.unregister(name)


def run(db: Database, query: str, /, *parameters: object, **given: object) -> list[Any]:
    """The rows of a statement. It sees the named columns as the table `given`."""
    with _given(db, given):
        return db.execute(query, parameters).fetchall()


def fetch_table(db: Database, query: str, /, *parameters: object, **given: object) -> pa.Table:
    """As `run`, for a large result."""
    with _given(db, given):
        return db.sql(query, params=parameters or None).to_arrow_table()


def fetch_array(db: Database, query: str, /, **given: object) -> NDArray[Any]:
    """As `run`, for one column of numbers."""
    with _given(db, given):
        return np.asarray(*db.sql(query).fetchnumpy().values())


def delete_among(db: Database, table: str, **given: object) -> None:
    """Delete the rows that have one of the given values in the one named column."""
    [key] = given
    run(db, f"DELETE FROM {table} WHERE {key} IN (FROM given)", **given)


def _given(db: Database, columns: dict[str, object]) -> AbstractContextManager[None]:
    return shown(db, "given", pa.table(columns)) if columns else nullcontext()


def rows_among(db: Database, columns: str, table: str, key: str, numbers: Iterable[int | None]) -> list[Any]:
    """The rows of a table whose `key` is one of these numbers, none of which is negative.

    For a join or an IN, DuckDB unpacks every row group that may match, but for a range only the rows around a match.
    So a few rows are found ten times as fast by a query for each range.
    """
    wanted = {number for number in numbers if number is not None}
    firsts, lasts = (sorted(number for number in wanted if number + step not in wanted) for step in (-1, 1))
    select = f"SELECT {columns} FROM {table}"
    if len(firsts) > FEW_RANGES:
        kind = pa.uint64() if lasts[-1] >> 31 else pa.int32()
        return run(db, f"{select} SEMI JOIN given ON {key} = wanted", wanted=pa.array(wanted, kind))
    ranges = (f"{select} WHERE {key} BETWEEN {a:d} AND {b:d}" for a, b in zip(firsts, lasts, strict=True))
    return db.execute(" UNION ALL ".join(ranges)).fetchall() if wanted else []
