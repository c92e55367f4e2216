"""The command line: a thin layer over the Python API. Commands import that API only when they run."""

import gc
import io
import os
import signal
import sys
from types import FrameType
from typing import Annotated

import typer

from lshdedup.cli import batch, changes, compare, index, ledger, migrate, web
from lshdedup.cli.output import warn
from lshdedup.errors import LshdedupError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(batch.commands)
app.add_typer(compare.commands)
app.add_typer(index.commands)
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
    signal.signal(signal.SIGTERM, _terminate)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # pages hold more characters than some terminals do
    try:
        status = app(prog_name="lshdedup", standalone_mode=False)
        sys.stdout.flush()
    except (KeyboardInterrupt, typer.Abort):
        status = 130
    except BrokenPipeError:  # the reader of our output, such as `head`, has all that it wants
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 141
    except LshdedupError as error:
        status = _fail(str(error))
    except OSError as error:
        status = _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    except typer.TyperException as error:
        status, message = 2, error.format_message()
        if message.startswith("Usage:"):  # no command was given, so this is the help
            print(message, file=sys.stderr)
        else:
            warn(message)
    gc.freeze()  # spares the collector a last walk over every library
    sys.exit(status or 0)


def _fail(message: str) -> int:
    warn(message)
    return 2


def _terminate(number: int, frame: FrameType | None) -> None:
    sys.exit(128 + number)  # unwinds, so that workers and scratch files are cleaned up
