"""What pages show besides their text. Each distinct list is stored once, and versions refer to it by its hash."""

import hashlib
from collections.abc import Iterable

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.pages import raw_bytes
from lshdedup.sql import rows_among, run

NO_DETAILS = 0  # the key of an empty list, which has no row


def details_key(lines: bytes) -> int:
    return int.from_bytes(hashlib.sha256(lines).digest()[:8], "little") if lines else NO_DETAILS


class NewDetails:
    """The distinct details of several batches, gathered outside the database."""

    def __init__(self) -> None:
        self._lines: dict[int, bytes] = {}
        self.size = 0

    def gather(self, details: str) -> int:
        """Returns their key."""
        key = details_key(lines := raw_bytes(details))
        if lines and key not in self._lines:
            self._lines[key] = lines
            self.size += len(lines)
        return key

    def store(self, db: Database) -> None:
        """Insert those that are not stored yet."""
        if self._lines:
            query = "INSERT INTO store.details FROM given ANTI JOIN store.details USING (key)"
            keys, lines = pa.array(self._lines, pa.uint64()), pa.array(self._lines.values(), pa.large_string())
            run(db, query, key=keys, lines=lines)


def read_details(db: Database, keys: Iterable[int]) -> dict[int, str]:
    return {NO_DETAILS: ""} | dict(rows_among(db, "key, lines", "store.details", "key", set(keys) - {NO_DETAILS}))
