"""Keeping a command from loading what it has no use for."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class _NoPandas:
    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("lshdedup's commands do not load pandas", name=name)


@contextmanager
def without_pandas() -> Iterator[None]:
    """Where pandas is installed, pyarrow and DuckDB import it to see if a value is a frame, which slows every start."""
    sys.meta_path.insert(0, _NoPandas)
    try:
        yield
    finally:
        sys.meta_path.remove(_NoPandas)
