"""What a cell holds: a label, a number, an object with fields, a list, or the turns of a chat."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from lshdedup.errors import LshdedupError, PageError
from lshdedup.sources.source import valid_text

# What holds the text in OpenAI's turns, in ShareGPT's, in a part of a turn, and in a call of a tool.
TEXT_KEYS = ("content", "value", "text", "tool_calls", "function_call", "function", "arguments")
SPEAKER_KEYS = {"role", "from", "name"}
DEEPEST = 8
NO_VALUE = ("", "-", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")  # as R, Excel, pandas and SQL dumps write it
SPACES = re.compile(r"(?<=\d)[\s'’](?=\d{3})|\s*%$")
POINT = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")  # 1,234.5
COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?")  # 1.234,5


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


def parse_number(value: Any) -> float | None:
    """None for a missing value. A decimal comma and grouped digits are read where they have only one reading."""
    if value is None or (isinstance(value, str) and value.strip().lower() in NO_VALUE):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        number = _number_in(value) if isinstance(value, str) else float(value)
        return number if number == number else None
    raise LshdedupError(f"{str(value)[:60]!r} is not a number with one reading; write it like 1234.5 or leave it out.")


def _number_in(text: str) -> float:
    with suppress(ValueError):
        return float(text)
    text = text.strip().replace("−", "-").replace("．", ".")
    scale = 100 if text.endswith("%") else 1
    text = SPACES.sub("", text)
    with suppress(ValueError):
        return float(text) / scale
    point, comma = POINT.fullmatch(text), COMMA.fullmatch(text)
    if bool(point) == bool(comma):  # 1,234 is both
        raise ValueError(text)
    return float(text.replace(",", "") if point else text.replace(".", "").replace(",", ".")) / scale
