"""Where each element of a JSON array begins and ends. A parser would hold the whole file, and stop at any fault."""

import re
from collections.abc import Iterable, Iterator
from typing import TextIO

from lshdedup.sources.lines import Parts

STEP = 2**18
START = re.compile(r"\s*\[\s*[{\]]")
BETWEEN = ", \t\r\n\ufeff"
ELEMENT = re.compile(rf"[^{BETWEEN}\[\]]")
IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{IN_STRING.pattern}")*+', re.DOTALL)
TO_COMMA = re.compile(r'[^",\[\]{}]*+')


def parts(file: TextIO) -> Parts:
    """Each element has the comma before it. Several arrays may follow each other, as when Scrapy appends to a feed."""
    text, place, arrays = "", 0, 0  # those that are open; a stray bracket makes it -1
    depth, quoted = 0, False  # within an element
    while more := file.read(STEP):
        text, start, place = text[place:] + more, 0, 0
        while found := (IN_STRING if quoted else TO_BRACKET if depth else TO_COMMA).match(text, place):
            place = found.end()
            if (mark := text[place : place + 1]) in ("", "\\"):  # an escape may be cut in two
                break
            if mark == '"':
                quoted = not quoted
            elif mark == "{" or (mark == "[" and (depth or arrays > 0)):
                depth += 1
            elif depth > 1:
                depth -= 1
            else:
                if not depth:  # the mark is the array's own
                    yield text[start:place], True
                    start, arrays = place, arrays + (mark == "[") - (mark == "]")
                if mark != ",":
                    yield text[start : place + 1], True
                    start, depth = place + 1, 0
            place += 1
        yield text[start:place], False
    yield text[place:], False
    if arrays or depth:
        raise EOFError("the array is cut off, or a quote or bracket is missing")


def without_first_comma(texts: Iterable[str]) -> Iterator[str]:
    """For the pieces that are left of a file, where an array may have lost its first element."""
    first = True
    for text in texts:
        yield text.removeprefix(",") if first else text
        first = text == "[" or (first and not text.strip(BETWEEN))
