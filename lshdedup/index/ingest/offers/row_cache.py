"""Rows of the database by their numbers, read a block at a time, since a query costs as much as a thousand rows."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from duckdb import DuckDBPyConnection as Database

from lshdedup.index.store.database import Store

BLOCK_ROWS = 1024
MOST_BLOCKS = 128

Row = TypeVar("Row")


class RowCache(Generic[Row]):
    """Remembers the blocks that were last used. `read` gives the rows from a start to a stop, by number."""

    def __init__(self, store: Store, read: Callable[[Database, int, int], dict[int, Row]]) -> None:
        self._store, self._read = store, read
        self._blocks: OrderedDict[int, tuple[int, dict[int, Row]]] = OrderedDict()

    def get(self, number: int, count: int) -> Row | None:
        """`count` is how many numbers have been given out, so that a block that has grown is read again."""
        start = number - number % BLOCK_ROWS
        stop, rows = self._blocks.pop(start, (start, {}))
        if number >= stop:
            stop = min(start + BLOCK_ROWS, count)
            with self._store.read() as db:
                rows = self._read(db, start, stop)
        self._blocks[start] = stop, rows
        if len(self._blocks) > MOST_BLOCKS:
            self._blocks.popitem(last=False)
        return rows.get(number)

    def clear(self) -> None:
        self._blocks.clear()
