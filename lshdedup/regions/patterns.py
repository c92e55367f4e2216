"""The regular expressions of `ignore_text`. Each is tried on each line of text, in whatever order they are given."""

import re
import warnings
from functools import lru_cache

from lshdedup.errors import LshdedupError

Patterns = tuple[re.Pattern[str], ...]


@lru_cache(maxsize=1024)
def compiled(patterns: tuple[str, ...]) -> Patterns:
    return tuple(map(re.compile, patterns))


def check_pattern(pattern: str) -> None:
    try:
        with warnings.catch_warnings(action="error"):  # `[[:digit:]]` only warns, and then matches something else
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise LshdedupError(
            f"'{pattern}' for ignore_text is not a regular expression of Python's ({error}); correct or remove it."
        ) from None


def without_matches(text: str, patterns: Patterns) -> str:
    """A line of which nothing is left goes as a whole."""
    if not patterns:
        return text
    lines = ((line, kept_spans(line, patterns)) for line in text.split("\n"))
    return "\n".join(
        line if spans is None else "".join(line[start:stop] for start, stop in spans)
        for line, spans in lines
        if spans != []
    )


def kept_spans(line: str, patterns: Patterns) -> list[tuple[int, int]] | None:
    """The parts of a line that no pattern matches, without doubled or outer spaces. None if nothing matches."""
    matches = [found.span() for pattern in patterns for found in pattern.finditer(line) if found[0]]
    if not matches:
        return None
    spans: list[tuple[int, int]] = []
    at = 0
    for start, stop in [*sorted(matches), (len(line), len(line))]:
        if at and (not spans or line[spans[-1][1] - 1] == " "):
            while at < start and line[at] == " ":
                at += 1
        if at < start:
            spans.append((at, start))
        at = max(at, stop)
    if spans:
        start, stop = spans.pop()
        if size := len(line[start:stop].rstrip(" ")):
            spans.append((start, start + size))
    return spans
