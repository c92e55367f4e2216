"""JSON Lines, where each line that is not blank is a record, and JSON arrays, where each element is."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from lshdedup.pages import Record
from lshdedup.sources import arrays
from lshdedup.sources.columns import Layouts, NoPages, row_record
from lshdedup.sources.compression import Stream
from lshdedup.sources.formats import suffix_of
from lshdedup.sources.lines import Lines, Piece
from lshdedup.sources.source import ReadOptions, Source

NO_ROWS = "there is not one JSON object on each line, nor an array of them; pick the rows, as with jq -c '.data[]'"
UNASKED = "the JSON array may be a site's search index; to read it, name it as an INPUT or give --text-field"


class Document(NoPages):
    """JSON that is no table, whatever the columns are called."""


def is_array(lines: Lines) -> bool:
    return bool(arrays.START.match(lines.head.lstrip()))


def split(lines: Lines) -> Iterator[Piece]:
    readline, limit = lines.readline, lines.limit
    ends: Any = b"\n" if lines.are_bytes else ("\n", "\r")
    number = 0
    while True:
        line = readline(limit)
        problem = None
        if not line.endswith(ends):
            problem = lines.too_long if len(line) == limit else lines.resume()
            if not (line or problem):
                return
        if not problem and line.isspace():
            yield 0, line, None, None
            continue
        number += 1
        yield number, line, None, problem
        while problem and len(line) == limit and not line.endswith(ends):
            line = readline(limit)
            yield 0, line, None, None
        if problem and problem is not lines.too_long and line:
            yield 0, "\n", None, None  # or the next row would be joined to the remains of this one


def read_jsonl(source: Source, stream: Stream, options: ReadOptions) -> Iterator[Record]:
    lines = Lines(stream, "jsonl", options.limits)
    start, document = lines.head.lstrip(), suffix_of(source.path)[0] == "json"
    line = start.partition("\n")[0].rstrip()
    if is_array(lines):
        if document and source.folder is not None and not options.names_a_column:
            raise NoPages(UNASKED)
    elif line.startswith("[") and (document or not line.endswith("]")):
        raise Document(NO_ROWS)
    elif document and "\n" in start and line.endswith(("{", ",", "[")):
        raise Document(NO_ROWS)  # though an inner line may look like a row
    elif document and source.folder is not None and _is_manifest(start):
        raise Document(NO_ROWS)
    no_rows = NoPages(NO_ROWS) if document or start.startswith(("[", "{\n", "{\r")) else None
    if start.startswith('{"') and line == start.rstrip() and not line.endswith("}"):
        no_rows = None  # it may be cut off in its first row, which must not pass for a file without pages
    layouts = Layouts(options)
    return layouts.on_trial(_records(source, lines, layouts, options), no_rows)


def _is_manifest(start: str) -> bool:
    """One object that only lists things, as a dataset does its splits, is no page under any column's name."""
    row = _parse(start)
    return isinstance(row, dict) and all(isinstance(value, list | dict) for value in row.values())


def _records(source: Source, lines: Lines, layouts: Layouts, options: ReadOptions) -> Iterator[Record]:
    for number, text, _, problem in arrays.split(lines) if is_array(lines) else split(lines):
        if not number:
            continue
        if isinstance(row := problem or _parse(text), str):
            yield source.entry(number, "error", row)
            continue
        try:
            columns = layouts.columns_of(row)
        except NoPages as error:
            yield source.entry(number, "error", str(error))
            continue
        record = row_record(source, number, row, columns, options)
        if type(row.get(columns.id or "")) is float:  # orjson rounds integers of over 64 bits
            record = row_record(source, number, _parse_leniently(text), columns, options)
        yield record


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
