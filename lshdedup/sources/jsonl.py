"""JSON Lines, where each line that is not blank is a record, and JSON arrays, where each element is."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, TextIO

import orjson

from lshdedup.pages import Record
from lshdedup.sources.columns import Layouts, NoPages
from lshdedup.sources.compression import Stream
from lshdedup.sources.formats import suffix_of
from lshdedup.sources.lines import Lines, Parts, Piece
from lshdedup.sources.source import ReadOptions, Source

NO_ROWS = "there is not one JSON object on each line, nor an array of them; pick the rows, as with jq -c '.data[]'"
UNASKED = "the JSON array may be a site's search index; to read it, name it as an INPUT or give --text-field"
STEP = 2**18
ARRAY_START = re.compile(r"\s*\[\s*[{\]]")
BETWEEN = ", \t\r\n\ufeff"
ELEMENT = re.compile(rf"[^{BETWEEN}\[\]]")
IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
TO_BRACKET = re.compile(rf'(?:[^"\[\]{{}}]++|"{IN_STRING.pattern}")*+', re.DOTALL)
TO_COMMA = re.compile(r'[^",\[\]{}]*+')


class Document(NoPages):
    """JSON that is no table, whatever the columns are called."""


def split(lines: Lines) -> Iterator[Piece]:
    """Lines of UTF-8 stay bytes, which the parser takes as they are."""
    if ARRAY_START.match(lines.head):
        return lines.pieces(lambda: _elements(lines.text), ELEMENT.search)
    as_bytes = lines.encoding == "utf-8" and ("\n" in lines.head or "\r" not in lines.head)
    file: Any = lines.stream if as_bytes else lines.text
    ends = b"\n" if as_bytes else ("\n", "\r")

    def parts() -> Parts:
        while line := file.readline(lines.limit):
            yield line, line.endswith(ends)

    return lines.pieces(parts, lambda line: line and not line.isspace())


def read_jsonl(source: Source, stream: Stream, options: ReadOptions) -> Iterator[Record]:
    lines = Lines(stream, "jsonl", options.limits)
    start, document = lines.head.lstrip(), suffix_of(source.path)[0] == "json"
    line = start.partition("\n")[0].rstrip()
    if is_array := bool(ARRAY_START.match(start)):
        if document and source.folder is not None and not options.names_a_column:
            raise NoPages(UNASKED)
    elif (line.startswith("[") and not line.endswith("]")) or (document and _is_document(start, line, source)):
        raise Document(NO_ROWS)
    no_rows = NoPages(NO_ROWS) if document or start.startswith(("[", "{\n", "{\r")) else None
    if start.startswith('{"') and line == start.rstrip() and not line.endswith("}"):
        no_rows = None  # it may be cut off in its first row, which must not pass for a file without pages
    layouts = Layouts(source, options)

    def record_of(number: int, text: Any, problem: str | None) -> Record:
        row = problem or _parse(text := text.lstrip(BETWEEN) if is_array else text)
        if isinstance(row, str):
            return source.entry(number, "error", row)
        record = layouts.record_of(number, row)
        if len(record.id) > 19 and record.id[1:].isdigit() and float in map(type, row.values()):
            return layouts.record_of(number, _parse_leniently(text))  # orjson rounds integers of over 64 bits
        return record

    return layouts.on_trial((record_of(*piece) for piece in split(lines) if piece[0]), no_rows)


def _is_document(start: str, line: str, source: Source) -> bool:
    """Though an inner line may look like a row. So is one object that only lists things, as a manifest does."""
    if line.startswith("[") or ("\n" in start and line.endswith(("{", ",", "["))):
        return True
    row = source.folder is not None and _parse(start)
    return isinstance(row, dict) and all(isinstance(value, list | dict) for value in row.values())


def _parse(text: bytes | str) -> dict[str, Any] | str:
    """A row, or the reason that the text is none."""
    try:
        try:
            row = orjson.loads(text)
        except ValueError:
            row = _parse_leniently(text)
        if type(row) is not dict:
            raise ValueError("it is not an object")
        return row
    except UnicodeError:
        return "the row is not UTF-8; save the file in that encoding"
    except json.JSONDecodeError as error:
        return f"the row is not valid JSON Lines ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
    except (ValueError, RecursionError) as error:
        return f"the row is not valid JSON Lines ({error})"


def _parse_leniently(line: bytes | str) -> Any:
    """Python's own encoder writes NaN and lone surrogates, and files that were joined have a BOM inside."""
    text = (line if isinstance(line, bytes) else line.encode()).decode("utf-8-sig")
    if "\0" in text:  # other raw control characters are harmless, but zeros may have joined two rows
        raise ValueError("it holds zero bytes, as a damaged file does")
    return json.loads(text, strict=False, parse_constant=lambda _: None)


def _elements(file: TextIO) -> Parts:
    """Each with the comma before it. A parser would hold the whole file, and stop at any fault.

    Several arrays may follow each other, as when Scrapy appends to a feed.
    """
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
