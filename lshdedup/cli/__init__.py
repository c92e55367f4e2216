"""The command line: a thin layer over the Python API. Commands import that API only when they run."""

import gc
import os
import sys
import traceback
from typing import Annotated

import typer

from lshdedup.cli import batch, changes, compare, index, ledger, migrate, passages, web
from lshdedup.cli.imports import without_pandas
from lshdedup.cli.output import warn
from lshdedup.cli.process import drop_unwritten, noting_signals, prepare_streams
from lshdedup.errors import LshdedupError

CANNOT_RUN = 2
OUR_FAULT = 70  # EX_SOFTWARE. Python's own status for a traceback is 1, which here means "done"
READER_GONE = 141  # as if by SIGPIPE

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(batch.commands)
app.add_typer(compare.commands)
app.add_typer(index.commands)
app.add_typer(passages.commands)
app.add_typer(changes.commands)
app.add_typer(migrate.commands)
app.add_typer(web.commands)
app.add_typer(ledger.commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"lshdedup {version('lshdedup')}")
        raise typer.Exit


@app.callback()
def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find, drop and watch near-duplicate web pages by their own content."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses its threads, which spin as numpy loads
    gc.set_threshold(100_000)  # imports and batches make many objects, and hardly any cycles
    with noting_signals() as received:
        try:
            prepare_streams()
            with without_pandas():
                status = app(prog_name="lshdedup", standalone_mode=False)
            sys.stdout.flush()
        except BaseException as error:
            # A library may turn a signal into an error of its own, as DuckDB does within a query.
            status = 128 + received[0] if received else _explain(error)
            drop_unwritten()
    gc.freeze()  # spares the collector a last walk over every library
    sys.exit(status or 0)


def _explain(error: BaseException) -> int:
    """Say what went wrong, and return the exit status."""
    if isinstance(error, SystemExit) and isinstance(error.__context__, BrokenPipeError):  # how typer and rich end
        return READER_GONE
    try:
        match error:
            case KeyboardInterrupt() | typer.Abort():
                return 130
            case BrokenPipeError():  # the reader of our output, such as `head`, has all that it wants
                return READER_GONE
            case SystemExit(code=int(status)):
                return status
            case LshdedupError():
                warn(error)
            case MemoryError():
                warn("The memory ran out; lower --workers or --memory.")
            case OSError():
                warn(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
            case typer.TyperException() if error.format_message().startswith("Usage:"):  # no command, so the help
                print(error.format_message(), file=sys.stderr)
            case typer.TyperException():
                warn(error.format_message())
            case _:
                traceback.print_exception(error)
                return OUR_FAULT
    except OSError:  # standard error cannot be written either
        pass
    return CANNOT_RUN
