"""The command line: a thin layer over the Python API. Commands import that API only when they run."""

import gc
import os
import sys
import traceback

import click

from lshdedup.cli import batch, changes, compare, evaluate, index, ledger, migrate, passages, web
from lshdedup.cli.output import warn
from lshdedup.cli.process import WithoutPandas, drop_unwritten, noting_signals, prepare_streams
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
        *(batch.dedup, batch.fingerprint, compare.compare, evaluate.evaluate),
        *(index.add, index.similar, index.clusters, index.remove, index.info),
        *(passages.passages, changes.changes, migrate.migrate, web.report, web.serve),
        _Group(
            "ledger",
            help="Never accept the same body twice.",
            commands=[ledger.claim, ledger.move, ledger.entries, ledger.history],
        ),
    ],
)
click.version_option(package_name="lshdedup", message="lshdedup %(version)s", help="Show the version.")(app)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # nothing here uses its threads, which spin as numpy loads
    gc.set_threshold(100_000)  # imports and batches make many objects, and hardly any cycles
    sys.meta_path.insert(0, WithoutPandas())
    status = run()
    gc.freeze()  # spares the collector a last walk over every library
    sys.exit(status)


def run() -> int:
    """Do what `sys.argv` says, and return the exit status."""
    with noting_signals() as received:
        try:
            prepare_streams()
            with app.make_context("lshdedup", sys.argv[1:]) as context:
                status = app.invoke(context)
            sys.stdout.flush()
        except BaseException as error:
            # A library may turn a signal into an error of its own, as DuckDB does within a query.
            status = 128 + received[0] if received else _explain(error)
            drop_unwritten()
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
