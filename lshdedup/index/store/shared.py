"""One open database for many small reads, since opening it costs far more than any of them."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

import duckdb
from filelock import FileLock, Timeout

from lshdedup.index.store.database import LOCK, Store
from lshdedup.sql import Database

LOOK_SECONDS = 0.01  # between looks at whether the turn should end
IDLE_SECONDS = 0.2  # a turn ends this long after its last read
LEAST_SECONDS = 0.2  # a busy turn lasts this long, though a writer waits
MOST_SECONDS = 2.0  # no turn lasts longer, so that programs which do not queue for the lock get in too


@dataclass
class _Turn:
    """One opening of the database."""

    opened: Future[tuple[Database, str]] = field(default_factory=Future)  # with its name, which a cursor must be told
    readers: int = 0
    used: float = 0.0  # when a reader last left


class SharedStore(Store):
    """A store whose readers share a turn at the database, which a thread of its own takes and gives up.

    So a thread must not read while it holds the lock, or inside another read: it would wait for itself.
    """

    def __init__(self, store: Store) -> None:
        super().__init__(store, workers=store.workers, memory=store.memory)
        self._left = threading.Condition()
        self._turn: _Turn | None = None  # that may still be joined

    @contextmanager
    def read(self, patient: bool = True) -> Iterator[Database]:
        with self._left:
            if self._turn is None:
                self._turn = _Turn()
                threading.Thread(target=self._take, args=(self._turn,), daemon=True).start()
            turn = self._turn
            turn.readers += 1
        try:
            shared, name = turn.opened.result()
            with shared.cursor() as db:
                yield db.execute(f"USE {name}")
        except duckdb.OperationalError as error:
            raise self.unusable(str(error)) from error
        finally:
            with self._left:
                turn.readers -= 1
                turn.used = time.monotonic()
                self._left.notify_all()

    def _take(self, turn: _Turn) -> None:
        try:
            with super().read() as db:
                turn.opened.set_result((db, db.execute("SELECT current_database()").fetchall()[0][0]))
                try:
                    self._wait_for_end(turn)
                finally:
                    with self._left:
                        self._turn = None
                        self._left.wait_for(lambda: not turn.readers)
        except Exception as error:
            if not turn.opened.done():
                with self._left:
                    self._turn = None
                turn.opened.set_exception(error)

    def _wait_for_end(self, turn: _Turn) -> None:
        """The stamp changes under a reader only if the whole index is deleted or replaced."""
        stamp, began = self.stamp(), time.monotonic()
        while self.stamp() == stamp and (now := time.monotonic()) < began + MOST_SECONDS:
            if not turn.readers and now > turn.used + IDLE_SECONDS:
                return
            if (not turn.readers or now > began + LEAST_SECONDS) and self._is_awaited():
                return
            time.sleep(LOOK_SECONDS)

    def _is_awaited(self) -> bool:
        """Whether someone stands at the lock's turnstile."""
        with suppress(Timeout), FileLock(self.path / f"{LOCK}.next", timeout=0) if self.writable else nullcontext():
            return False
        return True
