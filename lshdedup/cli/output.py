"""Printing for programs and for people. Pages' text reaches the terminal only through `printable`."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain
from typing import Any, TypeVar

import click

Result = TypeVar("Result")
CHUNK_BYTES = 2**16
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


def answer(json: bool, rows: Any, for_people: Callable[[Any], None], failures: Iterable[Any] = ()) -> int:
    """Name the pages that could not be read, print a command's result, and return its exit status."""
    status = 0
    for name, source, record, cause in failures:
        place, status = name if name == source or not source else f"{source}, record {record}", 1
        warn(f"{place}{'' if place == name or name.startswith(source) else f' ({name})'}: {cause}")
    (print_json if json else for_people)(rows)
    sys.stdout.flush()  # before anything is recorded as delivered
    return status


def print_json(rows: Any) -> None:
    """Write a result's rows, or one dict or dataclass, as JSON Lines."""
    import orjson

    if isinstance(rows, dict) or not isinstance(rows, Iterable):
        rows = [rows]
    elif hasattr(rows, "to_arrow"):  # which spares making an object of each row
        rows = chain.from_iterable(batch.to_pylist() for batch in rows.to_arrow().to_batches(1024))
    chunk = bytearray()  # and not a list of lines, each of which would hold on to a large buffer of orjson's
    for row in rows:
        chunk += orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z)
        if len(chunk) > CHUNK_BYTES:
            sys.stdout.buffer.write(chunk)
            chunk.clear()
    sys.stdout.buffer.write(chunk)


def print_counts(counts: Sequence[tuple[str, int, str]], least_width: int = 0) -> None:
    """A name and a count in each line, with a note unless the count is 0."""
    names = max([least_width, *(len(name) + 1 for name, _, _ in counts)])
    digits = max((len(f"{count:,}") for _, count, _ in counts), default=0)
    for name, count, note in counts:
        say(f"  {name:{names}}{count:>{digits},}  {note if count else ''}".rstrip())


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Numbers go to the right, similarities get three decimals, and no cell is cut short."""
    columns = [_aligned(column) for column in zip(headings, *rows, strict=True)]
    if title:
        say()
        say(title)
    for cells in zip(*columns, strict=True):
        print(f"  {'  '.join(cells)}".rstrip())


def _aligned(column: Sequence[object]) -> list[str]:
    from rich.cells import cell_len

    cells = list(map(_cell, column))
    width = max(map(cell_len, cells))  # on a terminal, where a Chinese character takes two places
    if any(isinstance(value, int | float) for value in column):
        return [" " * (width - cell_len(cell)) + cell for cell in cells]
    return [cell + " " * (width - cell_len(cell)) for cell in cells]


def decimals(share: float) -> str:
    return f"{min(share, 0.999) if share < 1 else share:.3f}"  # only equal texts show as 1.000


def _cell(value: object) -> str:
    if isinstance(value, float):
        return decimals(value)
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(value)


def coloured(text: str, colour: str | None) -> str:
    return click.style(text, colour) if colour and _has_colour() else text


@cache
def _has_colour() -> bool:
    from rich.console import Console

    return bool((console := Console()).color_system and not console.no_color)


def print_diff(pieces: Iterable[tuple[str, str]]) -> None:
    """Show a word diff as `[-removed-]` and `{+added+}`, which reads without colour too."""
    forms = {"removed": ("[-{}-]", "red"), "added": ("{{+{}+}}", "green")}
    for kind, words in pieces:
        form, colour = forms.get(kind, ("{}", None))
        sys.stdout.write(coloured(form.format(CONTROLS_IN_LINES.sub(_escaped, words)), colour))
    print()


def with_progress(function: Callable[..., Result], **arguments: Any) -> Result:
    """Call a function of the API, and draw its progress on standard error if that is a terminal."""
    if not sys.stderr.isatty():
        return function(**arguments)
    from rich.console import Console
    from rich.progress import Progress

    def show(stage: str, done: int, total: int | None) -> None:
        if stage != task.description:
            display.reset(task.id, description=stage, visible=True)
        task.total = total  # `update` cannot clear a total
        display.update(task.id, completed=done)

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        display.add_task("", total=None, visible=False)
        [task] = display.tasks
        return function(progress=show, **arguments)
