"""The lock on which processes and threads queue for an index's database."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path

LOCK = "index.lock"
POLL_SECONDS = 0.005

_thread = threading.local()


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


def is_awaited(folder: Path) -> bool:
    """Whether someone stands at the turnstile."""
    from filelock import FileLock, Timeout

    turnstile = FileLock(f"{folder}/{LOCK}.next", timeout=0) if os.access(folder, os.W_OK) else nullcontext()
    with suppress(Timeout), turnstile:
        return False
    return True
