"""JSON Lines. Each line that is not blank is a record."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import orjson

from lshdedup.pages import Record
from lshdedup.sources.columns import Columns, NoPages, find_columns, row_record
from lshdedup.sources.compression import Stream
from lshdedup.sources.lines import Lines, Piece
from lshdedup.sources.source import ReadOptions, Source, suffix_of

TRIAL_ROWS = 1000  # if none of the first rows holds a page, the fault is the file's and not the rows'
LAYOUTS = 1024
NOT_LINES = "there is not one JSON object on each line; convert it with jq -c, as in jq -c '.[]' for an array"


def open_lines(stream: Stream, options: ReadOptions) -> Lines:
    only_returns = b"\r" in stream.head and b"\n" not in stream.head
    return Lines(stream, "utf-8" if only_returns else None, options.limits)


def split(lines: Lines, options: ReadOptions) -> Iterator[Piece]:
    readline, limit = lines.readline, lines.limit
    ends: Any = ("\n", "\r") if lines.encoding else b"\n"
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
    start = stream.head.lstrip(b"\xef\xbb\xbf \t\r\n")
    line, document = start.partition(b"\n")[0].rstrip(), suffix_of(source.path)[0] == "json"
    if line.startswith(b"[") and not line.endswith(b"]"):
        raise NoPages(NOT_LINES)
    if document and b"\n" in start and line.endswith((b"{", b"[", b",")):  # though an inner line may look like a row
        raise NoPages(NOT_LINES)
    faults: list[NoPages] = []
    records = _records(source, open_lines(stream, options), options, faults)
    first = []
    for record in islice(records, TRIAL_ROWS):
        first.append(record)
        if record.kind != "error" or record.id != f"{source.path}:{record.record}":
            break
    else:
        if start.startswith((b"[", b"{\n", b"{\r")) or (first and not faults and document):
            raise NoPages(NOT_LINES)
        if faults:
            raise faults[0]
    return chain(first, records)


def _records(source: Source, lines: Lines, options: ReadOptions, faults: list[NoPages]) -> Iterator[Record]:
    """`faults` receives the first complaint about columns, unless a row has had the right ones."""
    layouts: dict[tuple[str, ...], Columns] = {}
    for number, line, _, problem in split(lines, options):
        if not number:
            continue
        if problem:
            yield source.entry(number, "error", problem)
            continue
        try:
            try:
                row = orjson.loads(line)
            except ValueError:
                row = _parse_leniently(line)
            if type(row) is not dict:
                raise ValueError("it is not an object")
            if (columns := layouts.get(names := tuple(row))) is None:
                if len(layouts) == LAYOUTS:
                    layouts.clear()
                columns = layouts[names] = find_columns(names, options)
                faults.clear()
            if type(row.get(columns.id)) is float:  # orjson rounds integers of over 64 bits
                row = _parse_leniently(line)
        except NoPages as error:
            if not (layouts or faults):
                faults.append(error)
            yield source.entry(number, "error", str(error))
        except UnicodeError:
            yield source.entry(number, "error", "the row is not UTF-8; save the file in that encoding")
        except (ValueError, RecursionError) as error:
            cause = str(error)
            if isinstance(error, json.JSONDecodeError):
                cause = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
            yield source.entry(number, "error", f"the row is not valid JSON Lines ({cause})")
        else:
            yield row_record(source, number, row, columns, options)


def _parse_leniently(line: bytes | str) -> Any:
    """Python's own encoder writes NaN and lone surrogates, and files that were joined have a BOM inside."""
    text = (line if isinstance(line, bytes) else line.encode()).decode("utf-8-sig")
    return json.loads(text, strict=False, parse_constant=lambda _: None)
