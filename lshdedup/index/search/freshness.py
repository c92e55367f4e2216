"""Keeping the search tables level with the database."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from lshdedup.errors import IndexBusyError, LshdedupError
from lshdedup.index.search.files import FOLDER, MANIFEST, Tables, publish, read_manifest
from lshdedup.index.store.database import Store
from lshdedup.index.store.meta import read_meta
from lshdedup.scratch import Scratch

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

    from lshdedup.regions.rules import Rules

# Every search checks for a new manifest and for files that were cut. Their times cost more to check, and move only in
# ticks of some milliseconds.
LOOK_SECONDS = 0.004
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
            manifest.stamp = store.stamp()
            publish(folder, manifest)
        except OSError as error:
            raise store.unusable(error.strerror or str(error)) from error


def compact(store: Store, size_before: int) -> None:
    """After a write that at least doubled the database, give back the blocks that its commits left free.

    Each commit writes a table's last row group anew, which in a small index is much of the file. The copy costs no more
    than a part of the write did, and the index is whole without it, so it may fail.
    """
    with suppress(LshdedupError, OSError):
        if store.file.stat().st_size < max(2 * size_before, COMPACTED_BYTES) or store.unused_share() < UNUSED_SHARE:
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
            manifest.stamp = store.stamp()
            publish(folder, manifest)
            return Tables(folder, manifest)
    meta, found = read_meta(db), read_manifest(folder)
    if found and all(found.meta[name] == meta[name] for name in ("epoch", "history")):
        found.meta, found.stamp = meta, store.stamp()
        return Tables(folder, found)
    with Scratch() as elsewhere:
        manifest = build(db, elsewhere.path, None)
        manifest.stamp = store.stamp()
        return Tables(elsewhere.path, manifest, store.path)


class _Loaded(NamedTuple):
    tables: Tables
    paths: list[str]  # of the manifest and its files
    states: list[tuple[int, int] | None]  # their sizes and times when they were mapped
    settled: bool  # no file is longer than the manifest says


class CurrentTables:
    """Hands out the newest tables without waiting for a writer. Only stale or damaged ones open the database."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = store.path / FOLDER
        self._manifest = f"{self._folder}/{MANIFEST}"
        self._loaded: _Loaded | None = None
        self._looked = 0.0

    def get(self, seconds: float = LOOK_SECONDS) -> Tables:
        """A caller that asks without pause may allow more `seconds` between full checks."""
        loaded, is_recent = self._loaded, time.monotonic() < self._looked + seconds
        if loaded and is_recent and _state(self._manifest) == loaded.states[0] and not loaded.tables.resized():
            return loaded.tables
        return self._look()

    def at_hand(self) -> Tables | None:
        """As `get` within a moment of its last call, and otherwise None. It takes no lock and opens no database."""
        loaded = self._load() if time.monotonic() < self._next_look else None
        return loaded.tables if loaded else None

    @property
    def rules(self) -> "Rules":
        from lshdedup.index.store.rules import stored_rules

        return stored_rules(self.get().manifest.meta["rules"])

    def _look(self) -> Tables:
        loaded, self._looked = self._load(), time.monotonic()
        if loaded and loaded.settled and loaded.tables.manifest.stamp == self._store.stamp():
            return loaded.tables
        with self._store.locked(wait=loaded is None) as held:
            if loaded and not held:
                return loaded.tables  # a writer is at work, and will publish
            loaded = self._load()
            if loaded and loaded.settled and loaded.tables.manifest.stamp == self._store.stamp():
                return loaded.tables
            try:
                with self._store.read(patient=loaded is None) as db:
                    tables = catch_up(self._store, db)
            except IndexBusyError:
                if loaded is None:
                    raise
                return loaded.tables
            self._watch(tables, _state(self._manifest))
            return tables

    def _load(self) -> _Loaded | None:
        loaded = self._loaded
        if loaded and loaded.states == list(map(_state, loaded.paths)):
            return loaded
        self._store.require()
        while True:
            published = _state(self._manifest)
            with suppress(FileNotFoundError):
                if manifest := read_manifest(self._folder, growing=True):
                    self._store.check(manifest.meta)
                    return self._watch(Tables(self._folder, manifest), published)
            if published == _state(self._manifest):  # or else a writer has just replaced a file
                return None

    def _watch(self, tables: Tables, published: tuple[int, int] | None) -> _Loaded:
        files = tables.manifest.files
        paths = [f"{self._folder}/{file.name}" for file in files]
        states = list(map(_state, paths))
        settled = all(state is None or state[0] == file.size for state, file in zip(states, files, strict=True))
        self._loaded = _Loaded(tables, [self._manifest, *paths], [published, *states], settled)
        return self._loaded


def _state(path: str) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns
