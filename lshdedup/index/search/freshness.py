"""Keeping the search tables level with the database."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from lshdedup.errors import IndexBusyError, LshdedupError
from lshdedup.index.search.files import FOLDER, MANIFEST, Tables, publish, read_manifest
from lshdedup.index.store.database import Store, stamp_of
from lshdedup.index.store.meta import read_meta
from lshdedup.scratch import Scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

COMPACTED_BYTES, UNUSED_SHARE = 2**21, 0.05  # with less of either, a database is left as it is


@contextmanager
def writing(store: Store, more_to_come: bool = False) -> Iterator["Database"]:
    """A transaction after which searches see what it wrote.

    The tables grow before the commit and are published after it. So a full disk fails the whole write, and after a kill
    between the two, the database's stamp tells the next reader to catch up.
    """
    from lshdedup.index.search.building import build

    store.create()
    folder = store.path / FOLDER
    with store.locked():
        try:
            with store.write() as db:
                yield db
                manifest = build(db, folder, read_manifest(folder), more_to_come)
            publish(folder, manifest, store.stamp())
        except OSError as error:
            raise store.unusable(error.strerror or str(error)) from error


def compact(store: Store, size_before: int) -> None:
    """After a write that at least doubled the database, give back the blocks that its commits left free.

    Each commit writes a table's last row group anew, which in a small index is much of the file. The copy costs no more
    than a part of the write did, and the index is whole without it, so it may fail.
    """
    with suppress(LshdedupError, OSError):
        if store.file.stat().st_size < max(2 * size_before, COMPACTED_BYTES):
            return
        with store.read() as db:
            query = "SELECT free_blocks / total_blocks FROM pragma_database_size() WHERE database_name = 'lshdedup'"
            if db.sql(query).fetchall()[0][0] < UNUSED_SHARE:
                return
        with store.locked():
            store.rewrite()
            with store.read() as db:
                catch_up(store, db)


def catch_up(store: Store, db: "Database") -> Tables:
    """The tables as of an open connection that only reads."""
    from lshdedup.index.search.building import build

    folder = store.path / FOLDER
    if store.writable:
        with suppress(OSError):  # a full disk is read like a read-only one
            manifest = build(db, folder, read_manifest(folder))
            publish(folder, manifest, store.stamp())
            return Tables(folder, manifest)
    meta, found = read_meta(db), read_manifest(folder)
    if found and all(found.meta[name] == meta[name] for name in ("epoch", "history")):
        found.meta, found.stamp = meta, store.stamp()
        return Tables(folder, found)
    with Scratch() as elsewhere:
        manifest = build(db, elsewhere.path, None)
        manifest.stamp = store.stamp()
        return Tables(elsewhere.path, manifest, store.path)


class CurrentTables:
    """Hands out the newest tables without waiting for a writer. Only stale or damaged ones open the database."""

    def __init__(self, store: Store) -> None:
        self._store, self._folder = store, store.path / FOLDER
        self._manifest = f"{self._folder}/{MANIFEST}"
        self._mapped: tuple[list[int], Tables] | None = None  # with the stamp of their manifest

    def at_hand(self) -> Tables | None:
        """The published tables, if they are level with the database. It takes no lock."""
        tables = self._published()
        return tables if tables and tables.manifest.stamp == self._store.stamp() else None

    def get(self) -> Tables:
        if tables := self.at_hand():
            return tables
        stale = self._published()
        with self._store.locked(wait=not stale) as held:
            if tables := self.at_hand() if held else stale:  # whoever holds the lock will publish
                return tables
            try:
                with self._store.read(patient=not stale) as db:
                    tables = catch_up(self._store, db)
            except IndexBusyError:
                if not stale:
                    raise
                return stale
            self._mapped = stamp_of(self._manifest), tables
            return tables

    def _published(self) -> Tables | None:
        state, mapped = stamp_of(self._manifest), self._mapped
        if mapped and mapped[0] == state and not mapped[1].is_cut():
            return mapped[1]
        self._store.require()
        with suppress(FileNotFoundError):
            if manifest := read_manifest(self._folder, growing=True):
                self._store.check(manifest.meta)
                self._mapped = state, (tables := Tables(self._folder, manifest))
                return tables
        return None if state == stamp_of(self._manifest) else self._published()  # a writer has just replaced a file
