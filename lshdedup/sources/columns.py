"""The record that a row makes: which columns hold what, and the label, number, field or chat in each cell."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import UTF8_TEXT, Record, raw_bytes
from lshdedup.sources.source import ReadOptions, Source, host_of, too_large, valid_text
from lshdedup.sources.times import parse_time

TIME_COLUMNS = ("at", "timestamp", "date", "fetch_time", "warc_date", "crawl_date")
OWN_COLUMNS = ("id", "url", "at")
NAMES_SHOWN = 30
TRIAL_ROWS = 1000  # if none of the first rows has a column, the fault is the table's and not the rows'
TRIAL_BYTES = 64 * 2**20
LAYOUTS = 1024

# What holds the text in OpenAI's turns, in ShareGPT's, in a part of a turn, and in a call of a tool.
TEXT_KEYS = ("content", "value", "text", "tool_calls", "function_call", "function", "arguments")
SPEAKER_KEYS = {"role", "from", "name"}
DEEPEST = 8
NO_VALUE = ("", "-", "na", "n/a", "#n/a", "<na>", "null", "none", "\\n")  # as R, Excel, pandas and SQL dumps write it
SPACES = re.compile(r"(?<=\d)[\s'’](?=\d{3})|\s*%$")
POINT = re.compile(r"[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")  # 1,234.5
COMMA = re.compile(r"[+-]?([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?")  # 1.234,5


class NoPages(LshdedupError):
    """A table as a whole cannot be read as pages."""


class Columns:
    """Names as the table spells them, matched exactly or else without regard to case and spaces. Raises NoPages.

    A name such as `doc.body` that no column has is a field within the column `doc`.
    `one_row` says that these are the keys of a single row, which may lack its rank and some of several text columns.
    """

    def __init__(self, names: Iterable[str], options: ReadOptions, one_row: bool = False) -> None:
        self._all = names = list(names)
        self.nested: list[tuple[str, str, list[str]]] = []  # each name that is a field's, its column and its keys
        named = options.html_field or options.text_field
        html, texts = (options.html_field, options.text_fields) if named else ("html", ("text",))
        self.html, self.texts = self._find(html), list(filter(None, map(self._find, texts)))
        self.id, self.url, self.rank = map(self._find, (options.id_field or "id", "url", options.rank_field))
        self.at = next(filter(None, map(self._find, TIME_COLUMNS)), None)
        self.contents = [name for name in (self.html, *self.texts) if name]
        if not self.contents:
            raise self._missing(filter(None, (html, *texts)), "--html-field or --text-field")
        if 0 < len(self.texts) < len(texts) and not one_row:
            raise self._missing((name for name in texts if not self._find(name)), "--text-field")
        if options.id_field and not self.id:
            raise self._missing([options.id_field], "--id-field")
        if options.rank_field and not (self.rank or one_row):
            raise self._missing([options.rank_field], "--rank")
        holders = {name: column for name, column, _ in self.nested}
        used = filter(None, (*self.contents, self.id, self.url, self.at, self.rank))
        self.names = list(dict.fromkeys(holders.get(name, name) for name in used))  # the columns that make a page
        # All are carried but the page and what comes out under its own name. Joined texts could not be parted again.
        own = {self.html, *(self.texts if len(self.texts) == 1 else ())}
        own |= {name for name in (self.id, self.url, self.at) if name and name.strip().casefold() in OWN_COLUMNS}
        self.others = [name for name in dict.fromkeys(names) if options.carry and name.strip() and name not in own]

    def _find(self, wanted: str | None) -> str | None:
        if wanted is None or (found := spelling_of(wanted, self._all)):
            return wanted and found
        first, *keys = wanted.split(".")
        if keys and (column := spelling_of(first, self._all)):
            self.nested.append((wanted, column, keys))
            return wanted
        return None

    def _missing(self, wanted: Iterable[str], option: str) -> NoPages:
        what, names = " or ".join(map(repr, wanted)), self._all
        shown = ", ".join(valid_text(name.strip()[:40]) for name in names[:NAMES_SHOWN] if name.strip()) or "none"
        more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        return NoPages(f"no column is named {what} (found: {shown}{more}); name the right one with {option}")


class Layouts:
    """The columns of a table without a header, such as JSON Lines, where each row has keys of its own."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._seen: dict[str, None] = {}  # the keys of the first rows
        self._on_trial = True
        self._columns_of = lru_cache(LAYOUTS)(self._find)

    def record_of(self, number: int, row: Any, convert: Callable[[Any], Any] | None = None) -> Record:
        """`convert` is applied to the cells that are used."""
        try:
            columns = self._columns_of(tuple(row))
        except NoPages as error:
            return self._source.entry(number, "error", str(error))
        if convert:
            row = {name: convert(row[name]) for name in (*columns.names, *columns.others)}
        return row_record(self._source, number, row, columns, self._options)

    def on_trial(self, records: Iterator[Record], no_rows: NoPages | None = None) -> Iterator[Record]:
        """The records that `record_of` is making, once the first have shown all the columns.

        Raises NoPages if they do not, and `no_rows` if they are all errors without so much as a key.
        """
        first: list[Record] = []
        size, fault = 0, None
        for record in islice(records, TRIAL_ROWS):
            first.append(record)
            try:
                fault = None if self._seen and Columns(self._seen, self._options) else no_rows
            except NoPages as error:
                fault = error
            if not (fault or record.hides_pages) or (size := size + record.size) > TRIAL_BYTES:
                break
        if fault:
            raise fault
        self._on_trial = False
        return chain(first, records)

    def _find(self, keys: tuple[Any, ...]) -> Columns:
        names = [key for key in keys if isinstance(key, str)]
        if self._on_trial:
            self._seen |= dict.fromkeys(names)
        return Columns(names, self._options, one_row=True)


