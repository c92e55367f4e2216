"""Cells that hold more than a text: objects with fields, lists, and the turns of a chat."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lshdedup.errors import PageError
from lshdedup.sources.source import valid_text

# What holds the text in OpenAI's turns, in ShareGPT's, in a part of a turn, and in a call of a tool.
TEXT_KEYS = ("content", "value", "text", "tool_calls", "function_call", "function", "arguments")
SPEAKER_KEYS = {"role", "from", "name"}
DEEPEST = 8


def spelling_of(wanted: str, names: Iterable[Any]) -> str | None:
    """The very name, or else the first that differs only in case and in spaces around it."""
    alike = [name for name in names if isinstance(name, str) and name.strip().casefold() == wanted.strip().casefold()]
    return wanted if wanted in alike else next(iter(alike), None)


def field_in(cell: Any, keys: Sequence[str]) -> Any:
    """The value that the keys lead to, or in a list that of each item. Raises PageError."""
    if not keys or cell is None:
        return cell
    if isinstance(cell, list) and not any(isinstance(item, list) for item in cell):
        return [field_in(item, keys) for item in cell]
    if not isinstance(cell, Mapping):
        raise PageError(f"holds a value of type {type(cell).__name__}, which has no field {keys[0]!r}")
    if (key := keys[0] if keys[0] in cell else spelling_of(keys[0], cell)) is None:
        raise PageError(f"has no field {keys[0]!r} (found: {', '.join(map(str, cell))[:200] or 'none'})")
    return field_in(cell[key], keys[1:])


def joined_cells(row: Mapping[Any, Any], names: Sequence[Any], with_numbers: bool) -> str:
    """The cells as the paragraphs of one text. A null is the same as CSV's empty cell. Raises PageError."""
    parts = []
    for name in names:
        cell = row.get(name)
        is_label = isinstance(cell, bytes) or cell != cell or (with_numbers and isinstance(cell, int | float))
        try:
            if not (is_label or isinstance(cell, str | list | None)):
                keys = list(cell) if isinstance(cell, dict) else []
                hint = f"; name one of its fields, such as {name}.{keys[0]}" if keys else ""
                raise PageError(f"holds a value of type {type(cell).__name__}, not text{hint}")
            parts.append(as_label(cell) if is_label else _text_of(cell))
        except PageError as error:
            raise PageError(f"column {name!r} {error}") from None
    return "\n\n".join(filter(None, parts))


def as_label(value: object) -> str:
    if value is None or value != value:  # NaN is how data frames write a missing value
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return valid_text(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _text_of(cell: Any, depth: int = 0) -> str:
    """The texts in a list of strings or turns, in order, as paragraphs. Raises PageError."""
    if isinstance(cell, str | None):
        return cell or ""
    if isinstance(cell, Mapping) and (keys := [key for key in TEXT_KEYS if key in cell]):
        cell = [cell.get("name"), str(cell["arguments"])] if cell.get("arguments") else [cell[key] for key in keys]
    elif isinstance(cell, Mapping) and ("type" in cell or cell.keys() <= SPEAKER_KEYS):
        return ""  # a part such as a picture, or a turn that says nothing
    if not isinstance(cell, list | tuple) or depth > DEEPEST:
        raise PageError(f"holds a list with a value of type {type(cell).__name__}, not texts or turns of a chat")
    return "\n\n".join(filter(None, (_text_of(item, depth + 1) for item in cell)))
