"""Numbers as tables hold them."""

import re
from contextlib import suppress
from typing import Any

from lshdedup.errors import LshdedupError

NO_VALUE = ("", "-", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")  # as R, Excel, pandas and SQL dumps write it
SPACES = re.compile(r"(?<=\d)[\s'’](?=\d{3})|\s*%$")
POINT = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")  # 1,234.5
COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?")  # 1.234,5


def parse_number(value: Any) -> float | None:
    """None for a missing value. A decimal comma and grouped digits are read where they have only one reading."""
    if value is None or (isinstance(value, str) and value.strip().lower() in NO_VALUE):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        number = _read(value) if isinstance(value, str) else float(value)
        return number if number == number else None
    raise LshdedupError(f"{str(value)[:60]!r} is not a number with one reading; write it like 1234.5 or leave it out.")


def _read(text: str) -> float:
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