def row_record(source: Source, number: int, row: dict[Any, Any], columns: Columns, options: ReadOptions) -> Record:
    """This runs once for each of many millions of rows, so the usual case takes the fewest steps."""
    for field, holder, keys in columns.nested:
        try:
            row[field] = field_in(row.get(holder), keys)
        except PageError as error:
            return source.entry(number, "error", valid_text(f"column {holder!r} {error}"))
    name = row.get(columns.id)
    if not (type(name) is str and name.isascii()):
        name = as_label(name)
    url = as_label(row.get(columns.url)).strip() if columns.url else None
    if not url:
        url = name if name.startswith(("http://", "https://")) else None
    site = (url and host_of(url)) or source.folder or source.path
    record = Record(name or url or f"{source.path}:{number}", source.path, number, "html", None, 0, None, url, site)
    if columns.others:
        record.cells = {other: row.get(other) for other in columns.others}
    try:
        if column := columns.rank:
            record.rank = parse_number(row.get(column))
        if (column := columns.at) and (at := row.get(column)):
            record.at = parse_time(at)
    except LshdedupError as error:
        if options.by_time or column in ("at", columns.rank):
            return failed(record, f"in column {column!r}, {str(error).rstrip('.')}")
    content, joins = row.get(column := columns.html), False
    if not content and columns.texts:
        record.kind, content, joins = "text", row.get(column := columns.texts[0]), type(options.text_field) is tuple
    if joins or not isinstance(content, str | bytes):
        try:
            content = joined_cells(row, columns.texts if joins else [column], joins)
        except PageError as error:
            return failed(record, str(error))
    if isinstance(content, str) and not content.isascii():
        record.size = len(encoded := raw_bytes(content))
        if record.kind == "text":  # words are read from UTF-8, so that is not made twice
            content, record.content_type = encoded, UTF8_TEXT
    else:
        record.size = len(content)
    if record.size > options.limits.page_bytes:
        return failed(record, too_large(options.limits))
    record.content = content
    return record


def failed(record: Record, reason: str, hides_pages: bool = False) -> Record:
    record.kind, record.content, record.error = "error", None, valid_text(reason)
    record.hides_pages = hides_pages or record.id == f"{record.source}:{record.record}"
    return record


def spelling_of(wanted: str, names: Iterable[Any]) -> str | None:
    """The very name, or else the first that differs only in case and in spaces around it."""
    alike = [name for name in names if isinstance(name, str) and name.strip().casefold() == wanted.strip().casefold()]
    return wanted if wanted in alike else next(iter(alike), None)


def field_in(cell: Any, keys: Sequence[str]) -> Any:
    """The value that the keys lead to, or in a list that of each item. Raises PageError."""
    if not keys or cell is None:
        return cell
    if isinstance(cell, list) and not any(isinstance(item, list) for item in cell):
        return [field_in(item, keys) for item in cell]
    if not isinstance(cell, Mapping):
        raise PageError(f"holds a value of type {type(cell).__name__}, which has no field {keys[0]!r}")
    if (key := keys[0] if keys[0] in cell else spelling_of(keys[0], cell)) is None:
        raise PageError(f"has no field {keys[0]!r} (found: {', '.join(map(str, cell))[:200] or 'none'})")
    return field_in(cell[key], keys[1:])


def joined_cells(row: Mapping[Any, Any], names: Sequence[Any], with_numbers: bool) -> str:
    """The cells as the paragraphs of one text. A null is the same as CSV's empty cell. Raises PageError."""
    parts = []
    for name in names:
        cell = row.get(name)
        is_label = isinstance(cell, bytes) or cell != cell or (with_numbers and isinstance(cell, int | float))
        try:
            if not (is_label or isinstance(cell, str | list | None)):
                keys = list(cell) if isinstance(cell, dict) else []
                hint = f"; name one of its fields, such as {name}.{keys[0]}" if keys else ""
                raise PageError(f"holds a value of type {type(cell).__name__}, not text{hint}")
            parts.append(as_label(cell) if is_label else _text_of(cell))
        except PageError as error:
            raise PageError(f"column {name!r} {error}") from None
    return "\n\n".join(filter(None, parts))


def as_label(value: object) -> str:
    if value is None or value != value:  # NaN is how data frames write a missing value
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return valid_text(str(int(value) if isinstance(value, float) and value.is_integer() else value))


def _text_of(cell: Any, depth: int = 0) -> str:
    """The texts in a list of strings or turns, in order, as paragraphs. Raises PageError."""
    if isinstance(cell, str | None):
        return cell or ""
    if isinstance(cell, Mapping) and (keys := [key for key in TEXT_KEYS if key in cell]):
        cell = [cell.get("name"), str(cell["arguments"])] if cell.get("arguments") else [cell[key] for key in keys]
    elif isinstance(cell, Mapping) and ("type" in cell or cell.keys() <= SPEAKER_KEYS):
        return ""  # a part such as a picture, or a turn that says nothing
    if not isinstance(cell, list | tuple) or depth > DEEPEST:
        raise PageError(f"holds a list with a value of type {type(cell).__name__}, not texts or turns of a chat")
    return "\n\n".join(filter(None, (_text_of(item, depth + 1) for item in cell)))


def parse_number(value: Any) -> float | None:
    """None for a missing value. A decimal comma and grouped digits are read where they have only one reading."""
    if value is None or (isinstance(value, str) and value.strip().lower() in NO_VALUE):
        return None
    with suppress(TypeError, ValueError, OverflowError):
        number = _number_in(value) if isinstance(value, str) else float(value)
        return number if number == number else None
    raise LshdedupError(f"{str(value)[:60]!r} is not a number with one reading; write it like 1234.5 or leave it out.")


def _number_in(text: str) -> float:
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
