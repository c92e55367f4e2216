"""The lock on which processes and threads queue for an index's database."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

LOCK = "index.lock"
POLL_SECONDS = 0.005

_thread = threading.local()


class FolderLock:
    """Exclusive, and re-entrant within a thread.

    Whoever waits holds a second lock, the turnstile, which everyone must pass. So a busy process that lets go and
    asks again at once cannot starve the others.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @contextmanager
    def held(self, wait: bool = True) -> Iterator[bool]:
        from filelock import FileLock, Timeout

        mine: set[str] = vars(_thread).setdefault("folders", set())
        folder = os.path.realpath(self._folder)
        if folder in mine or not os.access(folder, os.W_OK):  # a read-only folder has no writers to queue with
            yield True
            return
        timeout = -1 if wait else 0
        with ExitStack() as stack:
            try:
                with FileLock(f"{folder}/{LOCK}.next").acquire(timeout, POLL_SECONDS):
                    stack.enter_context(FileLock(f"{folder}/{LOCK}").acquire(timeout, POLL_SECONDS))
            except Timeout:
                pass
            else:
                mine.add(folder)
                stack.callback(mine.remove, folder)
            yield folder in mine

    def awaited(self) -> bool:
        """Whether someone stands at the turnstile."""
        from filelock import FileLock, Timeout

        if not os.access(self._folder, os.W_OK):
            return False
        try:
            with FileLock(f"{self._folder}/{LOCK}.next").acquire(0):
                return False
        except Timeout:
            return True
