"""Where each element of a JSON array begins and ends. A parser would hold the whole file, and stop at any fault."""

import re
from collections.abc import Container, Generator, Iterator

from lshdedup.sources.lines import Lines, Piece

STEP = 2**18
START = re.compile(r"\[\s*[{\]]")
BETWEEN = re.compile(rb"(?:[\s,]|\xef\xbb\xbf)*+")
IN_STRING = re.compile(rb'(?:[^"\\]++|\\.)*+', re.DOTALL)
TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|"%s")*+' % IN_STRING.pattern, re.DOTALL)
TO_COMMA = re.compile(rb'[^",\[\]{}]*+')
QUOTE = ord('"')


def split(lines: Lines) -> Iterator[Piece]:
    """The pieces are UTF-8. Several arrays may follow each other, as when Scrapy appends to a feed."""
    return iter(_Splitter(lines))


def with_only(lines: Lines, kept: Container[int]) -> Iterator[bytes]:
    """The file again, with a comma between the elements that are left and nowhere else."""
    gap, first = b"", True  # the commas and spaces that wait for an element; whether the array has none yet
    for number, text, between, _ in split(lines):
        if between:
            gap += text
            continue
        if not number or number in kept:
            text = (gap.replace(b",", b"") if first else gap) + text
            yield text if lines.are_bytes else lines.encode(text.decode("utf-8", "surrogateescape"))
            first = not number and text.endswith(b"[")
        gap = b""


class _Splitter:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._data, self._place = b"", 0

    def __iter__(self) -> Iterator[Piece]:
        number, inside = 0, False
        while True:
            while self._place < len(self._data) or self._read():
                start, end = self._place, self._end_of(BETWEEN)
                if end > start:
                    self._place = end
                    yield 0, self._data[start:end], True, None
                elif self._data.startswith(b"]" if inside else b"[", start):
                    self._place, inside = start + 1, not inside
                    yield 0, self._data[start : start + 1], None, None
                else:
                    number += 1
                    ended = yield from self._element(number)
                    inside &= ended
            damage = self._lines.resume()
            if damage or inside:
                number += 1
                yield number, b"", None, damage or "the array is cut off"
            if not damage:
                return
            inside = False

    def _element(self, number: int) -> Generator[Piece, None, bool]:
        """Returns whether it ended before the file did."""
        held, size, long = [], 0, False
        for part, ended in self._parts():  # noqa: B007
            held.append(part)
            if (size := size + len(part)) >= self._lines.limit:
                yield (0, b"".join(held), None, None) if long else (number, b"".join(held), None, self._lines.too_long)
                held, long = [], True
        problem = None if ended else self._lines.resume() or "the array is cut off, or a quote or bracket is missing"
        yield (0, b"".join(held), None, None) if long else (number, b"".join(held), None, problem)
        return ended

    def _parts(self) -> Iterator[tuple[bytes, bool]]:
        """One element, in as many parts as it takes reads. Each comes with whether the element ends there."""
        start, depth, quoted = self._place, 0, False
        while True:
            self._place = place = self._end_of(IN_STRING if quoted else TO_BRACKET if depth else TO_COMMA)
            if place == len(self._data) or (quoted and self._data[place] != QUOTE):  # an escape may be cut in two
                yield self._data[start:place], False
                if not self._read():
                    rest, self._place = self._data[self._place :], len(self._data)
                    yield rest, False
                    return
                start = 0
                continue
            mark = self._data[place]
            if mark == QUOTE:
                quoted = not quoted
            elif mark in b"[{":
                depth += 1
            elif depth > 1:
                depth -= 1
            else:
                self._place += bool(depth) or place == start  # the bracket is its own, or is a stray one
                yield self._data[start : self._place], True
                return
            self._place += 1

    def _end_of(self, pattern: re.Pattern[bytes]) -> int:
        return found.end() if (found := pattern.match(self._data, self._place)) else self._place

    def _read(self) -> bool:
        more = self._lines.read(STEP)
        more = more if isinstance(more, bytes) else more.encode("utf-8", "surrogateescape")
        self._data, self._place = self._data[self._place :] + more, 0
        return bool(more)
