"""Which columns of a table hold what, and the record that a row makes."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from lshdedup.errors import LshdedupError
from lshdedup.pages import Kind, Record, raw_bytes
from lshdedup.sources.source import ReadOptions, Source, host_of, too_large, valid_text
from lshdedup.sources.times import parse_time

TIME_COLUMNS = ("at", "timestamp", "date", "fetch_time", "warc_date", "crawl_date")
NAMES_SHOWN = 30


class NoPages(LshdedupError):
    """A table as a whole cannot be read as pages."""


@dataclass(frozen=True, slots=True)
class Columns:
    """Names as the table spells them."""

    html: str | None
    text: str | None
    id: str | None
    url: str | None
    at: str | None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for name in (self.html, self.text, self.id, self.url, self.at) if name))


def find_columns(names: Iterable[str], options: ReadOptions) -> Columns:
    """Match names exactly or else without regard to case and spaces around them. Raises NoPages."""
    names = list(names)
    spellings = {name.strip().casefold(): name for name in reversed(names)}

    def find(wanted: str | None) -> str | None:
        return wanted if wanted is None or wanted in names else spellings.get(wanted.strip().casefold())

    def missing(what: str, remedy: str) -> NoPages:
        shown = ", ".join(valid_text(name.strip()[:40]) for name in names[:NAMES_SHOWN] if name.strip()) or "none"
        more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
        return NoPages(f"no column is named {what} (found: {shown}{more}); name the right one with {remedy}")

    named = options.html_field or options.text_field
    html, text = (options.html_field, options.text_field) if named else ("html", "text")
    at = next(filter(None, map(find, TIME_COLUMNS)), None)
    columns = Columns(find(html), find(text), find(options.id_field or "id"), find("url"), at)
    if not (columns.html or columns.text):
        raise missing(" or ".join(repr(name) for name in (html, text) if name), "--html-field or --text-field")
    if options.id_field and not columns.id:
        raise missing(repr(options.id_field), "--id-field")
    return columns


def row_record(source: Source, number: int, row: dict[Any, Any], columns: Columns, options: ReadOptions) -> Record:
    """This runs once for each of many millions of rows, so the usual case takes the fewest steps."""
    kind: Kind = "html"
    content = row.get(columns.html)
    if not content and columns.text:
        kind, content = "text", row.get(columns.text)
    name = row.get(columns.id)
    if not (type(name) is str and name.isascii()):
        name = _label(name)
    url = _label(row.get(columns.url)).strip() if columns.url else None
    if not url:
        url = name if name.startswith(("http://", "https://")) else None
    site = (url and host_of(url)) or source.folder or source.path
    record = Record(name or url or f"{source.path}:{number}", source.path, number, kind, None, 0, None, url, site)
    if columns.at and (at := row.get(columns.at)):
        try:
            record.at = parse_time(at)
        except LshdedupError as error:
            if options.by_time or columns.at == "at":
                return failed(record, f"in column {columns.at!r}, {str(error).rstrip('.')}")
    if content is None:  # a null is the same as CSV's empty cell
        content = ""
    elif not isinstance(content, str | bytes):
        column = columns.html if kind == "html" else columns.text
        return failed(record, f"column {column!r} holds a value of type {type(content).__name__}, not text")
    record.size = len(content)
    limit = options.limits.page_bytes
    if record.size * 4 > limit and (record.size > limit or len(raw_bytes(content)) > limit):
        return failed(record, too_large(options.limits))
    record.content = content
    return record


def failed(record: Record, reason: str, hides_pages: bool = False) -> Record:
    record.kind, record.content, record.error = "error", None, valid_text(reason)
    record.hides_pages = hides_pages or record.id == f"{record.source}:{record.record}"
    return record


def _label(value: object) -> str:
    if value is None or value != value:  # NaN is how data frames write a missing value
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    return valid_text(str(int(value) if isinstance(value, float) and value.is_integer() else value))
