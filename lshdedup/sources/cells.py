"""Cells that hold more than a text: objects with fields, lists, and the turns of a chat."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from lshdedup.errors import PageError

TURN_KEYS = ("content", "value", "text")  # in OpenAI's turns, in ShareGPT's, and in a part of a turn
TEXTLESS_KEYS = ("tool_calls", "function_call", "type")  # a turn that only calls a tool, or a part that is a picture
DEEPEST = 4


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


def text_of_list(items: Sequence[Any], depth: int = 0) -> str:
    """The texts of strings or turns, in order, as paragraphs. Raises PageError."""
    texts = []
    for item in items:
        if isinstance(item, Mapping) and any(key in item for key in (*TURN_KEYS, *TEXTLESS_KEYS)):
            item = next((item[key] for key in TURN_KEYS if item.get(key) is not None), None)
        if isinstance(item, list | tuple) and depth < DEEPEST:
            item = text_of_list(item, depth + 1)
        if not isinstance(item, str | None):
            raise PageError(f"holds a list with a value of type {type(item).__name__}, not texts or turns of a chat")
        texts.append(item)
    return "\n\n".join(filter(None, texts))
