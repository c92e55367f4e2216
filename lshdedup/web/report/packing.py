"""A report's data as compressed JSON, and how much of it fits in a given space."""

import base64
import gzip
from collections.abc import Callable
from typing import Any, TypeVar

from lshdedup.web.document import embedded_json

Value = TypeVar("Value")

LONGEST_NAME = 8_000  # characters of an id, URL, title or reason; about what web servers accept
NAME_ENDS = 60  # the characters that stay at each end of a longer one
QUOTED = ("diff", "own", "lacking", "grounds")  # fields with a page's text, which was cut to its own room before


class Parts:
    """Named values as gzipped JSON in base64, which together take at most `room` bytes. embedded.js unpacks them."""

    def __init__(self, room: int) -> None:
        self.room = room
        self.packed: dict[str, str] = {}

    def add(self, name: str, make: Callable[[int], Value], count: int, share: float) -> Value:
        """Add `make(count)`, with the count lowered until it fits in that share of the room that is left."""
        while True:
            value = make(count)
            packed = base64.b64encode(gzip.compress(embedded_json(shortened(value)), compresslevel=6)).decode()
            if len(packed) <= share * self.room or not count:
                self.packed[name], self.room = packed, max(0, self.room - len(packed))
                return value
            count = int(0.95 * count * share * self.room / len(packed))


def shortened(value: Any, longest: int = LONGEST_NAME) -> Any:
    """As plain data, with each longer name cut and marked. A URL that was cut no longer leads anywhere."""
    if isinstance(value, str) and len(value) > max(longest, 4 * NAME_ENDS):
        return f"(cut from {len(value):,} characters) {value[:NAME_ENDS]} … {value[-NAME_ENDS:]}"
    if isinstance(value, list):
        return [shortened(item, longest) for item in value]
    if isinstance(fields := getattr(value, "__dict__", value), dict):
        return {key: item if key in QUOTED else shortened(item, longest) for key, item in fields.items()}
    return value
