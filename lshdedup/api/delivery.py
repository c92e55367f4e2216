"""A run without `--out` has its rows as its output, so it is complete only once those have been written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_waiting: ContextVar[list[Callable[[], None]] | None] = ContextVar("waiting", default=None)


@contextmanager
def delivering() -> Iterator[None]:
    """Rows are written within this block. If it fails, the runs in it are not recorded in their index."""
    waiting: list[Callable[[], None]] = []
    token = _waiting.set(waiting)
    try:
        yield
    finally:
        _waiting.reset(token)
    for record in waiting:
        once_delivered(record)


def once_delivered(record: Callable[[], None]) -> None:
    if (waiting := _waiting.get()) is None:
        record()
    else:
        waiting.append(record)
