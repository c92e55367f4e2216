"""CSV and its relatives. Each row below the header that has any text is a record."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from operator import itemgetter
from typing import NamedTuple

from lshdedup.pages import Record
from lshdedup.sources.columns import Columns, NoPages, failed, row_record
from lshdedup.sources.compression import Stream
from lshdedup.sources.lines import Lines, Parts, Piece
from lshdedup.sources.source import ReadOptions, Source, valid_text

DELIMITERS = ",\t;|"
ZEROS = "\0\0"  # they may have joined two rows; scraped text has a lone one now and then
TITLE_LINES = 30  # how far down the header may be


class Header(NamedTuple):
    line: int  # from 0
    delimiter: str
    names: list[str]
    columns: Columns


def split(lines: Lines, header: Header) -> Iterator[Piece]:
    delimiter = header.delimiter
    closed = re.compile(rf'(?: *+(?:"(?:[^"]++|"")*+"|(?!"))[^{delimiter}]*+(?:[{delimiter}]|\Z))*+')

    def parts() -> Parts:
        quoted = False  # a cell goes on in the next line
        while line := lines.text.readline(lines.limit):
            if '"' in line:
                quoted = not closed.fullmatch(f'"{line}' if quoted else line)
            yield line, not quoted and line.endswith(("\n", "\r"))

    def bare(text: str) -> str:
        return text.strip(f'" \t\r\n\xa0\ufeff{delimiter}').replace('"', "")

    top = [lines.text.readline(lines.limit) for _ in range(header.line + 1)]
    no_rows = ("", bare(top[-1]))  # files that were joined repeat their header
    rows = lines.pieces(parts, lambda text: bare(text) not in no_rows or not closed.fullmatch(text))
    return chain([(0, "".join(top), None)], rows)


def read_csv(source: Source, stream: Stream, options: ReadOptions) -> Iterator[Record]:
    if not stream.head.strip():
        if damage := stream.find_damage():
            yield source.entry(1, "error", damage)
        return
    lines = Lines(stream, "csv", options.limits)
    _, delimiter, names, columns = header = find_header(lines, options)
    places = [(name, names.index(name)) for name in (*columns.names, *columns.others)]
    needed = min((names.index(name) for name in columns.contents if name in names), default=0) + 1
    # The csv module's limit is global. It is only ever raised, since rows are bounded here.
    csv.field_size_limit(max(csv.field_size_limit(), lines.limit))
    for number, text, problem in filter(itemgetter(0), split(lines, header)):
        if problem or not (cells := _cells(text, delimiter)):
            yield source.entry(number, "error", problem or "a quote in the row is stray or never closed")
            continue
        row = {name: cells[place] for name, place in places if place < len(cells)}
        if columns.id in row:
            row[columns.id] = row[columns.id].strip()
        if len(cells) < needed or any(map(str.strip, cells[len(names) :])):
            problem = f"the row has {len(cells)} cells and the header has {len(names)}"
            problem += f"; put quotes around text that holds {delimiter!r} or a line break"
        elif ZEROS in text:
            problem = "the row holds a run of zero bytes, as a damaged file does"
        elif valid_text(text) != text:
            problem = f"the row is not in {lines.encoding}, as the file's start is; save the file as UTF-8"
        record = row_record(source, number, row, columns, options)
        yield failed(record, problem, hides_pages=True) if problem else record  # its id may be misread too


def find_header(lines: Lines, options: ReadOptions) -> Header:
    """The first line that names a page column, in the widest reading of it.

    A row of data may have a cell that says "text" too. So a line must be wider than all above it and outside any
    quotes, or else name an id or URL as well and be fuller than the line before. Only the latter beats a lone name.
    """
    found: list[Header] = []
    widest: list[str] = []
    before: dict[str, int] = {}
    above = quotes = 0
    for number, line in enumerate(islice(io.StringIO(lines.head, newline=""), TITLE_LINES)):
        readings = {delimiter: _cells(line, delimiter) for delimiter in DELIMITERS}
        may_lead = not found and quotes % 2 == 0
        for delimiter, names in readings.items():
            widest = max(widest, names, key=_width) if number == 0 or _width(widest) < 2 else widest
            with suppress(NoPages):
                columns = Columns(names, options)
                named = (columns.id or columns.url) and _filled(names) > before.get(delimiter, 0)
                if named or (may_lead and _width(names) > above):
                    found.append(Header(number, delimiter, names, columns))
        if any(_width(header.names) > 1 for header in found):
            break
        before = {delimiter: _filled(names) for delimiter, names in readings.items()}
        above, quotes = max(above, *map(_width, readings.values())), quotes + line.count('"')
    if not found:
        Columns(widest, options)  # raises, with the names that are there
        raise NoPages("the header cannot be told from the lines above it; remove those")
    return max(found, key=lambda header: (_width(header.names), -header.line, len(header.names)))


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return []


def _width(names: list[str]) -> int:
    """Up to the last cell with text: spreadsheets pad a title, and data frames leave their first name empty."""
    return max((place for place, name in enumerate(names, 1) if name.strip()), default=0)


def _filled(names: list[str]) -> int:
    """A name that spans a group of columns leaves cells empty. The first counts even so, as a data frame's index."""
    return 1 + sum(bool(name.strip()) for name in names[1:]) if _width(names) else 0
