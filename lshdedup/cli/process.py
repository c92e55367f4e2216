"""The process: its imports, and its signals and streams in whatever state a shell or a scheduler leaves them."""

import io
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

from lshdedup.errors import LshdedupError


class WithoutPandas:
    """No command uses pandas. Where it is installed, pyarrow would load it all the same, which doubles the start-up."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("lshdedup's commands do not load pandas", name=name)


@contextmanager
def noting_signals() -> Iterator[list[int]]:
    """Yields the signals received. Each unwinds the stack, so that workers and scratch files are cleaned up."""
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    with ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup, or in a background job
                stack.callback(signal.signal, number, signal.signal(number, stop))
        yield received


def prepare_streams() -> None:
    """Fill the place of each closed stream, or the next file opened would take it and get what was meant for it."""
    has_output = sys.stdout is not None
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            handle = os.open(os.devnull, os.O_WRONLY)  # so reading it is an error, and not an empty input
            os.set_inheritable(handle, True)
            setattr(sys, name, os.fdopen(handle, mode))
    if not has_output:
        raise LshdedupError("Standard output is closed; to discard it, send it to /dev/null.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # pages hold more characters than some terminals do


def drop_unwritten() -> None:
    """Python would try again as it exits to write what a stream refuses, and then complain and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
