"""DuckDB, set up to spill to disk and never to fetch an extension."""

from pathlib import Path
from typing import Any

import duckdb


def connect(memory: int, workers: int, spill: Path, path: str | Path = ":memory:") -> duckdb.DuckDBPyConnection:
    budget = max(memory // 2, 128 * 2**20)  # the rest is for workers and arrays
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "memory_limit": f"{budget}B",
        "threads": max(1, min(workers, budget >> 27)),  # each thread needs about 128 MB to sort
        "temp_directory": str(spill),
    }
    database = duckdb.connect(str(path), config=config)
    database.execute("SET enable_progress_bar = false")
    return database
