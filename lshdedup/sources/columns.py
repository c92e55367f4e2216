"""Which columns of a table hold what, and the record that a row makes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

from lshdedup.errors import LshdedupError, PageError
from lshdedup.pages import Kind, Record, raw_bytes
from lshdedup.sources.cells import field_in, spelling_of, text_of
from lshdedup.sources.numbers import parse_number
from lshdedup.sources.source import ReadOptions, Source, host_of, too_large, valid_text
from lshdedup.sources.times import parse_time

TIME_COLUMNS = ("at", "timestamp", "date", "fetch_time", "warc_date", "crawl_date")
NAMES_SHOWN = 30
TRIAL_ROWS = 1000  # if none of the first rows has a column, the fault is the table's and not the rows'
TRIAL_BYTES = 64 * 2**20
LAYOUTS = 1024


class NoPages(LshdedupError):
    """A table as a whole cannot be read as pages."""


@dataclass(frozen=True, slots=True)
class Columns:
    """Names as the table spells them."""

    html: str | None
    texts: tuple[str, ...]
    id: str | None
    url: str | None
    at: str | None
    rank: str | None = None
    others: tuple[str, ...] = ()  # those to carry
    nested: tuple[tuple[str, str, list[str]], ...] = ()  # each name above that is a field's, its column and its keys

    @property
    def contents(self) -> list[str]:
        return [name for name in (self.html, *self.texts) if name]

    @property
    def names(self) -> list[str]:
        """The columns that make a page."""
        holders = {name: column for name, column, _ in self.nested}
        used = filter(None, (*self.contents, self.id, self.url, self.at, self.rank))
        return list(dict.fromkeys(holders.get(name, name) for name in used))


def find_columns(names: Iterable[str], options: ReadOptions, one_row: bool = False) -> Columns:
    """Match names exactly or else without regard to case and spaces around them. Raises NoPages.

    A name such as `doc.body` that no column has is a field within the column `doc`.
    `one_row` says that these are the keys of a single row, which may lack its rank and some of several text columns.
    """
    names = list(names)
    nested: list[tuple[str, str, list[str]]] = []

    def find(wanted: str | None) -> str | None:
        if wanted is None or (found := spelling_of(wanted, names)):
            return wanted and found
        first, *keys = wanted.split(".")
        if keys and (column := spelling_of(first, names)):
            nested.append((wanted, column, keys))
            return wanted
        return None

    named = options.html_field or options.text_field
    html, texts = (options.html_field, options.text_fields) if named else ("html", ("text",))
    columns = Columns(
        html=find(html),
        texts=tuple(filter(None, map(find, texts))),
        id=find(options.id_field or "id"),
        url=find("url"),
        at=next(filter(None, map(find, TIME_COLUMNS)), None),
        rank=find(options.rank_field),
        nested=tuple(nested),
    )
    if not columns.contents:
        raise missing_column(filter(None, (html, *texts)), names, "--html-field or --text-field")
    if 0 < len(columns.texts) < len(texts) and not one_row:
        raise missing_column((name for name in texts if not find(name)), names, "--text-field")
    if options.id_field and not columns.id:
        raise missing_column([options.id_field], names, "--id-field")
    if options.rank_field and not (columns.rank or one_row):
        raise missing_column([options.rank_field], names, "--rank")
    return replace(columns, others=_others(names, columns)) if options.carry else columns


def _others(names: list[str], columns: Columns) -> tuple[str, ...]:
    """All but the page itself and what comes out under its own name. Joined texts could not be parted again."""
    own = {"id": columns.id, "url": columns.url, "at": columns.at}
    used = {name for role, name in own.items() if name and name.strip().casefold() == role}
    used |= {columns.html or "", *(columns.texts if len(columns.texts) == 1 else ())}
    return tuple(name for name in dict.fromkeys(names) if name.strip() and name not in used)


def missing_column(wanted: Iterable[str], names: list[str], option: str) -> NoPages:
    what = " or ".join(map(repr, wanted))
    shown = ", ".join(valid_text(name.strip()[:40]) for name in names[:NAMES_SHOWN] if name.strip()) or "none"
    more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
    return NoPages(f"no column is named {what} (found: {shown}{more}); name the right one with {option}")


class Layouts:
    """The columns of a table without a header, such as JSON Lines, where each row has keys of its own."""

    def __init__(self, options: ReadOptions) -> None:
        self.seen: dict[str, None] = {}  # the keys of the first rows
        self._options = options
        self._known: dict[tuple[Any, ...], Columns] = {}
        self._on_trial = True

    def columns_of(self, row: Iterable[Any]) -> Columns:
        """Raises NoPages."""
        if (columns := self._known.get(keys := tuple(row))) is None:
            names = [key for key in keys if isinstance(key, str)]
            if self._on_trial:
                self.seen |= dict.fromkeys(names)
            if len(self._known) == LAYOUTS:
                self._known.clear()
            columns = self._known[keys] = find_columns(names, self._options, one_row=True)
        return columns

    def on_trial(self, records: Iterator[Record], no_rows: NoPages | None = None) -> Iterator[Record]:
        """The records that are being made with `columns_of`, once the first have shown all the columns.

        Raises NoPages if they do not, and `no_rows` if they are all errors without so much as a key.
        """
        first: list[Record] = []
        size, fault = 0, None
        for record in islice(records, TRIAL_ROWS):
            first.append(record)
            fault = self._fault() if self.seen else no_rows
            if not (fault or record.hides_pages) or (size := size + record.size) > TRIAL_BYTES:
                break
        if fault:
            raise fault
        self._on_trial = False
        return chain(first, records)

    def _fault(self) -> NoPages | None:
        try:
            find_columns(self.seen, self._options)
        except NoPages as error:
            return error
        return None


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
    kind: Kind = "html"
    column = columns.html
    content = row.get(column)
    if not content and columns.texts:
        kind, column = "text", columns.texts[0]
        content = row.get(column)
        if type(options.text_field) is tuple or type(content) is list:
            column, content = _joined(row, columns.texts)
    record = Record(name or url or f"{source.path}:{number}", source.path, number, kind, None, 0, None, url, site)
    if columns.others:
        record.cells = {other: row.get(other) for other in columns.others}
    if columns.at and (at := row.get(columns.at)):
        try:
            record.at = parse_time(at)
        except LshdedupError as error:
            if options.by_time or columns.at == "at":
                return failed(record, f"in column {columns.at!r}, {str(error).rstrip('.')}")
    if columns.rank:
        try:
            record.rank = parse_number(row.get(columns.rank))
        except LshdedupError as error:
            return failed(record, f"in column {columns.rank!r}, {str(error).rstrip('.')}")
    if not isinstance(content, str | bytes):
        if isinstance(content, PageError):
            return failed(record, f"column {column!r} {content}")
        if content is not None and content == content:
            return failed(record, f"column {column!r} {_no_text(content, column)}")
        content = ""  # a null is the same as CSV's empty cell, and so is the NaN that stands for one in a data frame
    record.size = len(content if content.isascii() else raw_bytes(content))
    if record.size > options.limits.page_bytes:
        return failed(record, too_large(options.limits))
    record.content = content
    return record


def _joined(row: dict[Any, Any], names: tuple[str, ...]) -> tuple[str | None, object]:
    """The cells as the paragraphs of one text, or else the column and the fault of the first that is no text."""
    parts = []
    for name in names:
        cell = row.get(name)
        if isinstance(cell, list):
            try:
                cell = text_of(cell)
            except PageError as error:
                return name, error
        if not isinstance(cell, str | bytes | int | float | None):  # the answer to a question may be a number
            return name, cell
        parts.append(cell if isinstance(cell, str) else as_label(cell))
    return None, "\n\n".join(filter(None, parts))


def _no_text(cell: object, column: str | None) -> str:
    hint = f"; name one of its fields, such as {column}.{next(iter(cell))}" if cell and isinstance(cell, dict) else ""
    return f"holds a value of type {type(cell).__name__}, not text{hint}"


def failed(record: Record, reason: str, hides_pages: bool = False) -> Record:
    record.kind, record.content, record.error = "error", None, valid_text(reason)
    record.hides_pages = hides_pages or record.id == f"{record.source}:{record.record}"
    return record


def as_label(value: object) -> str:
    if value is None or value != value:  # NaN is how data frames write a missing value
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return valid_text(str(int(value) if isinstance(value, float) and value.is_integer() else value))
