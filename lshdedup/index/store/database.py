"""The index's one DuckDB file: making and upgrading it, queueing for it, and holding it for one short transaction."""

import os
import re
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from lshdedup import storage
from lshdedup.errors import IndexBusyError, LshdedupError
from lshdedup.index.store.meta import changed_settings, read_meta, write_meta, write_settings
from lshdedup.regions.rules import Rules
from lshdedup.settings import Settings, check_memory, check_workers

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection as Database

DATABASE = "index.duckdb"
DRAFT = "index.draft"  # a database that is still being written, and is renamed when whole
SPILL = "index.spill"
JOURNALS = "resume"  # of interrupted runs of `dedup --index`
BEFORE_DATABASE = re.compile(r"index\.(lock(\.next)?|draft(\.wal.*)?)")  # all that a killed creation leaves
WAIT_SECONDS = 30.0
# A commit rewrites a table's last row group, so small groups keep a small write cheap.
# The storage version is pinned, so that a newer DuckDB writes files that an older one still opens.
FILE_OPTIONS = "ROW_GROUP_SIZE 16384, BLOCK_SIZE 65536, STORAGE_VERSION 'v2.0.0'"
LOCK = "index.lock"
POLL_SECONDS = 0.005
FORMAT = 2
READABLE = ("1", "2")

_thread = threading.local()


class Store:
    """Opens nothing until asked. With `checked=False` it also opens an index made under other settings."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        checked: bool = True,
        workers: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.name: str = path.name if isinstance(path, Store) else os.fspath(path)  # as typed, for messages
        if "://" in self.name:
            raise LshdedupError(f"An index must be a local folder, and {self.name} is a URL.")
        self.path = Path(path).absolute()
        if "?" in str(self.path):  # DuckDB takes what follows for a URL's query, and misplaces its log
            raise LshdedupError(f"An index cannot have a question mark in its path, as {self.path} does; rename it.")
        if os.fsencode(self.path).decode(errors="replace") != str(self.path):  # DuckDB takes no other paths
            raise LshdedupError(f"The path of an index must be UTF-8, and {self.path} is not; rename it.")
        self.file = self.path / DATABASE
        self._checked = checked
        self.workers = check_workers(workers)
        self.memory = check_memory(memory)

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    @property
    def writable(self) -> bool:
        return os.access(self.path, os.W_OK)

    def exists(self) -> bool:
        """Whether an index is there. A place where none may be made is refused."""
        free = not self.path.exists() or (
            self.path.is_dir() and all(map(BEFORE_DATABASE.fullmatch, os.listdir(self.path)))
        )
        if self.file.is_file():  # asked second, since another process may be making it
            return True
        if not free:
            raise LshdedupError(f"{self.name} is not an lshdedup index; name an index, or a new or empty folder.")
        return False

    def require(self) -> None:
        if not self.exists():
            raise LshdedupError(f"There is no index at {self.name}; make one with `lshdedup add`.")

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[bool]:
        """Keep other lshdedup processes and threads out of the database. Yields whether that succeeded."""
        self.require()
        if not (self.path / LOCK).exists():
            with self._open(writing=False):  # so that no lock file is left in another program's folder
                pass
        with hold(self.path, wait) as held:
            yield held

    @contextmanager
    def read(self, patient: bool = True) -> Iterator["Database"]:
        with self.locked(), self._open(writing=False, patient=patient) as db:
            yield db

    @contextmanager
    def write(self) -> Iterator["Database"]:
        """One transaction, durable on leaving and rolled back by an exception. Makes or upgrades the index."""
        self.create()
        with self.locked(), self._open(writing=True) as db:
            db.begin()
            if read_meta(db)["format"] != str(FORMAT):
                upgrade(db)
            yield db
            db.commit()

    def create(self, passages: bool = True) -> None:
        """Make the index, unless it is there."""
        if self.exists():
            return
        self.path.mkdir(parents=True, exist_ok=True)
        with hold(self.path):
            if self.file.exists():
                return
            with self._drafting() as draft, self._connect() as db:
                _attach(db, draft, "draft", FILE_OPTIONS)
                db.execute("USE draft; BEGIN")
                run_script(db, "format-1.sql")
                upgrade(db)
                write_meta(db, generation=0, next_serial=0, next_region=0, rules=Rules().to_json())
                write_meta(db, passages="yes" if passages else "no")
                write_settings(db, Settings())
                db.execute("COMMIT; CHECKPOINT draft")

    def rewrite(self) -> None:
        """Copy the live rows to a new file, since DuckDB leaves deleted ones readable in the old."""
        with self.locked(), self._drafting() as draft, self._open(writing=True) as db:
            db.execute("CHECKPOINT")
            _attach(db, draft, "draft", FILE_OPTIONS)
            db.execute("COPY FROM DATABASE lshdedup TO draft; CHECKPOINT draft")
            shutil.copymode(self.file, draft)

    @property
    def rules(self) -> Rules:
        """The region rules that the index was last given."""
        with self.read() as db:
            return Rules.from_json(read_meta(db)["rules"])

    def stamp(self) -> list[int]:
        """Changes whenever the database does, and costs no opening of it."""
        return stamp_of(f"{self.file}") + stamp_of(f"{self.file}.wal")

    @contextmanager
    def _drafting(self) -> Iterator[Path]:
        draft = self.path / DRAFT
        try:
            self._drop_drafts()
            yield draft
            draft.replace(self.file)
            storage.sync_folder(self.path)
        finally:
            self._drop_drafts()

    def _drop_drafts(self) -> None:
        for file in [*self.path.glob(DRAFT), *self.path.glob(f"{DRAFT}.wal*")]:
            file.unlink()

    @contextmanager
    def _connect(self) -> Iterator["Database"]:
        import duckdb

        from lshdedup.sql import connect

        try:
            with connect(self.memory, self.workers, self.path / SPILL) as db:
                yield db
        except duckdb.OutOfMemoryException as error:
            raise LshdedupError(f"The index at {self.name} needs more memory for this; raise --memory.") from error
        except (duckdb.OperationalError, duckdb.FatalException) as error:
            raise self.unusable(str(error)) from error

    def unusable(self, cause: str) -> LshdedupError:
        if full := re.search("No space left on device|File too large|Disk quota exceeded", cause):
            return LshdedupError(f"The index at {self.name} cannot be written ({full[0]}); free some disk space.")
        first_line = cause.partition("\n")[0].rstrip(".")
        return LshdedupError(f"The index at {self.name} could not be used ({first_line}); check its files.")

    @contextmanager
    def _open(self, writing: bool, patient: bool = True) -> Iterator["Database"]:
        import duckdb

        deadline = time.monotonic() + WAIT_SECONDS * patient
        with self._connect() as db:
            while True:
                try:
                    _attach(db, self.file, "lshdedup", FILE_OPTIONS if writing else "READ_ONLY")
                    break
                except duckdb.Error as error:
                    if not re.search("already attached|set lock", str(error)):
                        raise
                    if time.monotonic() >= deadline:
                        name = re.search(r"held in (.*?\(PID \d+\))", str(error))
                        who = name[1] if name else "another DuckDB connection"
                        raise IndexBusyError(f"The index at {self.name} is held by {who}; close that.") from error
                    time.sleep(0.05)
            db.execute("USE lshdedup")
            try:
                meta = read_meta(db)
            except duckdb.CatalogException as error:
                raise LshdedupError(f"{self.name} is not an lshdedup index; name another folder.") from error
            self.check(meta)
            if not writing and meta["format"] != str(FORMAT):
                show_upgraded(db, "lshdedup")
            yield db

    def check(self, meta: dict[str, str]) -> None:
        if meta.get("format") not in READABLE:
            raise LshdedupError(
                f"The index at {self.name} has format {meta.get('format')} and this version of lshdedup reads "
                f"formats up to {FORMAT}; upgrade lshdedup."
            )
        changed = changed_settings(meta).items()
        differences = [f"{name.replace('_', ' ')} {old}, not {new}" for name, (old, new) in changed]
        if differences and self._checked:
            raise LshdedupError(
                f"The index at {self.name} was made with {' and '.join(differences)}; "
                f"recompute it with `lshdedup migrate {self.name}`."
            )


def stamp_of(file: str) -> list[int]:
    try:
        status = os.stat(file)
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _attach(db: "Database", file: Path, name: str, options: str) -> None:
    quoted = str(file).replace("'", "''")  # ATTACH takes no parameters
    db.execute(f"ATTACH '{quoted}' AS {name} (TYPE duckdb, {options})")


@contextmanager
def hold(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Yields whether it is held. It is exclusive, and re-entrant within a thread.

    Whoever waits holds a second lock, the turnstile, which everyone must pass. So a busy process that lets go and
    asks again at once cannot starve the others.
    """
    from filelock import FileLock, Timeout

    mine, name = vars(_thread).setdefault("folders", set()), os.path.realpath(folder)
    timeout = -1 if wait else 0
    with ExitStack() as stack:
        if name not in mine and os.access(name, os.W_OK):
            with suppress(Timeout), FileLock(f"{name}/{LOCK}.next").acquire(timeout, POLL_SECONDS):
                stack.enter_context(FileLock(f"{name}/{LOCK}").acquire(timeout, POLL_SECONDS))
                mine.add(name)
                stack.callback(mine.remove, name)
        yield name in mine or not os.access(name, os.W_OK)  # a read-only folder has no writers to queue with


