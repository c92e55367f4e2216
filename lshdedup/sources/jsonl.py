"""JSON Lines, where each line that is not blank is a record, and JSON arrays, where each element is."""

import json
from collections.abc import Iterator
from typing import Any

import orjson

from lshdedup.pages import Record
from lshdedup.sources import arrays
from lshdedup.sources.columns import Layouts, NoPages
from lshdedup.sources.compression import Stream
from lshdedup.sources.formats import suffix_of
from lshdedup.sources.lines import Lines, Parts, Piece
from lshdedup.sources.source import ReadOptions, Source

NO_ROWS = "there is not one JSON object on each line, nor an array of them; pick the rows, as with jq -c '.data[]'"
UNASKED = "the JSON array may be a site's search index; to read it, name it as an INPUT or give --text-field"


class Document(NoPages):
    """JSON that is no table, whatever the columns are called."""


def split(lines: Lines) -> Iterator[Piece]:
    """Lines of UTF-8 stay bytes, which the parser takes as they are."""
    if arrays.START.match(lines.head):
        return lines.pieces(lambda: arrays.parts(lines.text), arrays.ELEMENT.search)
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
    if is_array := bool(arrays.START.match(start)):
        if document and source.folder is not None and not options.names_a_column:
            raise NoPages(UNASKED)
    elif (line.startswith("[") and not line.endswith("]")) or (document and _is_document(start, line, source)):
        raise Document(NO_ROWS)
    no_rows = NoPages(NO_ROWS) if document or start.startswith(("[", "{\n", "{\r")) else None
    if start.startswith('{"') and line == start.rstrip() and not line.endswith("}"):
        no_rows = None  # it may be cut off in its first row, which must not pass for a file without pages
    layouts = Layouts(source, options)

    def record_of(number: int, text: Any, problem: str | None) -> Record:
        row = problem or _parse(text := text.lstrip(arrays.BETWEEN) if is_array else text)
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
