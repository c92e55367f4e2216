"""Printing for programs and for people. Pages' text reaches the terminal only through `printable`."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len

from lshdedup.progress import Progress, silent

if TYPE_CHECKING:
    from rich.text import Text

    from lshdedup.results import Rows

CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
CONTROLS_IN_LINES = re.compile(CONTROLS.pattern + "(?<!\n)")


def printable(value: object) -> str:
    """The value as one line that cannot move the cursor, set a colour or reverse the text around it."""
    return CONTROLS.sub(_escaped, str(value))


def _escaped(found: re.Match[str]) -> str:
    return ascii(found[0])[1:-1]


def say(line: object = "") -> None:
    print(printable(line))


def warn(message: object) -> None:
    print(f"lshdedup: {printable(message)}", file=sys.stderr)


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def print_json(rows: Iterable[Any]) -> None:
    """Write dicts or dataclasses as JSON Lines."""
    import orjson

    lines = (orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z) for row in rows)
    while chunk := b"".join(islice(lines, 256)):
        sys.stdout.buffer.write(chunk)


def print_rows(rows: "Rows[Any]") -> None:
    """Write a result as JSON Lines, a batch at a time."""
    for batch in rows.to_arrow().to_batches(8192):
        print_json(batch.to_pylist())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Numbers go to the right, similarities get three decimals, and no cell is cut short."""
    columns = [_aligned(column) for column in zip(headings, *rows, strict=True)]
    if title:
        say()
        say(title)
    for cells in zip(*columns, strict=True):
        print(f"  {'  '.join(cells)}".rstrip())


def _aligned(column: Sequence[object]) -> list[str]:
    cells = list(map(_cell, column))
    width = max(map(cell_len, cells))  # on a terminal, where a Chinese character takes two places
    if any(isinstance(value, int | float) for value in column):
        return [" " * (width - cell_len(cell)) + cell for cell in cells]
    return [cell + " " * (width - cell_len(cell)) for cell in cells]


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{min(value, 0.999) if value < 1 else value:.3f}"  # only equal texts show as 1.000
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(value)


def print_styled(text: "Text") -> None:
    """Print text whose parts have been through `printable`, in colour if this is a terminal."""
    from rich.console import Console

    Console(soft_wrap=True, highlight=False).print(text)


def print_diff(pieces: Iterable[tuple[str, str]]) -> None:
    """Show a word diff as `[-removed-]` and `{+added+}`, which reads without colour too."""
    from rich.console import Console
    from rich.style import Style

    forms = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green"), "same": ("{}", ""), "gap": ("{}", "dim")}
    console = Console()  # only asked about colour: its layout of a long text takes minutes
    coloured = console.color_system and not console.no_color
    for kind, words in pieces:
        form, style = forms[kind]
        text = form.format(CONTROLS_IN_LINES.sub(_escaped, words))
        sys.stdout.write(Style.parse(style).render(text) if coloured else text)
    print()


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A progress callback that draws a bar on standard error, if that is a terminal."""
    if not sys.stderr.isatty():
        yield silent
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        display.add_task("", total=None, visible=False)
        [task] = display.tasks

        def show(stage: str, done: int, total: int | None) -> None:
            if stage != task.description:
                display.reset(task.id, description=stage, visible=True)
            task.total = total  # `update` cannot clear a total
            display.update(task.id, completed=done)

        yield show