def upgrade(db: "Database") -> None:
    """From format 1, in the caller's transaction. No row is rewritten, so it is quick in an index of any size."""
    run_script(db, "format-2.sql")
    run_script(db, "views.sql")
    write_meta(db, format=FORMAT, passages="yes", next_arrival=read_meta(db).get("next_serial", 0))


def show_upgraded(db: "Database", name: str) -> None:
    """Let queries see the attached format-1 database `name` as format 2, through views in memory."""
    db.execute("ATTACH ':memory:' AS upgraded; USE upgraded")
    run_script(db, "format-1.sql")
    upgrade(db)
    stored = _columns(db, name)
    for table, columns in _columns(db, "upgraded").items():
        if table in stored:
            added = "".join(f', {value} AS "{new}"' for new, value in columns.items() if new not in stored[table])
            db.execute(f"DROP TABLE {table}; CREATE VIEW {table} AS SELECT *{added} FROM {name}.{table}")


def _columns(db: "Database", name: str) -> dict[str, dict[str, str]]:
    """The columns of each table in a database, with their default values in SQL."""
    query = """
        SELECT schema_name || '.' || table_name, column_name, coalesce(column_default, 'NULL'), data_type
        FROM duckdb_columns() SEMI JOIN duckdb_tables() USING (database_name, table_oid) WHERE database_name = ?
    """
    tables: dict[str, dict[str, str]] = {}
    for table, column, default, kind in db.execute(query, [name]).fetchall():
        tables.setdefault(table, {})[column] = f"CAST({default} AS {kind})"
    return tables


def run_script(db: "Database", script: str) -> None:
    db.execute(Path(__file__).with_name(script).read_text("utf-8"))
