"""Progress bars on standard error, if that is a terminal. The work's stage and the compiler share one display."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

from lshdedup.progress import Progress, silent

if TYPE_CHECKING:
    import rich.progress

_lock = threading.Lock()
_kernels: set[str] = set()  # those that this run has waited for


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar."""
    if not sys.stderr.isatty():
        yield silent
        return
    with _line("") as task:
        shown = None

        def show(stage: str, done: int, total: int | None) -> None:
            nonlocal shown
            if stage != shown:
                shown = stage
                _display().reset(task, description=stage, visible=True)
            next(each for each in _display().tasks if each.id == task).total = total  # `update` cannot clear a total
            _display().update(task, completed=done)

        yield show


@contextmanager
def compiling_bar(kernel: str) -> Iterator[None]:
    """Count the kernels as they are compiled."""
    if not sys.stderr.isatty():
        yield
        return
    is_new = kernel not in _kernels  # several workers may wait for the same one
    _kernels.add(kernel)
    with _line(f"Compiling kernel {len(_kernels)}: {kernel.rpartition('.')[2].strip('_')}" if is_new else ""):
        yield


@contextmanager
def _line(description: str) -> Iterator["rich.progress.TaskID"]:
    """A line of the display, which is hidden while it has no description."""
    with _lock:
        display = _display()
        task = display.add_task(description, total=None, visible=bool(description))
        display.start()
    try:
        yield task
    finally:
        with _lock:
            display.remove_task(task)
            if not display.tasks:
                display.stop()


@cache
def _display() -> "rich.progress.Progress":
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    return progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False)
