"""What pages show besides their text. Each distinct list is stored once, and versions refer to it by its hash."""

import hashlib
from collections.abc import Iterable

import pyarrow as pa
from duckdb import DuckDBPyConnection as Database

from lshdedup.pages import raw_bytes
from lshdedup.sql import given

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
        if not self._lines:
            return
        with given(db, key=pa.array(self._lines, pa.uint64())):
            stored = {
                key for (key,) in db.execute("SELECT key FROM store.details SEMI JOIN given USING (key)").fetchall()
            }
        if new := [key for key in self._lines if key not in stored]:
            lines = pa.array([self._lines[key] for key in new], pa.large_string())
            with given(db, key=pa.array(new, pa.uint64()), lines=lines):
                db.execute("INSERT INTO store.details FROM given")


def read_details(db: Database, keys: Iterable[int]) -> dict[int, str]:
    found = {NO_DETAILS: ""}
    if wanted := set(keys) - found.keys():
        with given(db, key=pa.array(wanted, pa.uint64())):
            found |= db.execute("SELECT key, lines FROM store.details SEMI JOIN given USING (key)").fetchall()
    return found


def drop_unused_details(db: Database, among: Iterable[int | None]) -> None:
    with given(db, key=pa.array(among, pa.uint64())):
        db.execute("""
            DELETE FROM store.details
            WHERE key IN (SELECT key FROM given ANTI JOIN store.versions ON details = key)
        """)
