"""How bulk work tells its caller where it stands, and how the pauses for compiling kernels are told of."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager

# Called with the stage's name, how much of it is done, and its total if that is known, in any one unit.
Progress = Callable[[str, int, int | None], None]


def silent(stage: str, done: int, total: int | None) -> None:
    """The progress callback that shows nothing."""


class Compiling:
    """The time in which this process, or one of its workers, waits for a kernel to be compiled."""

    def __init__(self) -> None:
        self.watchers: list[Callable[[str], AbstractContextManager[object]]] = []  # each is entered for each kernel

    @contextmanager
    def kernel(self, name: str) -> Iterator[None]:
        with ExitStack() as stack:
            for watcher in self.watchers:
                stack.enter_context(watcher(name))
            yield


compiling = Compiling()
