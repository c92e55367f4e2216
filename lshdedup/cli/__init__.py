"""The command line: a thin layer over the Python API. Commands import that API only when they run.

This file runs one, in whatever state a shell or a scheduler leaves the process's signals and streams.
"""

import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

import click

from lshdedup.cli import changes, clustering, index, ledger, pages
from lshdedup.cli.output import warn
from lshdedup.errors import LshdedupError

CANNOT_RUN = 2
OUR_FAULT = 70  # EX_SOFTWARE. Python's own status for a traceback is 1, which here means "done"
READER_GONE = 141  # as if by SIGPIPE


class _Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order given, and not in that of the alphabet."""
        return list(self.commands)


app = _Group(
    help="Find, drop and watch near-duplicate web pages by their own content.",
    commands=[
        *(clustering.dedup, pages.fingerprint, pages.compare, clustering.evaluate),
        *(index.add, pages.similar, clustering.clusters, index.remove, index.info),
        *(pages.passages, changes.changes, index.migrate, index.report, index.serve),
        _Group(
            "ledger",
            help="Never accept the same body twice.",
            commands=[ledger.claim, ledger.move, ledger.entries, ledger.history],
        ),
    ],
)
click.version_option(package_name="lshdedup", message="lshdedup %(version)s", help="Show the version.")(app)


class _WithoutPandas:
    """No command uses pandas. Where it is installed, pyarrow would load it all the same, which doubles the start-up."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("lshdedup's commands do not load pandas", name=name)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses its threads, which spin as numpy loads
    gc.set_threshold(100_000)  # imports and batches make many objects, and hardly any cycles
    sys.meta_path.insert(0, _WithoutPandas())
    status = run()
    gc.freeze()  # spares the collector a last walk over every library
    sys.exit(status)


def run() -> int:
    """Do what `sys.argv` says, and return the exit status."""
    with _noting_signals() as received:
        try:
            _prepare_streams()
            with app.make_context("lshdedup", sys.argv[1:]) as context:
                status = app.invoke(context)
            sys.stdout.flush()
        except BaseException as error:
            # A library may turn a signal into an error of its own, as DuckDB does within a query.
            status = 128 + received[0] if received else _explain(error)
            _drop_unwritten()
    return status or 0


def _explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit status."""
    if isinstance(error, SystemExit) and isinstance(error.__context__, BrokenPipeError):  # how rich ends
        return READER_GONE
    try:
        match error:
            case KeyboardInterrupt():
                return 130
            case BrokenPipeError():  # the reader of our output, such as `head`, has all that it wants
                return READER_GONE
            case SystemExit(code=int(status)) | click.exceptions.Exit(exit_code=status):
                return status
            case LshdedupError():
                warn(error)
            case MemoryError():
                warn("The memory ran out; lower --workers or --memory.")
            case OSError():
                warn(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
            case click.exceptions.NoArgsIsHelpError():
                print(error.format_message(), file=sys.stderr)
            case click.ClickException():
                warn(error.format_message())
            case _:
                traceback.print_exception(error)
                return OUR_FAULT
    except OSError:  # standard error cannot be written either
        pass
    return CANNOT_RUN


@contextmanager
def _noting_signals() -> Iterator[list[int]]:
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


def _prepare_streams() -> None:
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


def _drop_unwritten() -> None:
    """Python would try again as it exits to write what a stream refuses, and then complain and change the status."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
